/* Writes a call tree in the callgrind format, for KCachegrind and callgrind_annotate. */
#ifndef CBOX_CALLGRIND_H
#define CBOX_CALLGRIND_H

#include <stdio.h>

#include "tree.h"

typedef struct {
	const char *name; /* One word of letters. */
	const char *description;
	unsigned columns; /* Bit n: the tree's cost column n counts towards it. */
} cbox_callgrind_event;

typedef struct {
	cbox_str command; /* What was profiled. */
	const cbox_callgrind_event *events;
	unsigned event_count;
} cbox_callgrind_header;

/*
 * For a sound tree that has a root, which becomes the function <all>. Each
 * call path that has a cost counts as one call. A call to a function that is already running
 * costs nothing, since the outer call holds its cost: so inclusive costs stay
 * right under recursion. Control characters in names become question marks.
 *
 * Returns 0 or -ENOMEM. The caller flushes `file` and checks it for errors.
 */
CBOX_MUST_CHECK int cbox_callgrind_write(FILE *file, const cbox_tree *tree, const cbox_callgrind_header *header);

#endif
