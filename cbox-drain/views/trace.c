#include "views/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "views/format.h"

/* A trace whose times overflow gives an empty table. */
static cbox_functions tabulate(cbox_merge *merge, const cbox_record *record)
{
	cbox_merge_start(merge, CBOX_CLOCK_WALL, UINT32_MAX);
	const bool is_added = cbox_merge_add(merge, record);

	cbox_merge_finish(merge);
	return is_added ? cbox_functions_of(merge) : (cbox_functions){NULL, 0};
}

static const char *clock_of(const cbox_record *record)
{
	return record->trace->flags & CBOX_TRACE_TSC ? "tsc" : "clock_gettime";
}

void cbox_view_function_name(cbox_text *out, const cbox_function *function)
{
	cbox_text_add(out, function->name);
	/* The name of a closure or an include has its file in it. */
	if (function->file.size > 0 &&
	    memmem(function->name.bytes, function->name.size, function->file.bytes, function->file.size) == NULL) {
		cbox_text_puts(out, " at ");
		cbox_text_add(out, function->file);
		cbox_text_printf(out, ":%u", function->line);
	}
	cbox_text_puts(out, "\n");
}

void cbox_view_rows_left(cbox_text *out, size_t count, size_t max_rows)
{
	if (count > max_rows) {
		cbox_text_printf(out, "  and %zu more: use --max N or --json\n", count - max_rows);
	}
}

static void add_fields(cbox_text *out, const cbox_record *record, const cbox_functions *table)
{
	uint64_t calls = 0;

	for (size_t i = 0; i < table->count; i++) {
		calls += table->items[i].calls;
	}
	cbox_format_field(out, "Calls");
	cbox_text_printf(out, "%" PRIu64 ", to %zu functions\n", calls, table->count);
	cbox_format_field(out, "Clock");
	cbox_text_printf(out, "%s; the times below are less %.1f ns of overhead for each call\n", clock_of(record),
			 (double)record->trace->overhead_ps / 1000);
	if (record->trace->flags & CBOX_TRACE_FOLDED) {
		cbox_format_field(out, "Folded");
		cbox_text_puts(out,
			       "it reached tracer.max_nodes, so inclusive figures leave out what is under <folded>\n");
	}
}

void cbox_view_trace(cbox_text *out, const cbox_record *record, size_t max_rows)
{
	cbox_merge merge;
	const cbox_functions table = tabulate(&merge, record);

	add_fields(out, record, &table);
	cbox_text_printf(out, "\nFunctions, by their own time\n  %10s  %9s  %9s  %10s  %10s  %s\n", "CALLS",
			 "INCLUSIVE", "EXCLUSIVE", "MEMORY", "PEAK", "FUNCTION");
	for (size_t i = 0; i < CBOX_MIN(table.count, max_rows); i++) {
		const cbox_function *row = &table.items[i];

		cbox_text_printf(
			out, "  %10" PRIu64 "  %9s  %9s  %10s  %10s  ", row->calls,
			cbox_format_duration(row->inclusive_ns).text, cbox_format_duration(row->exclusive_ns).text,
			cbox_format_bytes(row->memory_bytes).text, cbox_format_bytes((int64_t)row->peak_bytes).text);
		cbox_view_function_name(out, row);
	}
	cbox_view_rows_left(out, table.count, max_rows);
	free(table.items);
	cbox_merge_free(&merge);
}

void cbox_view_function_place(json_t *object, const cbox_function *function)
{
	cbox_json_set(object, "function", cbox_json_text(function->name));
	cbox_json_set(object, "file", function->file.size > 0 ? cbox_json_text(function->file) : json_null());
	cbox_json_set(object, "line", json_integer(function->line));
}

void cbox_view_function_costs(json_t *object, const cbox_function *function, bool is_traced)
{
	cbox_json_set(object, "inclusive_ns", cbox_json_count(function->inclusive_ns));
	cbox_json_set(object, "exclusive_ns", cbox_json_count(function->exclusive_ns));
	if (is_traced) {
		cbox_json_set(object, "calls", cbox_json_count(function->calls));
		cbox_json_set(object, "memory_bytes", json_integer(function->memory_bytes));
		cbox_json_set(object, "peak_bytes", cbox_json_count(function->peak_bytes));
	}
}

void cbox_view_trace_details(json_t *details, const cbox_record *record, size_t max_rows)
{
	cbox_merge merge;
	const cbox_functions table = tabulate(&merge, record);
	json_t *functions = json_array();

	for (size_t i = 0; i < CBOX_MIN(table.count, max_rows); i++) {
		json_t *row = json_object();

		cbox_view_function_place(row, &table.items[i]);
		cbox_view_function_costs(row, &table.items[i], true);
		json_array_append_new(functions, row);
	}
	cbox_json_set(details, "clock", json_string(clock_of(record)));
	cbox_json_set(details, "overhead_ns", json_real((double)record->trace->overhead_ps / 1000));
	cbox_json_set(details, "folded", json_boolean(record->trace->flags & CBOX_TRACE_FOLDED));
	cbox_json_set(details, "functions", functions);
	free(table.items);
	cbox_merge_free(&merge);
}
