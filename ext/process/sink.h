/* This thread's way into the spool. It is opened for each use, so the program never sees a descriptor of ours. */
#ifndef CBOX_SINK_H
#define CBOX_SINK_H

#include "spool/record.h"
#include "spool/slot.h"

typedef struct {
	uint64_t lost;			   /* Records that this thread could not spool, */
	uint64_t uncounted[CBOX_KIND_END]; /* and those of them that the spool has yet to hear of. */
	char setting[PATH_MAX];		   /* crash.dir as last seen, */
	char base[2 * PATH_MAX];	   /* and made absolute then: the program may change directory. */
	char path[PATH_MAX];		   /* The user's directory when last opened, or empty. */
	char problem[512];		   /* Why the last use failed, or empty. */
} cbox_sink;

/* Returns true if crash.dir has changed since the last call. */
bool cbox_sink_configure(void);

/* Returns 0 and a spool that the caller closes, or -errno with the problem noted. */
CBOX_MUST_CHECK int cbox_sink_open(cbox_spool *spool);

/* Locks a free slot. Returns NULL, or what the crash recorder's status should say. */
const char *cbox_sink_claim(uint32_t crumb_capacity, cbox_claim *out);

void cbox_sink_note_problem(const char *path, const char *why);

/* Returns -errno if the record is not in the spool. The caller tries again, or calls cbox_sink_count_loss(). */
CBOX_MUST_CHECK int cbox_sink_add(const cbox_record *record, int (*add)(cbox_spool *, const cbox_record *));

void cbox_sink_count_loss(cbox_kind kind);

#endif
