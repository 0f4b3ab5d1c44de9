/* Writes a call tree in the callgrind format, for KCachegrind and callgrind_annotate. */
#ifndef CBOX_CALLGRIND_H
#define CBOX_CALLGRIND_H

#include <stdio.h>

#include "graph.h"

typedef struct {
	const char *name; /* One word of letters. */
	const char *description;
	unsigned columns; /* Bit n: the tree's cost column n counts towards it. */
} cbox_callgrind_event;

uint64_t cbox_event_cost(const cbox_callgrind_event *event, const uint64_t *row);

/* time, mmax, mall, mfre and mvar, as web3tracer names them. */
#define CBOX_TRACE_EVENTS 5
extern const cbox_callgrind_event cbox_trace_events[CBOX_TRACE_EVENTS];

typedef struct {
	cbox_str command; /* What was profiled. */
	const cbox_callgrind_event *events;
	unsigned event_count;
	unsigned calls_column; /* Or CBOX_NO_CALLS_COLUMN. */
} cbox_callgrind_header;

/*
 * Writes the graph of a sound tree that has a root, with its cycles decoupled.
 * The root is the function <all>, unless it has a single callee and the tree
 * counts calls. Control characters in names become question marks.
 *
 * Returns 0 or -ENOMEM. The caller flushes `file` and checks it for errors.
 */
CBOX_MUST_CHECK int cbox_callgrind_write(FILE *file, const cbox_tree *tree, const cbox_callgrind_header *header);

#endif
