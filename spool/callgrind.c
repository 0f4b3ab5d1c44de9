#include "callgrind.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define COMMAND_BYTES 256 /* KCachegrind looks for "events:" in the first 2 KiB. */

const cbox_callgrind_event cbox_trace_events[CBOX_TRACE_EVENTS] = {
	{"time", "Wall time (ns)", 1 << CBOX_COST_TIME_NS},
	{"mmax", "Growth of peak memory (bytes)", 1 << CBOX_COST_PEAK_BYTES},
	{"mall", "Memory allocated (bytes)", 1 << CBOX_COST_ALLOCATED_BYTES},
	{"mfre", "Memory freed (bytes)", 1 << CBOX_COST_FREED_BYTES},
	{"mvar", "Memory allocated and freed (bytes)", 1 << CBOX_COST_ALLOCATED_BYTES | 1 << CBOX_COST_FREED_BYTES},
};

typedef struct {
	FILE *file;
	const cbox_callgrind_header *header;
	const cbox_tree *tree;
	cbox_graph graph;
	bool *is_named; /* By vertex. */
} writer;

uint64_t cbox_event_cost(const cbox_callgrind_event *event, const uint64_t *row)
{
	uint64_t sum = 0;

	for (unsigned left = event->columns; left != 0; left &= left - 1) {
		sum += row[__builtin_ctz(left)];
	}
	return sum;
}

/* The format has no escapes, and no empty names. "???" is what its readers take for unknown. */
static void put_text(FILE *file, const cbox_str *parts, size_t count)
{
	bool is_blank = true;

	for (const cbox_str *part = parts; part < parts + count; part++) {
		for (size_t i = 0; i < part->size; i++) {
			putc_unlocked((unsigned char)part->bytes[i] < ' ' ? '?' : part->bytes[i], file);
		}
		is_blank = is_blank && cbox_str_trim(*part).size == 0;
	}
	fputs(is_blank ? "???" : "", file);
}

static void put_costs(const writer *out, const uint64_t *costs)
{
	for (unsigned i = 0; i < out->header->event_count; i++) {
		fprintf(out->file, " %" PRIu64, cbox_event_cost(&out->header->events[i], costs));
	}
	putc('\n', out->file);
}

static uint32_t line_of(const writer *out, uint32_t vertex)
{
	return vertex != out->graph.root ? out->tree->frames[CBOX_VERTEX_FRAME(vertex)].line : 0;
}

/* A vertex's number stands for both its file and its name, once they have been spelled out. */
static void put_function(const writer *out, const char *prefix, uint32_t vertex)
{
	const cbox_str file =
		vertex != out->graph.root ? cbox_frame_file(out->tree, CBOX_VERTEX_FRAME(vertex)) : CBOX_LITERAL("");
	cbox_str name[3];

	if (out->is_named[vertex]) {
		fprintf(out->file, "%sfl=(%u)\n%sfn=(%u)\n", prefix, vertex + 1, prefix, vertex + 1);
		return;
	}
	out->is_named[vertex] = true;
	cbox_vertex_name(out->tree, vertex, name);
	fprintf(out->file, "%sfl=(%u) ", prefix, vertex + 1);
	put_text(out->file, &file, 1);
	fprintf(out->file, "\n%sfn=(%u) ", prefix, vertex + 1);
	put_text(out->file, name, CBOX_COUNT(name));
	putc('\n', out->file);
}

static void put_vertex(const writer *out, uint32_t vertex)
{
	const cbox_graph *graph = &out->graph;

	putc('\n', out->file);
	put_function(out, "", vertex);
	fprintf(out->file, "%u", line_of(out, vertex));
	put_costs(out, cbox_graph_self(graph, vertex));
	for (uint32_t i = graph->first_edges[vertex]; i < graph->first_edges[vertex + 1]; i++) {
		const cbox_edge *edge = &graph->edges[i];

		put_function(out, "c", edge->callee);
		fprintf(out->file, "calls=%" PRIu64 " %u\n%u", edge->calls, line_of(out, edge->callee),
			line_of(out, vertex));
		put_costs(out, edge->costs);
	}
}

static void put_header(const writer *out)
{
	const cbox_callgrind_header *header = out->header;
	const cbox_str command = cbox_str_cut(header->command, COMMAND_BYTES);

	fputs("# callgrind format\nversion: 1\ncreator: cbox-telemetry " CBOX_VERSION "\ncmd: ", out->file);
	put_text(out->file, &command, 1);
	fputs("\npositions: line\n", out->file);
	for (unsigned i = 0; i < header->event_count; i++) {
		fprintf(out->file, "event: %s : %s\n", header->events[i].name, header->events[i].description);
	}
	fputs("events:", out->file);
	for (unsigned i = 0; i < header->event_count; i++) {
		fprintf(out->file, " %s", header->events[i].name);
	}
	fputs("\nsummary:", out->file);
}

static void put_graph(const writer *out)
{
	const cbox_graph *graph = &out->graph;
	const uint64_t *totals = cbox_graph_inclusive(graph, graph->root);

	put_header(out);
	put_costs(out, totals);
	if (out->header->calls_column == CBOX_NO_CALLS_COLUMN ||
	    graph->first_edges[graph->root + 1] - graph->first_edges[graph->root] != 1) {
		put_vertex(out, graph->root);
	}
	for (uint32_t vertex = 0; vertex < graph->root; vertex++) {
		if (graph->calls[vertex] > 0) {
			put_vertex(out, vertex);
		}
	}
	fputs("\ntotals:", out->file);
	put_costs(out, totals);
}

int cbox_callgrind_write(FILE *file, const cbox_tree *tree, const cbox_callgrind_header *header)
{
	writer out = {.file = file, .header = header, .tree = tree};
	int rc = cbox_graph_make(tree, header->calls_column, &out.graph);

	out.is_named = calloc((size_t)out.graph.root + 1, sizeof(*out.is_named));
	if (out.is_named == NULL) {
		rc = -ENOMEM;
	} else if (rc == 0) {
		put_graph(&out);
	}
	free(out.is_named);
	cbox_graph_free(&out.graph);
	return rc;
}
