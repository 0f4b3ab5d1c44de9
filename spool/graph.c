#include "graph.h"

#include <errno.h>
#include <stdlib.h>

#include "decouple.h"

static void add_row(uint64_t *to, const uint64_t *row, unsigned width)
{
	for (unsigned column = 0; column < width; column++) {
		to[column] += row[column];
	}
}

/* A counting sort, which keeps the order of equals. It borrows first_edges, and leaves it zeroed. */
static void sort_edges(const cbox_graph *graph, const cbox_edge *from, cbox_edge *to, uint32_t count, bool by_caller)
{
	uint32_t *places = graph->first_edges;

	for (uint32_t i = 0; i < count; i++) {
		places[(by_caller ? from[i].caller : from[i].callee) + 1]++;
	}
	for (uint32_t vertex = 0; vertex <= graph->root; vertex++) {
		places[vertex + 1] += places[vertex];
	}
	for (uint32_t i = 0; i < count; i++) {
		to[places[by_caller ? from[i].caller : from[i].callee]++] = from[i];
	}
	memset(places, 0, ((size_t)graph->root + 2) * sizeof(*places));
}

static uint32_t vertex_of(const cbox_tree *tree, uint32_t node)
{
	return 2 * (node != 0 ? tree->nodes[node].frame : tree->frame_count);
}

/* Makes one or two edges for each node, with `totals` as their costs. Returns how many. */
static uint32_t list_edges(const cbox_tree *tree, const cbox_placement *placements, unsigned calls_column,
			   uint64_t *totals, cbox_graph *graph)
{
	const size_t width = graph->width;
	uint32_t count = 0;

	/* Backwards, so that a node's total is complete before it is added to its caller's. */
	for (uint32_t node = tree->node_count; node-- > 0;) {
		const cbox_placement *place = &placements[node];
		const uint32_t callee = vertex_of(tree, node);
		uint64_t *total = &totals[node * width];

		add_row(total, &tree->costs[node * width], graph->width);
		add_row(&graph->self_costs[callee * width], &tree->costs[node * width], graph->width);
		if (!place->has_cost) {
			continue;
		}
		add_row(&totals[place->caller * width], total, graph->width);

		const uint64_t calls =
			calls_column != CBOX_NO_CALLS_COLUMN ? cbox_node_cost(tree, node, calls_column) : 1;
		uint32_t caller = vertex_of(tree, place->caller);
		if (place->under_cycle) {
			/* A reader takes an edge with no calls for something else, and a folded trace can have such a
			 * node. */
			graph->edges[count++] =
				(cbox_edge){caller, callee + 1, place->is_inner ? 0 : CBOX_MAX(calls, 1), total};
			caller = callee + 1;
		}
		graph->edges[count++] = (cbox_edge){caller, callee, CBOX_MAX(calls, 1), total};
	}
	memcpy(&graph->inclusive_costs[graph->root * width], totals, width * sizeof(*totals));
	graph->calls[graph->root] = 1;
	return count;
}

static int merge_edges(cbox_graph *graph, uint32_t count)
{
	const size_t width = graph->width;
	cbox_edge *by_callee = calloc((size_t)count + 1, sizeof(*by_callee));
	uint32_t kept = 0;

	if (by_callee == NULL) {
		return -ENOMEM;
	}
	sort_edges(graph, graph->edges, by_callee, count, false);
	sort_edges(graph, by_callee, graph->edges, count, true);
	free(by_callee);
	for (uint32_t i = 0; i < count; i++) {
		const cbox_edge edge = graph->edges[i];

		if (kept == 0 || graph->edges[kept - 1].caller != edge.caller ||
		    graph->edges[kept - 1].callee != edge.callee) {
			memset(&graph->edge_costs[kept * width], 0, width * sizeof(uint64_t));
			graph->edges[kept] = (cbox_edge){edge.caller, edge.callee, 0, &graph->edge_costs[kept * width]};
			graph->first_edges[edge.caller + 1]++;
			kept++;
		}
		graph->edges[kept - 1].calls += edge.calls;
		graph->calls[edge.callee] += edge.calls;
		add_row(&graph->edge_costs[(kept - 1) * width], edge.costs, graph->width);
		add_row(&graph->inclusive_costs[edge.callee * width], edge.costs, graph->width);
	}
	for (uint32_t vertex = 0; vertex <= graph->root; vertex++) {
		graph->first_edges[vertex + 1] += graph->first_edges[vertex];
	}
	return 0;
}

int cbox_graph_make(const cbox_tree *tree, unsigned calls_column, cbox_graph *out)
{
	const unsigned width = tree->cost_count / tree->node_count;
	const size_t row_size = width * sizeof(uint64_t);
	const size_t vertices = 2 * (size_t)tree->frame_count + 1;
	const size_t max_edges = 2 * (size_t)tree->node_count;
	cbox_placement *placements = calloc(tree->node_count, sizeof(*placements));
	uint64_t *totals = calloc(tree->node_count, row_size);
	int rc = -ENOMEM;

	*out = (cbox_graph){
		.width = width,
		.root = vertex_of(tree, 0),
		.calls = calloc(vertices, sizeof(uint64_t)),
		.edges = malloc(max_edges * sizeof(cbox_edge)),
		.first_edges = calloc(vertices + 1, sizeof(uint32_t)),
		.self_costs = calloc(vertices, row_size),
		.inclusive_costs = calloc(vertices, row_size),
		.edge_costs = malloc(max_edges * row_size), /* Most of it is never touched. */
	};
	if (placements != NULL && totals != NULL && out->calls != NULL && out->edges != NULL &&
	    out->first_edges != NULL && out->self_costs != NULL && out->inclusive_costs != NULL &&
	    out->edge_costs != NULL && (rc = cbox_decouple(tree, placements)) == 0) {
		rc = merge_edges(out, list_edges(tree, placements, calls_column, totals, out));
	}
	free(placements);
	free(totals);
	return rc;
}

void cbox_graph_free(cbox_graph *graph)
{
	free(graph->calls);
	free(graph->edges);
	free(graph->first_edges);
	free(graph->self_costs);
	free(graph->inclusive_costs);
	free(graph->edge_costs);
	*graph = (cbox_graph){0};
}

void cbox_vertex_name(const cbox_tree *tree, uint32_t vertex, cbox_str parts[3])
{
	const uint32_t frame = CBOX_VERTEX_FRAME(vertex);

	parts[0] = cbox_str_of(CBOX_VERTEX_IS_CYCLE(vertex) ? "<CYCLE " : "");
	parts[1] = frame < tree->frame_count ? cbox_frame_name(tree, frame) : CBOX_LITERAL("<all>");
	parts[2] = cbox_str_of(CBOX_VERTEX_IS_CYCLE(vertex) ? ">" : "");
}
