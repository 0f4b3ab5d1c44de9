/*
 * OTLP's fixed wrapping is written as it stands, and jansson encodes what goes
 * into it. That way the line's size is known after each record, and no
 * attribute costs two more objects. Protobuf defaults are left out.
 */
#include "otlp/batch.h"

#include "otlp/encoding.h"
#include "otlp/event.h"

/* Loki takes times from an hour behind a stream's newest to ten minutes ahead. These leave a margin. */
#define LATE_NS (CBOX_SECOND * 50 * 60)
#define EARLY_NS (CBOX_SECOND * 5 * 60)

#define END_OF_RESOURCE "]}]}"
#define END_OF_LINE END_OF_RESOURCE "]}\n"

static void add_id(cbox_text *line, const char *key, const uint8_t *id, size_t size)
{
	char hex[2 * CBOX_ID_SIZE + 1];

	if (cbox_id_is_set(id, size)) {
		cbox_hex_encode(hex, id, size);
		cbox_text_printf(line, "\"%s\":\"%s\",", key, hex);
	}
}

bool cbox_time_is_late(uint64_t time_ns)
{
	const uint64_t now_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME);

	return time_ns < now_ns - LATE_NS || time_ns > now_ns + EARLY_NS;
}

static void add_log_record(cbox_batch *batch, const cbox_record *record)
{
	const uint64_t now_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME);
	const bool is_moved = batch->moves_late_times && cbox_time_is_late(record->time_ns);
	const cbox_event_type *type = cbox_event_type_of(record);
	const cbox_unit *unit = record->unit;
	json_t *attributes = cbox_event_attributes(record, batch->with_stacks ? CBOX_EVENT_STACKS : 0);
	cbox_text *line = &batch->line;

	if (is_moved) {
		cbox_json_set(attributes, "cbox.original_time_ns", cbox_json_count(record->time_ns));
	}
	cbox_text_puts(line, "{");
	cbox_otlp_add_time(line, "\"timeUnixNano\":", is_moved ? now_ns : record->time_ns);
	cbox_otlp_add_time(line, "\"observedTimeUnixNano\":", now_ns);
	cbox_text_printf(line,
			 "\"severityNumber\":%d,\"severityText\":\"%s\",\"eventName\":\"%s\","
			 "\"body\":{\"stringValue\":\"%s\"},",
			 type->severity, type->severity_text, type->name, type->name);
	add_id(line, "traceId", unit->trace_id, sizeof(unit->trace_id));
	add_id(line, "spanId", unit->span_id, sizeof(unit->span_id));
	if (unit->trace_flags != 0 && cbox_id_is_set(unit->trace_id, sizeof(unit->trace_id))) {
		cbox_text_printf(line, "\"flags\":%u,", unit->trace_flags);
	}
	cbox_otlp_add_attributes(line, attributes);
	cbox_text_puts(line, "}");
}

void cbox_batch_reset(cbox_batch *batch)
{
	batch->line.size = 0;
	batch->count = 0;
}

bool cbox_batch_add(cbox_batch *batch, const cbox_record *record)
{
	cbox_text *line = &batch->line;
	const size_t fitted = line->size;

	if (batch->count > 0 && cbox_event_same_resource(&batch->stamp, record->stamp)) {
		cbox_text_puts(line, ",");
	} else {
		cbox_text_puts(line, batch->count > 0 ? END_OF_RESOURCE "," : "{\"resourceLogs\":[");
		cbox_otlp_open_resource(line, record->stamp);
		cbox_text_puts(line, "\"scopeLogs\":[{" CBOX_OTLP_SCOPE ",\"logRecords\":[");
	}
	add_log_record(batch, record);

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
