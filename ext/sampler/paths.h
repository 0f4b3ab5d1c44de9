/* Turns stacks into nodes of a unit's call tree. */
#ifndef CBOX_PATHS_H
#define CBOX_PATHS_H

#include "ext/stack/walk.h"
#include "spool/tree_builder.h"

#define CBOX_FRAME_CACHE_SIZE 1024

typedef struct {
	uint64_t key;
	uint32_t epoch;
	uint32_t frame;
} cbox_cached_frame;

typedef struct {
	cbox_builder *builder;
	cbox_cached_frame *cache; /* Spares composing and hashing a name that was seen in this epoch. */
	uint32_t epoch;
	uint32_t max_frames;
	uint32_t max_nodes;
	uint32_t max_depth;
	uint64_t frame_capacity_hits;
	uint64_t node_capacity_hits;
	uint32_t peak_text_bytes; /* Over the life of the process. */
} cbox_paths;

/* Starts an empty tree. False if there is no memory for the tables. */
bool cbox_paths_reset(cbox_paths *paths, uint32_t max_frames, uint32_t max_nodes, uint32_t max_depth);

/* These return a node, or CBOX_TREE_FULL. */
uint32_t cbox_paths_node(cbox_paths *paths, cbox_site site);
uint32_t cbox_paths_marker(cbox_paths *paths, cbox_str name);

/* The site's node or, with the tables full, its nearest caller's. One wait can be the whole story, so none is dropped.
 */
uint32_t cbox_paths_nearest(cbox_paths *paths, cbox_site site);

void cbox_paths_free(cbox_paths *paths);

#endif
