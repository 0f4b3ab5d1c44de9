/* The function table of a merge: the graph that the callgrind export has, one row for each function. */
#ifndef CBOX_DRAIN_FUNCTIONS_H
#define CBOX_DRAIN_FUNCTIONS_H

#include "exports/merge.h"

/* The texts are the merge's. A profile has no calls and no memory. */
typedef struct {
	cbox_str name;
	cbox_str file;
	uint32_t line;
	uint64_t calls;
	uint64_t inclusive_ns;
	uint64_t exclusive_ns;
	int64_t memory_bytes; /* The net change, with its callees'. */
	uint64_t peak_bytes;  /* Growth of the peak, likewise. */
} cbox_function;

typedef struct {
	cbox_function *items; /* By exclusive time, the most first. The caller frees this. */
	size_t count;
} cbox_functions;

/* For a finished merge. */
cbox_functions cbox_functions_of(const cbox_merge *merge);

#endif
