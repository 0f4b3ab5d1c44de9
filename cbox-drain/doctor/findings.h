/* What the doctor found, and how it is printed. */
#ifndef CBOX_DRAIN_FINDINGS_H
#define CBOX_DRAIN_FINDINGS_H

#include <sys/types.h>

#include "core/json.h"

typedef enum {
	CBOX_FINE,
	CBOX_NOTE,    /* May be meant, or cannot be judged from here. */
	CBOX_PROBLEM, /* Records are being lost, or do not reach a drain. */
} cbox_level;

typedef struct {
	json_t *by_message; /* In the order found. */
	json_t *last;
} cbox_findings;

/* Adds a finding, or returns to the one with the same message. `check` is its name for programs. */
void cbox_find(cbox_findings *findings, cbox_level level, const char *check, const char *format, ...) CBOX_PRINTF(4);

/* These add to the last finding: what to do, a process that it is about, and a detail for --json, which is taken. */
void cbox_advise(cbox_findings *findings, const char *format, ...) CBOX_PRINTF(2);
void cbox_finding_add_pid(cbox_findings *findings, pid_t pid);
void cbox_finding_set(cbox_findings *findings, const char *key, json_t *value);

/* Returns the number of problems. */
size_t cbox_findings_print(const cbox_findings *findings, bool as_json);

static inline const char *cbox_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
