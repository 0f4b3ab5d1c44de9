#include "views/diff.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/message.h"
#include "core/release.h"
#include "exports/choice.h"
#include "views/format.h"
#include "views/trace.h"
#include "views/view.h"

enum { BEFORE, AFTER, SIDES };

/* A side that lacks the function has all zeros. */
typedef struct {
	cbox_function sides[SIDES];
} change;

typedef struct {
	cbox_merge merges[SIDES];
	change *changes;
	size_t count;
} comparison;

static int64_t difference(uint64_t before, uint64_t after)
{
	return (int64_t)(after - before);
}

#define DIFFERENCE(item, field) difference((uint64_t)(item)->sides[BEFORE].field, (uint64_t)(item)->sides[AFTER].field)

static const cbox_function *newest_side(const change *item)
{
	return &item->sides[item->sides[AFTER].name.bytes != NULL ? AFTER : BEFORE];
}

static int compare(const void *a, const void *b)
{
	const int64_t left = llabs(DIFFERENCE((const change *)a, exclusive_ns));
	const int64_t right = llabs(DIFFERENCE((const change *)b, exclusive_ns));

	return (left < right) - (left > right);
}

/* A function is the same one on another line, and in another release folder. */
static uint32_t key_of(cbox_builder *keys, const cbox_function *function, cbox_text *scratch)
{
	scratch->size = 0;
	cbox_release_add_path_without(scratch, function->name);

	const size_t name_size = scratch->size;
	cbox_release_add_path_without(scratch, function->file);

	const cbox_str both = cbox_text_str(scratch);
	const uint32_t key = cbox_builder_frame(keys, (cbox_str){both.bytes, name_size},
						(cbox_str){both.bytes + name_size, both.size - name_size}, 0);
	cbox_need(key != CBOX_TREE_FULL ? keys : NULL);
	return key;
}

static void add_up(cbox_function *sum, const cbox_function *more)
{
	if (sum->name.bytes == NULL) {
		*sum = *more;
		return;
	}
	sum->calls += more->calls;
	sum->inclusive_ns += more->inclusive_ns;
	sum->exclusive_ns += more->exclusive_ns;
	sum->memory_bytes = (int64_t)((uint64_t)sum->memory_bytes + (uint64_t)more->memory_bytes);
	sum->peak_bytes += more->peak_bytes;
}

static void match_functions(comparison *both)
{
	const uint32_t most = both->merges[BEFORE].tree.frame_count + both->merges[AFTER].tree.frame_count;
	/* The spare frames bring room for long names. */
	cbox_builder *keys = cbox_need(cbox_builder_create(most + UINT16_MAX, 1, 0));
	cbox_text scratch = {0};

	both->changes = cbox_allocate(most, sizeof(*both->changes));
	for (size_t side = 0; side < SIDES; side++) {
		const cbox_functions table = cbox_functions_of(&both->merges[side]);

		for (size_t i = 0; i < table.count; i++) {
			add_up(&both->changes[key_of(keys, &table.items[i], &scratch)].sides[side], &table.items[i]);
		}
		free(table.items);
	}

	for (uint32_t i = 0; i < most; i++) {
		const change *item = &both->changes[i];

		if (DIFFERENCE(item, exclusive_ns) != 0 || DIFFERENCE(item, inclusive_ns) != 0 ||
		    DIFFERENCE(item, calls) != 0 || DIFFERENCE(item, memory_bytes) != 0) {
			both->changes[both->count++] = *item;
		}
	}
	qsort(both->changes, both->count, sizeof(*both->changes), compare);
	cbox_text_free(&scratch);
	cbox_builder_destroy(keys);
}

static void add_time_change(cbox_text *out, int width, int64_t ns)
{
	const cbox_phrase amount = cbox_format_duration((uint64_t)llabs(ns));

	cbox_text_printf(out, "%*s%s", CBOX_MAX(width - (int)strlen(amount.text), 0),
			 ns > 0	  ? "+"
			 : ns < 0 ? "-"
				  : "",
			 amount.text);
}

