#include "views/capture.h"

#include "core/message.h"
#include "views/format.h"
#include "views/trace.h"
#include "views/view.h"

#define GIST_URL_BYTES 120
#define CELL_BYTES 400

void cbox_view_capture_gist(cbox_text *out, cbox_text_adder add, const cbox_record *record)
{
	add(out, CBOX_TEXT_GET(record->capture->method));
	cbox_text_puts(out, " ");
	cbox_text_add_cut(out, add, CBOX_TEXT_GET(record->capture->url), GIST_URL_BYTES);
	cbox_text_printf(out, " gave %u in %s", record->capture->status,
			 cbox_format_duration(record->unit->duration_ns).text);
}

/* NULL, with a note, if there are none to be had. jansson's getters take NULL, and values of the wrong type. */
static json_t *read_details(const cbox_record *record)
{
	json_error_t error;
	json_t *details = json_loadb(record->details, record->details_size, JSON_ALLOW_NUL, &error);

	if (details == NULL) {
		cbox_note("this capture's headers, errors and tabs cannot be read: %s",
			  record->details_size > 0 ? error.text : "it has none");
	}
	return details;
}

/* A string as it is, and anything else as JSON. */
static void add_value(cbox_text *out, const json_t *value)
{
	cbox_text text = {0};

	if (json_is_string(value)) {
		cbox_text_add(&text, (cbox_str){json_string_value(value), json_string_length(value)});
	} else if (value != NULL) {
		cbox_json_dump(&text, value, 0);
	}
	cbox_text_add_cut(out, cbox_text_add_printable, cbox_text_str(&text), CELL_BYTES);
	cbox_text_free(&text);
}

static void add_key(cbox_text *out, const char *before, const char *key)
{
	cbox_text_puts(out, before);
	cbox_text_add_cut(out, cbox_text_add_printable, cbox_str_of(key), CELL_BYTES);
	cbox_text_puts(out, ": ");
}

static void add_row(cbox_text *out, json_t *row)
{
	const char *separator = "";
	const char *key;
	json_t *cell;

	if (json_object_size(row) == 0) {
		add_value(out, row);
	}
	json_object_foreach(row, key, cell)
	{
		add_key(out, separator, key);
		add_value(out, cell);
		separator = "; ";
	}
	cbox_text_puts(out, "\n");
}

static void add_tab(cbox_text *out, const json_t *tab, size_t max_rows)
{
	json_t *rows = json_object_get(tab, "rows");
	size_t count = json_array_size(rows);
	const char *key;
	json_t *row;

	cbox_text_puts(out, "\n");
	add_value(out, json_object_get(tab, "name"));
	cbox_text_puts(out, ", from the plugin ");
	add_value(out, json_object_get(tab, "plugin"));
	cbox_text_puts(out, "\n");
	for (size_t i = 0; i < CBOX_MIN(count, max_rows); i++) {
		cbox_text_puts(out, "  ");
		add_row(out, json_array_get(rows, i));
	}
	json_object_foreach(rows, key, row)
	{
		if (count++ < max_rows) {
			add_key(out, "  ", key);
			add_row(out, row);
		}
	}
	if (!json_is_array(rows) && !json_is_object(rows)) {
		cbox_text_puts(out, "  ");
		add_row(out, rows);
	}
	cbox_view_rows_left(out, count, max_rows);
}

static void add_error(cbox_text *out, const json_t *error)
{
	static const char *const parts[][2] = {{"  ", "level"}, {": ", "message"}, {" at ", "file"}, {":", "line"}};
	const json_t *plugin = json_object_get(error, "plugin");
	const json_int_t count = json_integer_value(json_object_get(error, "count"));

	if (!json_is_object(error)) {
		cbox_text_puts(out, "  ");
		add_value(out, error);
	}
	for (size_t i = 0; i < CBOX_COUNT(parts) && json_is_object(error); i++) {
		cbox_text_puts(out, parts[i][0]);
		add_value(out, json_object_get(error, parts[i][1]));
	}
	if (count > 1) {
		cbox_text_printf(out, ", %" JSON_INTEGER_FORMAT " times", count);
	}
	cbox_text_puts(out, plugin != NULL ? ", in the plugin " : "");
	add_value(out, plugin);
	cbox_text_puts(out, "\n");
}

static void add_fields(cbox_text *out, const cbox_capture *capture)
{
	cbox_format_field(out, "URL");
	cbox_text_add_printable(out, CBOX_TEXT_GET(capture->url));
	cbox_text_puts(out, "\n");
	cbox_format_field(out, "CPU");
	cbox_text_printf(out, "%s user, %s system\n", cbox_format_duration(capture->user_cpu_ns).text,
			 cbox_format_duration(capture->system_cpu_ns).text);
	cbox_format_field(out, "Peak memory");
	cbox_text_printf(out, "%s\n", cbox_format_bytes((int64_t)capture->peak_bytes).text);
	cbox_format_field(out, "Secrets");
	cbox_text_puts(out, capture->flags & CBOX_CAPTURE_MASKED ? "masked\n" : "not masked\n");
}

void cbox_view_capture(cbox_text *out, const cbox_record *record, size_t max_rows)
{
	json_t *details = read_details(record);
	const json_t *errors = json_object_get(details, "errors");
	const json_t *tabs = json_object_get(details, "tabs");

	add_fields(out, record->capture);
	cbox_view_trace(out, record, max_rows);
	cbox_view_operations(out, record);
	cbox_text_puts(out, json_array_size(errors) > 0 ? "\nErrors\n" : "");
	for (size_t i = 0; i < CBOX_MIN(json_array_size(errors), max_rows); i++) {
		add_error(out, json_array_get(errors, i));
	}
	cbox_view_rows_left(out, json_array_size(errors), max_rows);
	for (size_t i = 0; i < json_array_size(tabs); i++) {
		add_tab(out, json_array_get(tabs, i), max_rows);
	}
	json_decref(details);
}

void cbox_view_capture_summary(json_t *object, const cbox_record *record)
{
	const cbox_capture *capture = record->capture;

	cbox_json_set(object, "method", cbox_json_text(CBOX_TEXT_GET(capture->method)));
	cbox_json_set(object, "url", cbox_json_text(CBOX_TEXT_GET(capture->url)));
	cbox_json_set(object, "status", json_integer(capture->status));
	cbox_json_set(object, "error_count", json_integer(capture->error_count));
	cbox_json_set(object, "user_cpu_ns", cbox_json_count(capture->user_cpu_ns));
	cbox_json_set(object, "system_cpu_ns", cbox_json_count(capture->system_cpu_ns));
	cbox_json_set(object, "peak_bytes", cbox_json_count(capture->peak_bytes));
	cbox_json_set(object, "masked", json_boolean(capture->flags & CBOX_CAPTURE_MASKED));
}

void cbox_view_capture_details(json_t *object, const cbox_record *record)
{
	static const char *const keys[] = {"request", "response", "variables", "errors", "tabs"};
	json_t *details = read_details(record);

	for (size_t i = 0; i < CBOX_COUNT(keys); i++) {
		json_t *value = json_object_get(details, keys[i]);

		cbox_json_set(object, keys[i], value != NULL ? json_incref(value) : json_null());
	}
	cbox_json_set(object, "operations", cbox_view_operation_list(record));
	json_decref(details);
}
