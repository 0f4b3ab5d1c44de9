#include "callgrind.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "outline.h"
#include "tree_builder.h"

#define COMMAND_BYTES 256 /* KCachegrind looks for "events:" in the first 2 KiB. */

typedef struct {
	FILE *file;
	const cbox_callgrind_header *header;
	cbox_tree graph; /* Two levels: functions with their own costs, and below each its calls. */
	unsigned width;	 /* Of the tree. The graph has one more column, which counts calls. */
	bool *is_named;	 /* By frame. */
} writer;

typedef struct {
	uint32_t node;	  /* In the graph. */
	uint32_t frame;	  /* Likewise. */
	uint32_t running; /* How often it is on the path at hand. */
} function;

static bool add_function(cbox_builder *graph, function *out, cbox_str name, cbox_str file, uint32_t line)
{
	out->frame = cbox_builder_frame(graph, name, file, line);
	out->node = out->frame != CBOX_TREE_FULL ? cbox_builder_child(graph, 0, out->frame) : CBOX_TREE_FULL;
	return out->node != CBOX_TREE_FULL;
}

static bool is_free(const uint64_t *totals, unsigned width)
{
	uint64_t any = 0;

	for (unsigned column = 0; column < width; column++) {
		any |= totals[column];
	}
	return any == 0;
}

static void add_call(cbox_builder *graph, const function *caller, const function *callee, const uint64_t *totals,
		     unsigned width)
{
	uint64_t *costs = cbox_builder_costs(graph, cbox_builder_child(graph, caller->node, callee->frame));

	for (unsigned column = 0; column < width && callee->running == 0; column++) {
		costs[column] += totals[column];
	}
	costs[width]++;
}

/* `functions` has an item for each frame, and a last one for the root. */
static bool build_graph(cbox_builder *graph, const cbox_tree *tree, const cbox_outline *outline, function *functions)
{
	function *root = &functions[tree->frame_count];
	uint32_t previous = 0;

	if (!add_function(graph, root, CBOX_LITERAL("<all>"), CBOX_LITERAL(""), 0)) {
		return false;
	}
	for (uint32_t i = 1; i < tree->node_count; i++) {
		const uint32_t node = outline->order[i];
		const cbox_node at = tree->nodes[node];
		function *callee = &functions[at.frame];

		if (is_free(cbox_outline_totals(outline, node), outline->width)) {
			continue;
		}
		if (callee->node == 0 && !add_function(graph, callee, cbox_frame_name(tree, at.frame),
						       cbox_frame_file(tree, at.frame), tree->frames[at.frame].line)) {
			return false;
		}
		for (; previous != at.parent; previous = tree->nodes[previous].parent) {
			functions[tree->nodes[previous].frame].running--;
		}
		add_call(graph, at.parent != 0 ? &functions[tree->nodes[at.parent].frame] : root, callee,
			 cbox_outline_totals(outline, node), outline->width);
		for (unsigned column = 0; column < outline->width; column++) {
			cbox_builder_costs(graph, callee->node)[column] += cbox_node_cost(tree, node, column);
		}
		callee->running++;
		previous = node;
	}
	return true;
}

/* The format has no escapes, and no empty names. "???" is what its readers take for unknown. */
static void put_text(FILE *file, cbox_str text)
{
	for (size_t i = 0; i < text.size; i++) {
		putc((unsigned char)text.bytes[i] < ' ' ? '?' : text.bytes[i], file);
	}
	fputs(cbox_str_trim(text).size > 0 ? "" : "???", file);
}

static void put_costs(const writer *out, const uint64_t *costs)
{
	for (unsigned i = 0; i < out->header->event_count; i++) {
		uint64_t sum = 0;

		for (unsigned column = 0; column < out->width; column++) {
			sum += out->header->events[i].columns & 1U << column ? costs[column] : 0;
		}
		fprintf(out->file, " %" PRIu64, sum);
	}
	putc('\n', out->file);
}

/* A frame's number stands for both its file and its name, once they have been spelled out. */
static void put_function(const writer *out, const char *prefix, uint32_t frame)
{
	const char *const keys[] = {"fl", "fn"};
	const cbox_str texts[] = {cbox_frame_file(&out->graph, frame), cbox_frame_name(&out->graph, frame)};

	for (size_t i = 0; i < CBOX_COUNT(keys); i++) {
		fprintf(out->file, "%s%s=(%u)", prefix, keys[i], frame + 1);
		if (!out->is_named[frame]) {
			putc(' ', out->file);
			put_text(out->file, texts[i]);
		}
		putc('\n', out->file);
	}
	out->is_named[frame] = true;
}

static void put_header(const writer *out, const uint64_t *totals)
{
	const cbox_callgrind_header *header = out->header;

	fputs("# callgrind format\nversion: 1\ncreator: cbox-telemetry " CBOX_VERSION "\ncmd: ", out->file);
	put_text(out->file, cbox_str_cut(header->command, COMMAND_BYTES));
	fputs("\npositions: line\n", out->file);
	for (unsigned i = 0; i < header->event_count; i++) {
		fprintf(out->file, "event: %s : %s\n", header->events[i].name, header->events[i].description);
	}
	fputs("events:", out->file);
	for (unsigned i = 0; i < header->event_count; i++) {
		fprintf(out->file, " %s", header->events[i].name);
	}
	fputs("\nsummary:", out->file);
	put_costs(out, totals);
}

static int put_graph(const writer *out, const uint64_t *totals)
{
	const cbox_tree *graph = &out->graph;
	cbox_outline outline;
	uint32_t line = 0;
	const int rc = cbox_outline_make(graph, &outline);

	if (rc < 0) {
		return rc;
	}
	put_header(out, totals);
	for (uint32_t i = 1; i < graph->node_count; i++) {
		const uint32_t node = outline.order[i];
		const uint32_t frame = graph->nodes[node].frame;
		const uint64_t *costs = &graph->costs[(size_t)node * outline.width];

		if (outline.depths[node] == 1) {
			line = graph->frames[frame].line;
			putc('\n', out->file);
			put_function(out, "", frame);
		} else {
			put_function(out, "c", frame);
			fprintf(out->file, "calls=%" PRIu64 " %u\n", costs[out->width], graph->frames[frame].line);
		}
		fprintf(out->file, "%u", line);
		put_costs(out, costs);
	}
	fputs("\ntotals:", out->file);
	put_costs(out, totals);
	cbox_outline_free(&outline);
	return 0;
}

int cbox_callgrind_write(FILE *file, const cbox_tree *tree, const cbox_callgrind_header *header)
{
	const unsigned width = tree->cost_count / tree->node_count;
	const uint32_t count = tree->frame_count + 1;
	/* The spare frames bring room for long names. */
	cbox_builder *graph = cbox_builder_create(count + UINT16_MAX, count + tree->node_count, width + 1);
	function *functions = calloc(count, sizeof(*functions));
	bool *is_named = calloc(count, sizeof(*is_named));
	cbox_outline outline = {0};
	int rc = -ENOMEM;

	if (graph != NULL && functions != NULL && is_named != NULL && cbox_outline_make(tree, &outline) == 0 &&
	    build_graph(graph, tree, &outline, functions)) {
		const writer out = {file, header, cbox_builder_tree(graph), width, is_named};

		rc = put_graph(&out, cbox_outline_totals(&outline, 0));
	}
	cbox_outline_free(&outline);
	free(is_named);
	free(functions);
	cbox_builder_destroy(graph);
	return rc;
}
