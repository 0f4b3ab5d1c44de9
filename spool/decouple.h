/* The step of graph.h that moves calls: it gives each node of a tree a new caller. */
#ifndef CBOX_DECOUPLE_H
#define CBOX_DECOUPLE_H

#include "tree.h"

typedef struct {
	uint32_t caller;  /* An ancestor in the tree. */
	bool has_cost;	  /* Otherwise the node is left out. */
	bool under_cycle; /* Its function's cycle stands between the caller and it. */
	bool is_inner;	  /* It is a recursive call, so no new entry into that cycle. */
} cbox_placement;

/* Fills in one placement for each node; they start as zeros. Returns 0 or -ENOMEM. */
CBOX_MUST_CHECK int cbox_decouple(const cbox_tree *tree, cbox_placement *placements);

#endif
