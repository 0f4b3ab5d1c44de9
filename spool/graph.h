/*
 * A call tree merged by function, with its cycles decoupled.
 *
 * A plain merge turns recursion into a loop, whose cost is counted on every
 * turn. Here a call that would close a loop leaves its caller, with all below
 * it, for a vertex <CYCLE f> further up. So the graph has no loop, and what
 * flows into each function is its own cost plus what flows out.
 */
#ifndef CBOX_GRAPH_H
#define CBOX_GRAPH_H

#include "tree.h"

/* For a tree that does not count calls: each path is taken as one. */
#define CBOX_NO_CALLS_COLUMN UINT32_MAX

/* Frame f is vertex 2f, and its cycle is 2f + 1. The tree's root is the last vertex. */
#define CBOX_VERTEX_FRAME(vertex) ((vertex) / 2)
#define CBOX_VERTEX_IS_CYCLE(vertex) ((vertex) % 2 == 1)

typedef struct {
	uint32_t caller;
	uint32_t callee;
	uint64_t calls;
	const uint64_t *costs; /* A row of inclusive costs. */
} cbox_edge;

typedef struct {
	unsigned width;
	uint32_t root;
	uint64_t *calls;  /* By vertex, over all its incoming edges. 0 if it is not in the graph; the root has 1. */
	cbox_edge *edges; /* By caller, then callee. */
	uint32_t *first_edges; /* Vertex v has the edges from first_edges[v] up to first_edges[v + 1]. */
	uint64_t *self_costs;
	uint64_t *inclusive_costs;
	uint64_t *edge_costs;
} cbox_graph;

/*
 * For a sound tree that has a root. Paths that cost nothing in any column are
 * left out. Takes about linear time. Returns 0 or -ENOMEM; either way the caller frees `out`.
 */
CBOX_MUST_CHECK int cbox_graph_make(const cbox_tree *tree, unsigned calls_column, cbox_graph *out);

void cbox_graph_free(cbox_graph *graph);

/* Rows of `width` costs. A cycle's own are all zero. */
static inline const uint64_t *cbox_graph_self(const cbox_graph *graph, uint32_t vertex)
{
	return &graph->self_costs[(size_t)vertex * graph->width];
}

static inline const uint64_t *cbox_graph_inclusive(const cbox_graph *graph, uint32_t vertex)
{
	return &graph->inclusive_costs[(size_t)vertex * graph->width];
}

/* The three parts of a vertex's name: "<CYCLE ", the function's, ">". The outer two are empty for a function. */
void cbox_vertex_name(const cbox_tree *tree, uint32_t vertex, cbox_str parts[3]);

#endif
