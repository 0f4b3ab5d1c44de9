/* A record's call tree, in three forms. They are large, so rows are arrays and numbers bypass jansson. */
#include <stdlib.h>

#include "analysis/functions.h"
#include "core/json.h"
#include "core/message.h"
#include "exports/boxes.h"
#include "exports/choice.h"
#include "inspector/api.h"

/* A browser takes long over more. Zooming asks for those that were left out. */
#define MAX_BOXES 1000

/* NULL after cbox_fail(). */
static const cbox_merge *merge_of(cbox_inspector *inspector, const char *id)
{
	cbox_merge *merge = &inspector->merge;
	cbox_record record;

	if (cbox_inspector_load(inspector, id, &record) == NULL) {
		return NULL;
	}
	if (merge->count == 0 || memcmp(inspector->merged_id, record.id, sizeof(record.id)) != 0) {
		cbox_merge_free(merge);
		cbox_merge_start(merge, CBOX_CLOCK_WALL, UINT32_MAX);
		if (!cbox_choose_named(merge, &record, id)) {
			return NULL;
		}
		cbox_merge_finish(merge);
		memcpy(inspector->merged_id, record.id, sizeof(record.id));
	}
	return merge;
}

static void add_number(cbox_text *out, const char *before, int64_t number)
{
	cbox_text_puts(out, before);
	cbox_text_puts(out, number < 0 ? "-" : "");
	cbox_text_add_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

/* Opens a row with a name, a file and a line. */
static void start_row(cbox_text *out, size_t index, cbox_str name, cbox_str file, uint32_t line)
{
	json_t *place = json_pack("[ooI]", cbox_json_text(name), cbox_json_text(file), (json_int_t)line);

	cbox_text_puts(out, index > 0 ? ",[" : "[");
	cbox_json_dump(out, place, JSON_EMBED);
	json_decref(place);
}

void cbox_api_functions(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	const cbox_merge *merge = merge_of(inspector, arguments->ids[0]);

	if (merge == NULL) {
		return;
	}

	const cbox_functions table = cbox_functions_of(merge);
	add_number(out, "{\"total_ns\":", (int64_t)merge->total_ns);
	cbox_text_puts(out, ",\"functions\":[");
	for (size_t i = 0; i < table.count; i++) {
		const cbox_function *row = &table.items[i];

		start_row(out, i, row->name, row->file, row->line);
		add_number(out, ",", (int64_t)row->inclusive_ns);
		add_number(out, ",", (int64_t)row->exclusive_ns);
		add_number(out, ",", (int64_t)row->calls);
		add_number(out, ",", row->memory_bytes);
		cbox_text_puts(out, "]");
	}
	cbox_text_puts(out, "]}");
	free(table.items);
}

void cbox_api_calls(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	const cbox_merge *merge = merge_of(inspector, arguments->ids[0]);

	if (merge == NULL) {
		return;
	}

	const cbox_tree *tree = &merge->tree;
	cbox_text_puts(out, "{\"frames\":[");
	for (uint32_t i = 0; i < tree->frame_count; i++) {
		start_row(out, i, cbox_frame_name(tree, i), cbox_frame_file(tree, i), tree->frames[i].line);
		cbox_text_puts(out, "]");
	}
	cbox_text_puts(out, "],\"nodes\":[");
	for (uint32_t node = 0; node < tree->node_count; node++) {
		const uint64_t *own = cbox_merged_costs(merge, node);
		const uint64_t *totals = cbox_outline_totals(&merge->outline, node);

		add_number(out, node > 0 ? "," : "", tree->nodes[node].parent);
		add_number(out, ",", tree->nodes[node].frame);
		add_number(out, ",", (int64_t)cbox_merged_ns(totals));
		add_number(out, ",", (int64_t)cbox_merged_ns(own));
		add_number(out, ",", merge->is_traced ? (int64_t)own[cbox_merge_calls_column(merge)] : 0);
		add_number(out, ",", merge->is_traced ? cbox_merged_memory(totals) : 0);
	}
	cbox_text_puts(out, "]}");
}

void cbox_api_flame(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	const cbox_merge *merge = merge_of(inspector, arguments->ids[0]);

	if (merge == NULL) {
		return;
	}
	if (arguments->number >= merge->tree.node_count) {
		cbox_fail("record %s has no such call", arguments->ids[0]);
		return;
	}

	cbox_boxes boxes = cbox_boxes_draw(merge, (uint32_t)arguments->number, MAX_BOXES);
	cbox_text_printf(out,
			 "<svg xmlns=\"http://www.w3.org/2000/svg\" id=\"graph\" height=\"%u\" data-left-out=\"%zu\">",
			 boxes.height, boxes.left_out);
	cbox_text_add(out, cbox_text_str(&boxes.svg));
	cbox_text_puts(out, "</svg>");
	cbox_text_free(&boxes.svg);
}
