/* Our own work in the middle of a request: it is in no trace, and does not count against memory_limit. */
#ifndef CBOX_ASIDE_H
#define CBOX_ASIDE_H

#include "ext/tracer/trace.h"

typedef struct {
	unsigned depth;
	bool was_collecting;
	int64_t total_ns; /* Of those that have ended. */
	int64_t held_bytes;
	int64_t began_ns;
	size_t usage_before;
	cbox_trace *paused;
	cbox_trace *requested;
} cbox_aside;

/* These nest. */
void cbox_aside_begin(void);
void cbox_aside_end(void);

/* For a fatal error: ends them all. */
void cbox_aside_abandon(void);

#endif
