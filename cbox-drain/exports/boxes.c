#include "exports/boxes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/profile.h"
#include "views/format.h"

void cbox_boxes_add_escaped(cbox_text *out, cbox_str text)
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

static size_t count_from(const uint64_t *widths, uint32_t count, uint64_t least_ns)
{
	size_t found = 0;

	for (uint32_t node = 1; node < count; node++) {
		found += widths[node] >= least_ns;
	}
	return found;
}

/* No node is wider than its parent, so what a least width leaves is still a tree. */
static void choose_widest(const cbox_merge *merge, uint32_t top, size_t most, bool *is_drawn)
{
	const uint32_t count = merge->tree.node_count;
	uint64_t *widths = cbox_allocate(count, sizeof(*widths)); /* 0 outside `top`. */
	uint64_t low = 1;
	uint64_t high = total_of(merge, top) + 1;

	for (uint32_t node = top; node < count; node++) {
		widths[node] = node == top || widths[merge->tree.nodes[node].parent] > 0 ? total_of(merge, node) : 0;
	}
	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (count_from(widths, count, middle) > most) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	for (uint32_t node = top; node < count; node++) {
		is_drawn[node] |= widths[node] >= low;
	}
	for (uint32_t node = top; node != 0; node = merge->tree.nodes[node].parent) {
		is_drawn[node] = true;
	}
	free(widths);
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

/* A trace's closures and includes have their file's path in their names, and its folders say as little. */
static void add_label(cbox_text *out, cbox_str name, cbox_str file)
{
	const char *path = file.size > 0 ? memmem(name.bytes, name.size, file.bytes, file.size) : NULL;
	const size_t folders = file.size - cbox_str_basename(file).size;

	if (path != NULL && folders > 0) {
		const size_t head = (size_t)(path - name.bytes);

		cbox_boxes_add_escaped(out, without_namespace((cbox_str){name.bytes, head}));
		cbox_text_puts(out, "…/");
		name = (cbox_str){path + folders, name.size - head - folders};
	}
	cbox_text_add_cut(out, cbox_boxes_add_escaped, without_namespace(name), CBOX_LABEL_BYTES);
}

static const char *origin_of(cbox_str name, cbox_str file)
{
	if (file.size == 0) {
		return cbox_str_starts_with(name, CBOX_LITERAL("<")) ? "marker" : "internal";
	}
	return cbox_is_application_code(file) ? "own" : "vendor";
}

void cbox_boxes_add_parts(cbox_text *out, const cbox_merge *merge, const uint64_t *totals)
{
	if (cbox_merge_has_parts(merge)) {
		cbox_text_printf(out, ": %s CPU, %s waiting", cbox_format_duration(totals[CBOX_MERGED_CPU]).text,
				 cbox_format_duration(totals[CBOX_MERGED_WAIT]).text);
	}
}

/* Three lines, as flame.js expects: the name, the times, and the file if there is one. */
static void add_tooltip(cbox_text *out, const cbox_merge *merge, uint32_t node, cbox_str name, cbox_str file)
{
	cbox_text_puts(out, "<title>");
	cbox_boxes_add_escaped(out, name);
	cbox_text_printf(out, "\n%s (%.1f%%)", cbox_format_duration(total_of(merge, node)).text,
			 cbox_format_percent(total_of(merge, node), merge->total_ns));
	cbox_boxes_add_parts(out, merge, cbox_outline_totals(&merge->outline, node));
	cbox_text_printf(out, "; %s its own",
			 cbox_format_duration(cbox_merged_ns(cbox_merged_costs(merge, node))).text);
	if (merge->is_traced && node != 0) {
		cbox_text_printf(out, "; calls: %" PRIu64,
				 cbox_merged_costs(merge, node)[cbox_merge_calls_column(merge)]);
	}
	if (file.size > 0) {
		cbox_text_puts(out, "\n");
		cbox_boxes_add_escaped(out, file);
		cbox_text_printf(out, ":%u", merge->tree.frames[merge->tree.nodes[node].frame].line);
	}
	cbox_text_puts(out, "</title>");
}

/* A nested <svg> clips its label, and percentages fit any window: neither needs a script. */
static void add_box(cbox_text *out, const cbox_merge *merge, uint32_t node, uint64_t start_ns)
{
	const uint32_t frame = merge->tree.nodes[node].frame;
	const cbox_str name = node != 0 ? cbox_frame_name(&merge->tree, frame) : CBOX_LITERAL("<all>");
	const cbox_str file = node != 0 ? cbox_frame_file(&merge->tree, frame) : CBOX_LITERAL("");
	const uint64_t total_ns = total_of(merge, node);
	const uint64_t wait_ns = cbox_outline_totals(&merge->outline, node)[CBOX_MERGED_WAIT];

	cbox_text_printf(out,
			 "<svg class=\"%s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\" data-start=\"%" PRIu64
			 "\" data-ns=\"%" PRIu64 "\" data-node=\"%u\">",
			 origin_of(name, file), cbox_format_percent(start_ns, merge->total_ns),
			 merge->outline.depths[node] * CBOX_BOX_HEIGHT, cbox_format_percent(total_ns, merge->total_ns),
			 CBOX_BOX_HEIGHT, start_ns, total_ns, node);
	add_tooltip(out, merge, node, name, file);
	cbox_text_puts(out, "<rect width=\"100%\" height=\"100%\"/>");
	if (wait_ns > 0) {
		const double share = cbox_format_percent(wait_ns, total_ns);

		cbox_text_printf(out, "<rect class=\"wait\" x=\"%.2f%%\" y=\".5\" width=\"%.2f%%\" height=\"%d\"/>",
				 100 - share, share, CBOX_BOX_HEIGHT - 1);
	}
	cbox_text_puts(out, "<text x=\"5\" y=\"14\">");
	add_label(out, name, file);
	cbox_text_puts(out, "</text></svg>\n");
}

cbox_boxes cbox_boxes_draw(const cbox_merge *merge, uint32_t zoomed, size_t most)
{
	bool *is_drawn = cbox_allocate(merge->tree.node_count, sizeof(*is_drawn));
	uint64_t *next_ns = cbox_allocate((size_t)merge->tree.node_count + 1, sizeof(*next_ns)); /* By depth. */
	cbox_boxes boxes = {0};

	choose_widest(merge, 0, most, is_drawn);
	if (zoomed != 0) {
		choose_widest(merge, zoomed, most, is_drawn);
	}
	for (uint32_t i = 0; i < merge->tree.node_count; i++) {
		const uint32_t node = merge->outline.order[i];
		const uint32_t depth = merge->outline.depths[node];

		if (node == 0 || is_drawn[node]) {
			add_box(&boxes.svg, merge, node, next_ns[depth]);
			next_ns[depth + 1] = next_ns[depth];
			next_ns[depth] += total_of(merge, node);
			boxes.height = CBOX_MAX(boxes.height, (depth + 1) * CBOX_BOX_HEIGHT);
		} else {
			boxes.left_out += total_of(merge, node) > 0;
		}
	}
	free(next_ns);
	free(is_drawn);
	return boxes;
}
