/* A flame graph in one SVG file. It is complete as a picture; flame.js adds zoom and search. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/profile.h"
#include "exports/formats.h"
#include "views/format.h"
#include "views/view.h"

#define MAX_BOXES 6000
#define LABEL_BYTES 160
#define HEADER_HEIGHT 96
#define ROW_HEIGHT 20
#define FOOTER_HEIGHT 40

/* The build makes these from flame.css and flame.js. */
extern const unsigned char cbox_flame_css[];
extern const unsigned char cbox_flame_js[];

typedef struct {
	const cbox_merge *merge;
	uint64_t least_ns; /* Of a node that gets a box. */
	cbox_text out;
} drawing;

/* For text that is printable already. */
static void add_escaped(cbox_text *out, cbox_str text)
{
	for (size_t i = 0; i < text.size; i++) {
		const char byte = text.bytes[i];

		if (byte == '<' || byte == '>' || byte == '&') {
			cbox_text_puts(out, byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&amp;");
		} else {
			cbox_text_add(out, (cbox_str){&byte, 1});
		}
	}
}

static uint64_t total_of(const cbox_merge *merge, uint32_t node)
{
	return cbox_merged_ns(cbox_outline_totals(&merge->outline, node));
}

static size_t count_boxes(const cbox_merge *merge, uint64_t least_ns)
{
	size_t count = 0;

	for (uint32_t node = 1; node < merge->tree.node_count; node++) {
		count += total_of(merge, node) >= least_ns;
	}
	return count;
}

/* No node is wider than its parent, so what a least width leaves is still a tree. */
static uint64_t find_least_width(const cbox_merge *merge)
{
	uint64_t low = 1;
	uint64_t high = merge->total_ns + 1;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (count_boxes(merge, middle) > MAX_BOXES) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low;
}

/* Boxes are narrow, and the namespace is the part of a name that says least. */
static cbox_str without_namespace(cbox_str name)
{
	size_t start = 0;

	for (size_t i = 0; i + 1 < name.size && name.bytes[i] != '{' && name.bytes[i] != ' '; i++) {
		const char next = name.bytes[i + 1];

		if (name.bytes[i] == '\\' && ((next >= 'A' && next <= 'Z') || next == '{')) {
			start = i + 1;
		}
	}
	return (cbox_str){name.bytes + start, name.size - start};
}

static const char *origin_of(cbox_str name, cbox_str file)
{
	if (file.size == 0) {
		return cbox_str_starts_with(name, CBOX_LITERAL("<")) ? "marker" : "internal";
	}
	return cbox_is_application_code(file) ? "own" : "vendor";
}

static void add_parts(cbox_text *out, const cbox_merge *merge, const uint64_t *totals)
{
	if (cbox_merge_has_parts(merge)) {
		cbox_text_printf(out, ": %s CPU, %s waiting", cbox_format_duration(totals[CBOX_MERGED_CPU]).text,
				 cbox_format_duration(totals[CBOX_MERGED_WAIT]).text);
	}
}

/* Three lines, as flame.js expects: the name, the times, and the file if there is one. */
static void add_tooltip(drawing *graph, uint32_t node, cbox_str name, cbox_str file)
{
	const cbox_merge *merge = graph->merge;
	cbox_text *out = &graph->out;

	cbox_text_puts(out, "<title>");
	add_escaped(out, name);
	cbox_text_printf(out, "\n%s (%.1f%%)", cbox_format_duration(total_of(merge, node)).text,
			 cbox_format_percent(total_of(merge, node), merge->total_ns));
	add_parts(out, merge, cbox_outline_totals(&merge->outline, node));
	cbox_text_printf(out, "; %s its own",
			 cbox_format_duration(cbox_merged_ns(cbox_merged_costs(merge, node))).text);
	if (merge->is_traced && node != 0) {
		cbox_text_printf(out, "; calls: %" PRIu64,
				 cbox_merged_costs(merge, node)[cbox_merge_calls_column(merge)]);
	}
	if (file.size > 0) {
		cbox_text_puts(out, "\n");
		add_escaped(out, file);
		cbox_text_printf(out, ":%u", merge->tree.frames[merge->tree.nodes[node].frame].line);
	}
	cbox_text_puts(out, "</title>");
}

/* A nested <svg> clips its label, and percentages fit any window: neither needs a script. */
static void add_box(drawing *graph, uint32_t node, uint64_t start_ns)
{
	const cbox_merge *merge = graph->merge;
	const uint32_t frame = merge->tree.nodes[node].frame;
	const cbox_str name = node != 0 ? cbox_frame_name(&merge->tree, frame) : CBOX_LITERAL("<all>");
	const cbox_str file = node != 0 ? cbox_frame_file(&merge->tree, frame) : CBOX_LITERAL("");
	const uint64_t total_ns = total_of(merge, node);
	const uint64_t wait_ns = cbox_outline_totals(&merge->outline, node)[CBOX_MERGED_WAIT];
	cbox_text *out = &graph->out;

	cbox_text_printf(out,
			 "<svg class=\"%s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\" data-start=\"%" PRIu64
			 "\" data-ns=\"%" PRIu64 "\">",
			 origin_of(name, file), cbox_format_percent(start_ns, merge->total_ns),
			 merge->outline.depths[node] * ROW_HEIGHT, cbox_format_percent(total_ns, merge->total_ns),
			 ROW_HEIGHT, start_ns, total_ns);
	add_tooltip(graph, node, name, file);
	cbox_text_puts(out, "<rect width=\"100%\" height=\"100%\"/>");
	if (wait_ns > 0) {
		const double share = cbox_format_percent(wait_ns, total_ns);

		cbox_text_printf(out, "<rect class=\"wait\" x=\"%.2f%%\" y=\".5\" width=\"%.2f%%\" height=\"%d\"/>",
				 100 - share, share, ROW_HEIGHT - 1);
	}
	cbox_text_puts(out, "<text x=\"5\" y=\"14\">");
	cbox_text_add_cut(out, add_escaped, without_namespace(name), LABEL_BYTES);
	cbox_text_puts(out, "</text></svg>\n");
}

static void add_boxes(drawing *graph)
{
	const cbox_merge *merge = graph->merge;
	uint64_t *next_ns = cbox_allocate((size_t)merge->tree.node_count + 1, sizeof(*next_ns)); /* By depth. */

	cbox_text_printf(&graph->out, "<svg id=\"graph\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", HEADER_HEIGHT);
	for (uint32_t i = 0; i < merge->tree.node_count; i++) {
		const uint32_t node = merge->outline.order[i];
		const uint32_t depth = merge->outline.depths[node];

		if (node == 0 || total_of(merge, node) >= graph->least_ns) {
			add_box(graph, node, next_ns[depth]);
			next_ns[depth + 1] = next_ns[depth];
			next_ns[depth] += total_of(merge, node);
		}
	}
	cbox_text_puts(&graph->out, "</svg>\n");
	free(next_ns);
}

static void add_facts(drawing *graph)
{
	const cbox_merge *merge = graph->merge;
	const size_t hidden = count_boxes(merge, 1) - count_boxes(merge, graph->least_ns);
	const char *part = merge->clock == CBOX_CLOCK_CPU ? "CPU" : "waiting";
	cbox_text *out = &graph->out;

	cbox_text_printf(out, "<text id=\"facts\" x=\"1%%\" y=\"46\">%s of %s time",
			 cbox_format_duration(merge->total_ns).text, merge->clock == CBOX_CLOCK_WALL ? "wall" : part);
	add_parts(out, merge, cbox_outline_totals(&merge->outline, 0));
	if (merge->clock & CBOX_CLOCK_CPU && merge->ticks.sample_count > 0) {
		cbox_text_printf(out, " · confidence %.2f", cbox_profile_confidence(&merge->ticks));
	}
	cbox_text_printf(out, " · %s", cbox_format_time(merge->first_ns, CBOX_TIME_PLAIN).text);
	if (merge->count > 1) {
		cbox_text_printf(out, " to %s", cbox_format_time(merge->last_ns, CBOX_TIME_PLAIN).text);
	}
	cbox_text_puts(out, " UTC");
	if (hidden > 0) {
		cbox_text_printf(out, " · %zu narrow calls are not drawn", hidden);
	}
	cbox_text_puts(out, "</text>\n");
}

static void add_header(drawing *graph)
{
	static const struct {
		const char *style;
		const char *meaning;
	} keys[] = {{"own", "your code"}, {"vendor", "vendor/"}, {"internal", "PHP itself"}, {"wait", "waiting"}};
	cbox_text *out = &graph->out;

	cbox_text_printf(out, "<g id=\"header\">\n<rect width=\"100%%\" height=\"%d\"/>\n", HEADER_HEIGHT);
	cbox_text_puts(out, "<text id=\"heading\" x=\"1%\" y=\"26\">");
	cbox_text_add_cut(out, add_escaped, cbox_text_str(&graph->merge->title), LABEL_BYTES);
	cbox_text_puts(out, "</text>\n");
	add_facts(graph);
	cbox_text_puts(out, "<text id=\"legend\" x=\"1%\" y=\"66\">");
	for (size_t i = 0; i < CBOX_COUNT(keys) - graph->merge->is_traced; i++) {
		cbox_text_printf(out, "<tspan class=\"%s\" dx=\"%d\">■</tspan> %s", keys[i].style, i > 0 ? 12 : 0,
				 keys[i].meaning);
	}
	cbox_text_puts(out, "</text>\n<text id=\"details\" x=\"1%\" y=\"87\" aria-live=\"polite\">"
			    "Each box is a call, below its caller and as wide as its time.</text>\n</g>\n");
}

void cbox_export_svg(const cbox_merge *merge)
{
	drawing graph = {.merge = merge, .least_ns = find_least_width(merge)};
	uint32_t depth = 0;

	for (uint32_t node = 1; node < merge->tree.node_count; node++) {
		if (total_of(merge, node) >= graph.least_ns) {
			depth = CBOX_MAX(depth, merge->outline.depths[node]);
		}
	}

	cbox_text_printf(&graph.out,
			 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
			 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n<title>",
			 HEADER_HEIGHT + (depth + 1) * ROW_HEIGHT + FOOTER_HEIGHT);
	add_escaped(&graph.out, cbox_text_str(&merge->title));
	cbox_text_printf(&graph.out, "</title>\n<style><![CDATA[\n%s]]></style>\n", (const char *)cbox_flame_css);
	add_boxes(&graph);
	add_header(&graph);
	cbox_text_printf(&graph.out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", (const char *)cbox_flame_js);
	cbox_view_print(&graph.out);
	cbox_text_free(&graph.out);
}
