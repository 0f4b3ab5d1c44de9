/* The attributes of crash.recorded and process.killed. */
#include "analysis/fingerprint.h"
#include "analysis/stack.h"
#include "otlp/event.h"

#define NATIVE_STACK_BYTES 12000

static void add_fault(cbox_attributes *attributes, const cbox_fault *fault)
{
	uint64_t offset;

	cbox_attributes_set(attributes, "crash.signal", json_integer(fault->signal));
	cbox_attributes_set(attributes, "crash.signal_name", json_string(cbox_signal_name(fault->signal)));
	cbox_attributes_set(attributes, "crash.si_code", json_integer(fault->code));
	if (fault->code > 0) {
		cbox_attributes_set(attributes, "crash.fault_address", cbox_json_address(fault->address));
	}
	cbox_attributes_set(attributes, "crash.program_counter", cbox_json_address(fault->program_counter));
	if (cbox_fault_extension_offset(fault, &offset)) {
		cbox_attributes_set(attributes, "crash.module_offset", cbox_json_address(offset));
	}
	if (fault->flags & CBOX_FAULT_STACK_OVERFLOW) {
		cbox_attributes_set(attributes, "crash.stack_overflow", json_true());
	}
}

static void add_state(cbox_attributes *attributes, const cbox_record *record)
{
	const cbox_death *death = record->death;

	cbox_attributes_set(attributes, "crash.pid", json_integer(record->stamp->pid));
	cbox_attributes_set(attributes, "crash.unit", json_string(cbox_unit_type_name(record->unit->type)));
	cbox_attributes_set(attributes, "crash.unit_duration_ms", cbox_json_ms(record->unit->duration_ns));
	if (death->operation.size > 0) {
		cbox_attributes_set_text(attributes, "crash.operation", CBOX_TEXT_GET(death->operation));
		cbox_attributes_set(attributes, "crash.operation_elapsed_ms",
				    cbox_json_ms(death->operation_elapsed_ns));
	}
	if (death->peak_rss_bytes > 0) {
		cbox_attributes_set(attributes, "crash.peak_rss_bytes", cbox_json_count(death->peak_rss_bytes));
	}
	if (record->kind == CBOX_KIND_KILLED && record->tree.frame_count > 0) {
		cbox_attributes_set(attributes, "crash.stack_age_ms", cbox_json_ms(death->stack_age_ns));
	}
	cbox_attributes_set(attributes, "crash.fingerprint", json_string(cbox_fingerprint_of(record).hex));
}

/* At worst, with every byte of every label escaped, these take 24 KB. */
static void add_breadcrumbs(cbox_attributes *attributes, const cbox_record *record)
{
	json_t *list = json_array();

	for (uint32_t i = record->crumb_count - CBOX_MIN(record->crumb_count, CBOX_REPORTED_CRUMBS);
	     i < record->crumb_count; i++) {
		const cbox_crumb *crumb = &record->crumbs[i];
		json_t *item = json_object();

		cbox_json_set(item, "seq", cbox_json_count(crumb->seq));
		cbox_json_set(item, "type", json_string_nocheck(cbox_crumb_type_name(crumb->type)));
		cbox_json_set(item, "label", cbox_json_text(CBOX_TEXT_GET(crumb->label)));
		cbox_json_set(item, "ts_ns", cbox_json_count(crumb->monotonic_ns));
		json_array_append_new(list, item);
	}
	cbox_attributes_set_list(attributes, "crash.breadcrumbs", list, cbox_attributes_room(attributes));
}

/* Empties `lines`. */
static void set_lines(cbox_attributes *attributes, const char *key, cbox_text *lines)
{
	if (lines->size > 0) {
		cbox_attributes_set(attributes, key, json_stringn_nocheck(lines->bytes, lines->size - 1));
	}
	lines->size = 0;
}

void cbox_event_add_death(cbox_attributes *attributes, const cbox_record *record)
{
	cbox_stack_style style = {.add = cbox_text_add_utf8, .indent = "", .limit = NATIVE_STACK_BYTES};
	cbox_text lines = {0};

	add_state(attributes, record);
	add_breadcrumbs(attributes, record);
	if (record->kind == CBOX_KIND_CRASH) {
		add_fault(attributes, record->fault);
		cbox_stack_add_native(&lines, record, &style);
		set_lines(attributes, "crash.native_stack", &lines);
	}

	style.limit = cbox_attributes_room(attributes);
	cbox_stack_add_php(&lines, record, &style);
	set_lines(attributes, "exception.stacktrace", &lines);
	cbox_text_free(&lines);
}
