/* A call tree as it is read from top to bottom, with the cost of each subtree. */
#ifndef CBOX_OUTLINE_H
#define CBOX_OUTLINE_H

#include "tree.h"

typedef struct {
	uint32_t *order;  /* Every node, the root first: each before its callees, and those by name. */
	uint32_t *depths; /* By node. The root's is 0. */
	uint64_t *totals; /* A row for each node: its own costs and those of everything below it. */
	unsigned width;
} cbox_outline;

/* For a sound tree that has a root. Returns 0 and an outline that the caller frees, or -ENOMEM. */
CBOX_MUST_CHECK int cbox_outline_make(const cbox_tree *tree, cbox_outline *out);

void cbox_outline_free(cbox_outline *outline);

static inline const uint64_t *cbox_outline_totals(const cbox_outline *outline, uint32_t node)
{
	return &outline->totals[(size_t)node * outline->width];
}

#endif
