/*
 * OTLP's fixed wrapping is written as it stands, and jansson encodes what goes
 * into it. That way the line's size is known after each record, and no
 * attribute costs two more objects. Protobuf defaults are left out.
 */
#include "otlp/batch.h"

#include "otlp/event.h"

#define END_OF_RESOURCE "]}]}"
#define END_OF_LINE END_OF_RESOURCE "]}\n"

/* OTLP has 64-bit integers as strings. */
static void add_quoted_number(cbox_text *line, bool is_negative, uint64_t magnitude)
{
	cbox_text_puts(line, is_negative ? "\"-" : "\"");
	cbox_text_add_number(line, magnitude, 10);
	cbox_text_puts(line, "\"");
}

static void add_value(cbox_text *line, const json_t *value)
{
	if (json_is_integer(value)) {
		const json_int_t number = json_integer_value(value);

		cbox_text_puts(line, "\"intValue\":");
		add_quoted_number(line, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number);
		return;
	}
	cbox_text_puts(line, json_is_string(value) ? "\"stringValue\":"
			     : json_is_real(value) ? "\"doubleValue\":"
						   : "\"boolValue\":");
	cbox_json_dump(line, value, 0);
}

/* Takes `attributes`, which is never empty. */
static void add_attributes(cbox_text *line, json_t *attributes)
{
	const char *opening = "\"attributes\":[{\"key\":";
	const char *key;
	json_t *value;

	json_object_foreach(attributes, key, value)
	{
		json_t *name = json_string_nocheck(key);

		cbox_text_puts(line, opening);
		cbox_json_dump(line, name, 0);
		cbox_text_puts(line, ",\"value\":{");
		add_value(line, value);
		json_decref(name);
		opening = "}},{\"key\":";
	}
	cbox_text_puts(line, "}}]");
	json_decref(attributes);
}

static void add_id(cbox_text *line, const char *key, const uint8_t *id, size_t size)
{
	char hex[2 * CBOX_ID_SIZE + 1];

	if (cbox_id_is_set(id, size)) {
		cbox_hex_encode(hex, id, size);
		cbox_text_printf(line, "\"%s\":\"%s\",", key, hex);
	}
}

static void add_time(cbox_text *line, const char *key, uint64_t time_ns)
{
	if (time_ns > 0) {
		cbox_text_puts(line, key);
		add_quoted_number(line, false, time_ns);
		cbox_text_puts(line, ",");
	}
}

static void add_log_record(cbox_text *line, const cbox_record *record, bool with_stacks)
{
	const cbox_event_type *type = cbox_event_type_of(record);
	const cbox_unit *unit = record->unit;

	cbox_text_puts(line, "{");
	add_time(line, "\"timeUnixNano\":", record->time_ns);
	add_time(line, "\"observedTimeUnixNano\":", (uint64_t)cbox_clock_ns(CLOCK_REALTIME));
	cbox_text_printf(line,
			 "\"severityNumber\":%d,\"severityText\":\"%s\",\"eventName\":\"%s\","
			 "\"body\":{\"stringValue\":\"%s\"},",
			 type->severity, type->severity_text, type->name, type->name);
	add_id(line, "traceId", unit->trace_id, sizeof(unit->trace_id));
	add_id(line, "spanId", unit->span_id, sizeof(unit->span_id));
	if (unit->trace_flags != 0 && cbox_id_is_set(unit->trace_id, sizeof(unit->trace_id))) {
		cbox_text_printf(line, "\"flags\":%u,", unit->trace_flags);
	}
	add_attributes(line, cbox_event_attributes(record, with_stacks ? CBOX_EVENT_STACKS : 0));
	cbox_text_puts(line, "}");
}

static void open_resource(cbox_text *line, const cbox_stamp *stamp)
{
	cbox_text_puts(line, "{\"resource\":{");
	add_attributes(line, cbox_event_resource(stamp));
	cbox_text_puts(line, "},\"scopeLogs\":[{\"scope\":{\"name\":\"cbox-drain\",\"version\":\"" CBOX_VERSION
			     "\"},\"logRecords\":[");
}

void cbox_batch_reset(cbox_batch *batch)
{
	batch->line.size = 0;
	batch->count = 0;
}

bool cbox_batch_add(cbox_batch *batch, const cbox_record *record, bool with_stacks)
{
	cbox_text *line = &batch->line;
	const size_t fitted = line->size;

	if (batch->count > 0 && cbox_event_same_resource(&batch->stamp, record->stamp)) {
		cbox_text_puts(line, ",");
	} else {
		cbox_text_puts(line, batch->count > 0 ? END_OF_RESOURCE "," : "{\"resourceLogs\":[");
		open_resource(line, record->stamp);
	}
	add_log_record(line, record, with_stacks);

	/* Even with every byte escaped, one record's attributes take well under half a line. */
	if (batch->count > 0 && line->size + strlen(END_OF_LINE) > CBOX_LINE_BYTES) {
		line->size = fitted;
		return false;
	}
	batch->stamp = *record->stamp;
	batch->count++;
	return true;
}

cbox_str cbox_batch_finish(cbox_batch *batch)
{
	cbox_text_puts(&batch->line, END_OF_LINE);
	return cbox_text_str(&batch->line);
}

void cbox_batch_free(cbox_batch *batch)
{
	cbox_text_free(&batch->line);
}
