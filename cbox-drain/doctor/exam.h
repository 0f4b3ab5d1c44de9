/* What the doctor's checks share. */
#ifndef CBOX_DRAIN_EXAM_H
#define CBOX_DRAIN_EXAM_H

#include "doctor/findings.h"
#include "doctor/proc.h"

typedef struct {
	const char *dir;      /* --dir, or NULL. */
	char base[PATH_MAX];  /* That or the default, as the kernel would spell it. */
	bool base_is_usable;  /* By the calling user. */
	json_t *live_pids;    /* The keys are the pids, in their own namespaces, of the processes with a slot here. */
	bool has_seen_writer; /* Of any user. */
	/* Read before the slots, so that a worker that starts in between is not taken for one with no slot. */
	cbox_php_process *processes;
	size_t process_count;
	cbox_findings findings;
} cbox_exam;

void cbox_exam_begin(cbox_exam *exam, const char *dir);
void cbox_exam_end(cbox_exam *exam);

void cbox_exam_add_live_pid(cbox_exam *exam, pid_t pid);
bool cbox_exam_has_live_pid(const cbox_exam *exam, pid_t pid);

/* Spells a base, which need not exist, as `base` above. NULL or empty is the default. */
void cbox_base_resolve(char out[PATH_MAX], const char *base);

typedef struct {
	char text[64];
} cbox_user_name;

/* The name, or else the number. */
cbox_user_name cbox_user_name_of(uid_t uid);

#endif