static void add_row(cbox_text *out, const change *item, bool is_traced)
{
	add_time_change(out, 12, DIFFERENCE(item, exclusive_ns));
	add_time_change(out, 12, DIFFERENCE(item, inclusive_ns));
	if (is_traced) {
		cbox_text_printf(out, "  %10s  %10" PRIu64 " -> %-10" PRIu64,
				 cbox_format_bytes(DIFFERENCE(item, memory_bytes)).text, item->sides[BEFORE].calls,
				 item->sides[AFTER].calls);
	}
	cbox_text_puts(out, "  ");
	if (item->sides[BEFORE].name.bytes == NULL || item->sides[AFTER].name.bytes == NULL) {
		cbox_text_puts(out, item->sides[BEFORE].name.bytes == NULL ? "(new) " : "(gone) ");
	}
	cbox_view_function_name(out, newest_side(item));
}

static void add_text(cbox_text *out, const comparison *both, size_t max_rows)
{
	const uint64_t before_ns = both->merges[BEFORE].total_ns;
	const uint64_t after_ns = both->merges[AFTER].total_ns;
	const bool is_traced = both->merges[AFTER].is_traced;

	cbox_text_printf(out, "From %s to %s: ", cbox_format_duration(before_ns).text,
			 cbox_format_duration(after_ns).text);
	add_time_change(out, 0, difference(before_ns, after_ns));
	if (before_ns > 0) {
		cbox_text_printf(out, " (%+.1f%%)", 100 * ((double)after_ns / (double)before_ns - 1));
	}
	if (both->count == 0) {
		cbox_text_puts(out, "\nNo function has changed.\n");
		return;
	}

	cbox_text_printf(out, "\n\nChanges, by the function's own time\n%12s%12s", "EXCLUSIVE", "INCLUSIVE");
	if (is_traced) {
		cbox_text_printf(out, "  %10s  %10s%14s", "MEMORY", "CALLS", "");
	}
	cbox_text_puts(out, "  FUNCTION\n");
	for (size_t i = 0; i < CBOX_MIN(both->count, max_rows); i++) {
		add_row(out, &both->changes[i], is_traced);
	}
	cbox_view_rows_left(out, both->count, max_rows);
}

static json_t *side_json(const cbox_function *side, bool is_traced)
{
	if (side->name.bytes == NULL) {
		return json_null();
	}

	json_t *costs = json_object();
	cbox_view_function_costs(costs, side, is_traced);
	return costs;
}

static void add_json(cbox_text *out, const comparison *both, size_t max_rows)
{
	json_t *result = json_object();
	json_t *functions = json_array();

	for (size_t i = 0; i < CBOX_MIN(both->count, max_rows); i++) {
		const change *item = &both->changes[i];
		json_t *row = json_object();

		cbox_view_function_place(row, newest_side(item));
		cbox_json_set(row, "before", side_json(&item->sides[BEFORE], both->merges[BEFORE].is_traced));
		cbox_json_set(row, "after", side_json(&item->sides[AFTER], both->merges[AFTER].is_traced));
		json_array_append_new(functions, row);
	}
	cbox_json_set(result, "before_ns", cbox_json_count(both->merges[BEFORE].total_ns));
	cbox_json_set(result, "after_ns", cbox_json_count(both->merges[AFTER].total_ns));
	cbox_json_set(result, "functions", functions);
	cbox_view_json(out, result, JSON_INDENT(2));
	cbox_text_puts(out, "\n");
}

void cbox_view_diff(cbox_text *out, cbox_catalog *catalog, const cbox_options *options)
{
	const cbox_clock clock = cbox_choose_clock(options);
	comparison both = {0};
	bool is_loaded = true;

	for (size_t side = 0; side < SIDES; side++) {
		cbox_record record;

		cbox_merge_start(&both.merges[side], clock, UINT32_MAX);
		is_loaded &= cbox_catalog_load_named(catalog, options->ids[side], &options->filter, &record) != NULL &&
			     cbox_choose_named(&both.merges[side], &record, options->ids[side]);
		cbox_merge_finish(&both.merges[side]);
	}

	if (is_loaded && both.merges[BEFORE].is_traced != both.merges[AFTER].is_traced) {
		cbox_fail("a trace and a profile cannot be compared: name two of one kind");
	} else if (is_loaded) {
		match_functions(&both);
		(options->given & CBOX_WITH(JSON) ? add_json : add_text)(out, &both, cbox_view_max_rows(options));
	}

	free(both.changes);
	cbox_merge_free(&both.merges[BEFORE]);
	cbox_merge_free(&both.merges[AFTER]);
}
