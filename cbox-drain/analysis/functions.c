#include "analysis/functions.h"

#include <stdlib.h>

#include "spool/graph.h"

static int compare(const void *a, const void *b)
{
	const cbox_function *left = a;
	const cbox_function *right = b;

	if (left->exclusive_ns != right->exclusive_ns) {
		return left->exclusive_ns > right->exclusive_ns ? -1 : 1;
	}
	return (left->name.bytes > right->name.bytes) - (left->name.bytes < right->name.bytes);
}

static cbox_function describe(const cbox_merge *merge, const cbox_graph *graph, uint32_t vertex)
{
	const uint32_t frame = CBOX_VERTEX_FRAME(vertex);
	const uint64_t *inclusive = cbox_graph_inclusive(graph, vertex);
	cbox_function row = {
		.name = cbox_frame_name(&merge->tree, frame),
		.file = cbox_frame_file(&merge->tree, frame),
		.line = merge->tree.frames[frame].line,
		.inclusive_ns = cbox_merged_ns(inclusive),
		.exclusive_ns = cbox_merged_ns(cbox_graph_self(graph, vertex)),
	};

	if (merge->is_traced) {
		row.calls = graph->calls[vertex];
		row.memory_bytes = cbox_merged_memory(inclusive);
		row.peak_bytes = inclusive[CBOX_MERGED_TRACE(CBOX_COST_PEAK_BYTES)];
	}
	return row;
}

cbox_functions cbox_functions_of(const cbox_merge *merge)
{
	cbox_functions table = {cbox_allocate(merge->tree.frame_count, sizeof(cbox_function)), 0};
	cbox_graph graph;

	cbox_need(cbox_graph_make(&merge->tree, cbox_merge_calls_column(merge), &graph) < 0 ? NULL : &graph);
	for (uint32_t vertex = 0; vertex < graph.root; vertex++) {
		if (graph.calls[vertex] > 0 && !CBOX_VERTEX_IS_CYCLE(vertex)) {
			table.items[table.count++] = describe(merge, &graph, vertex);
		}
	}
	cbox_graph_free(&graph);
	qsort(table.items, table.count, sizeof(*table.items), compare);
	return table;
}
