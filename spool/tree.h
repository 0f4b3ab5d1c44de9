/* The call tree: a view for reading one, and the totals that every reader wants. */
#ifndef CBOX_TREE_H
#define CBOX_TREE_H

#include "format.h"

/* Borrows everything. A stack is a tree with frames and no nodes. */
typedef struct {
	const char *text;
	const cbox_frame *frames;
	const cbox_node *nodes;
	const uint64_t *costs; /* A row for each node. */
	uint32_t text_size;
	uint32_t frame_count;
	uint32_t node_count; /* With the root. */
	uint32_t cost_count;
} cbox_tree;

static inline cbox_str cbox_frame_name(const cbox_tree *tree, uint32_t frame)
{
	return (cbox_str){tree->text + tree->frames[frame].name_offset, tree->frames[frame].name_size};
}

/* Empty for an internal function. */
static inline cbox_str cbox_frame_file(const cbox_tree *tree, uint32_t frame)
{
	return (cbox_str){tree->text + tree->frames[frame].file_offset, tree->frames[frame].file_size};
}

/* A node's self cost in one column, such as CBOX_COST_TICKS. */
static inline uint64_t cbox_node_cost(const cbox_tree *tree, uint32_t node, unsigned column)
{
	return tree->costs[(size_t)node * (tree->cost_count / tree->node_count) + column];
}

/* True if every offset and index is in range, and parents precede their children. */
bool cbox_tree_is_sound(const cbox_tree *tree, unsigned width);

typedef struct {
	uint32_t frame;
	uint64_t cost;
} cbox_rank;

/*
 * Fills `top` with the frames that have the most self cost in `column`: at
 * most `limit`, none with zero, descending, ties by lower id. Returns how
 * many, or -ENOMEM.
 */
CBOX_MUST_CHECK int cbox_tree_rank(const cbox_tree *tree, unsigned column, cbox_rank *top, unsigned limit);

#endif
