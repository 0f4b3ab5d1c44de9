/* Times as people type them. */
#ifndef CBOX_DRAIN_MOMENT_H
#define CBOX_DRAIN_MOMENT_H

#include "spool/base.h"

/* Unix nanoseconds, from the first that a text names up to, but without, `end_ns`: a date is a whole day. */
typedef struct {
	uint64_t start_ns;
	uint64_t end_ns;
} cbox_moment;

/* Takes an age (90s, 15m, 2 hours ago), Unix time, or an ISO 8601 date or time, which is UTC unless it says. */
CBOX_MUST_CHECK bool cbox_moment_parse(const char *text, cbox_moment *out);

#endif
