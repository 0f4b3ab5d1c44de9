/* A flame graph in one SVG file. It is complete as a picture; flame.js adds zoom and search. */
#include "analysis/profile.h"
#include "exports/boxes.h"
#include "exports/formats.h"
#include "views/format.h"
#include "views/view.h"

#define MAX_BOXES 6000
#define HEADER_HEIGHT 96
#define FOOTER_HEIGHT 40

/* The build makes these from the files of the same names. */
extern const unsigned char cbox_flame_css[];
extern const unsigned char cbox_flame_js[];
extern const unsigned char cbox_standalone_js[];

typedef struct {
	const cbox_merge *merge;
	cbox_boxes boxes;
	cbox_text out;
} drawing;

static void add_facts(drawing *graph)
{
	const cbox_merge *merge = graph->merge;
	const size_t hidden = graph->boxes.left_out;
	const char *part = merge->clock == CBOX_CLOCK_CPU ? "CPU" : "waiting";
	cbox_text *out = &graph->out;

	cbox_text_printf(out, "<text id=\"facts\" x=\"1%%\" y=\"46\">%s of %s time",
			 cbox_format_duration(merge->total_ns).text, merge->clock == CBOX_CLOCK_WALL ? "wall" : part);
	cbox_boxes_add_parts(out, merge, cbox_outline_totals(&merge->outline, 0));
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
	cbox_text_add_cut(out, cbox_boxes_add_escaped, cbox_text_str(&graph->merge->title), CBOX_LABEL_BYTES);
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
	drawing graph = {.merge = merge, .boxes = cbox_boxes_draw(merge, 0, MAX_BOXES)};

	cbox_text_printf(&graph.out,
			 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
			 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n<title>",
			 HEADER_HEIGHT + graph.boxes.height + FOOTER_HEIGHT);
	cbox_boxes_add_escaped(&graph.out, cbox_text_str(&merge->title));
	cbox_text_printf(&graph.out, "</title>\n<style><![CDATA[\n%s]]></style>\n", (const char *)cbox_flame_css);
	cbox_text_printf(&graph.out, "<svg id=\"graph\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", HEADER_HEIGHT);
	cbox_text_add(&graph.out, cbox_text_str(&graph.boxes.svg));
	cbox_text_puts(&graph.out, "</svg>\n");
	add_header(&graph);
	cbox_text_printf(&graph.out, "<script><![CDATA[\n%s%s]]></script>\n</svg>\n", (const char *)cbox_flame_js,
			 (const char *)cbox_standalone_js);
	cbox_view_print(&graph.out);
	cbox_text_free(&graph.out);
	cbox_text_free(&graph.boxes.svg);
}
