/*
 * Grows a call tree inside memory reserved beforehand, so that adding to it
 * never allocates. Only the pages that a tree uses become resident.
 */
#ifndef CBOX_TREE_BUILDER_H
#define CBOX_TREE_BUILDER_H

#include "tree.h"

#define CBOX_TREE_FULL UINT32_MAX

typedef struct cbox_builder cbox_builder;

/* `width` is the number of cost columns. Returns NULL if there is no memory. */
cbox_builder *cbox_builder_create(uint32_t max_frames, uint32_t max_nodes, unsigned width);

/* Accepts NULL. */
void cbox_builder_destroy(cbox_builder *builder);

/* Leaves the root alone in the tree. Takes time in proportion to what was used. */
void cbox_builder_reset(cbox_builder *builder);

/* Finds or adds a frame, and returns its id or CBOX_TREE_FULL. Each text is at most 65,535 bytes. */
uint32_t cbox_builder_frame(cbox_builder *builder, cbox_str name, cbox_str file, uint32_t line);

/* Finds or adds the child of `parent` for `frame`, and returns it or CBOX_TREE_FULL. */
uint32_t cbox_builder_child(cbox_builder *builder, uint32_t parent, uint32_t frame);

/* The node's row of self costs, to add to. */
uint64_t *cbox_builder_costs(cbox_builder *builder, uint32_t node);

/* The tree as it stands, until the builder next changes. */
cbox_tree cbox_builder_tree(const cbox_builder *builder);

#endif
