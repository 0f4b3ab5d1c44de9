/* What --json prints. */
#include "otlp/event.h"
#include "views/capture.h"
#include "views/format.h"
#include "views/trace.h"
#include "views/view.h"

static json_t *text_or_null(cbox_str bytes)
{
	return bytes.size > 0 ? cbox_json_text(bytes) : json_null();
}

static json_t *id_or_null(const uint8_t *id, size_t size)
{
	return cbox_id_is_set(id, size) ? cbox_json_hex(id, size) : json_null();
}

static json_t *gist_of(const cbox_record *record)
{
	cbox_text gist = {0};

	cbox_view_gist(&gist, cbox_text_add_utf8, record);
	json_t *value = cbox_json_text(cbox_text_str(&gist));
	cbox_text_free(&gist);
	return value;
}

json_t *cbox_view_summary(const cbox_record *record, const char *state)
{
	const cbox_unit *unit = record->unit;
	json_t *summary = json_object();

	cbox_json_set(summary, "id", cbox_json_hex(record->id, sizeof(record->id)));
	cbox_json_set(summary, "kind", json_string(cbox_kind_name(record->kind)));
	cbox_json_set(summary, "state", json_string(state));
	cbox_json_set(summary, "event",
		      cbox_kind_is_delivered(record->kind) ? json_string(cbox_event_type_of(record)->name)
							   : json_null());
	cbox_json_set(summary, "time", json_string(cbox_format_time(record->time_ns, CBOX_TIME_ISO).text));
	cbox_json_set(summary, "time_ns", cbox_json_count(record->time_ns));
	cbox_json_set(summary, "service", text_or_null(CBOX_TEXT_GET(record->stamp->service)));
	cbox_json_set(summary, "pid", json_integer(record->stamp->pid));
	cbox_json_set(summary, "unit", json_string(cbox_unit_type_name(unit->type)));
	cbox_json_set(summary, "name", text_or_null(cbox_record_unit_name(record)));
	cbox_json_set(summary, "duration_ms", cbox_json_ms(unit->duration_ns));
	cbox_json_set(summary, "trace_id", id_or_null(unit->trace_id, sizeof(unit->trace_id)));
	cbox_json_set(summary, "span_id", id_or_null(unit->span_id, sizeof(unit->span_id)));
	cbox_json_set(summary, "summary", gist_of(record));
	if (record->kind == CBOX_KIND_CAPTURE) {
		cbox_view_capture_summary(summary, record);
	}
	return summary;
}

json_t *cbox_view_details(const cbox_record *record, const char *state, size_t max_rows)
{
	json_t *details = cbox_view_summary(record, state);

	cbox_json_set(details, "resource", cbox_event_resource(record->stamp));
	if (record->kind == CBOX_KIND_CAPTURE) {
		cbox_view_capture_details(details, record);
	}
	if (cbox_kind_is_traced(record->kind)) {
		cbox_view_trace_details(details, record, max_rows);
	} else {
		cbox_json_set(details, "attributes",
			      cbox_event_attributes(record, CBOX_EVENT_NESTED | CBOX_EVENT_STACKS));
	}
	return details;
}

json_t *cbox_view_group_summary(const cbox_group *group, const cbox_record *newest)
{
	json_t *summary = json_object();

	cbox_json_set(summary, "fingerprint", json_string(group->fingerprint.hex));
	cbox_json_set(summary, "kind", json_string(cbox_kind_name(newest->kind)));
	cbox_json_set(summary, "count", cbox_json_count(group->count));
	cbox_json_set(summary, "first_seen", json_string(cbox_format_time(group->first_ns, CBOX_TIME_ISO).text));
	cbox_json_set(summary, "last_seen", json_string(cbox_format_time(group->last_ns, CBOX_TIME_ISO).text));
	cbox_json_set(summary, "newest_id", cbox_json_hex(newest->id, sizeof(newest->id)));
	cbox_json_set(summary, "summary", gist_of(newest));
	return summary;
}

void cbox_view_json(cbox_text *out, json_t *value, size_t flags)
{
	cbox_text json = {0};

	cbox_json_dump(&json, value, JSON_ENSURE_ASCII | flags);
	/* DEL is the one control character that jansson leaves as it is. */
	cbox_text_add_replacing(out, cbox_text_str(&json), '\x7f', "\\u007F");
	cbox_text_free(&json);
	json_decref(value);
}
