/* drain_crashes(): this user's pending crashes, as arrays. */
#include "ext/attempt.h"
#include "ext/bindings/arrays.h"
#include "ext/globals.h"
#include "spool/history.h"
#include "spool/pending.h"

#define MAX_CRASHES 1024

static void put_address(zval *array, zend_string *key, uint64_t address, bool is_known)
{
	char text[sizeof("0x") + 16] = "";

	if (is_known) {
		(void)snprintf(text, sizeof(text), "0x%" PRIx64, address);
	}
	cbox_put_text(array, key, text);
}

static void put_id(zval *array, zend_string *key, const uint8_t *id, size_t size)
{
	char text[2 * CBOX_ID_SIZE + 1] = "";

	if (cbox_id_is_set(id, size)) {
		cbox_hex_encode(text, id, size);
	}
	cbox_put_text(array, key, text);
}

static void put_crumbs(zval *crash, const cbox_record *record)
{
	const uint32_t count = MIN(record->crumb_count, CBOX_REPORTED_CRUMBS);
	zval list = PUT_ARRAY(crash, "breadcrumbs", count);

	for (uint32_t i = record->crumb_count - count; i < record->crumb_count; i++) {
		const cbox_crumb *crumb = &record->crumbs[i];
		zval item = cbox_push_array(&list, 4);

		PUT_INT(&item, "seq", crumb->seq);
		PUT_TEXT(&item, "type", cbox_crumb_type_name(crumb->type));
		PUT_STR(&item, "label", CBOX_TEXT_GET(crumb->label));
		PUT_INT(&item, "ts_ns", crumb->monotonic_ns);
	}
}

static void push_crash(zval *list, const cbox_record *record)
{
	const cbox_fault *fault = record->fault;
	const cbox_unit *unit = record->unit;
	zval crash = cbox_push_array(list, 16);
	uint64_t offset;
	const bool in_extension = cbox_fault_extension_offset(fault, &offset);

	PUT_INT(&crash, "signal", fault->signal);
	PUT_TEXT(&crash, "signal_name", cbox_signal_name(fault->signal));
	PUT_INT(&crash, "si_code", fault->code);
	PUT_INT(&crash, "pid", record->stamp->pid);
	PUT_INT(&crash, "timestamp_ns", record->time_ns);
	PUT_TEXT(&crash, "unit", cbox_unit_type_name(unit->type));
	PUT_INT(&crash, "unit_duration_ns", unit->duration_ns);
	put_id(&crash, CBOX_KEY("trace_id"), unit->trace_id, sizeof(unit->trace_id));
	put_id(&crash, CBOX_KEY("span_id"), unit->span_id, sizeof(unit->span_id));
	PUT_OPTIONAL(&crash, "operation", CBOX_TEXT_GET(record->death->operation));
	if (record->death->operation.size > 0) {
		PUT_INT(&crash, "operation_elapsed_ns", record->death->operation_elapsed_ns);
	} else {
		PUT_NULL(&crash, "operation_elapsed_ns");
	}
	put_address(&crash, CBOX_KEY("fault_address"), fault->address, fault->code > 0);
	put_address(&crash, CBOX_KEY("program_counter"), fault->program_counter, true);
	put_address(&crash, CBOX_KEY("module_base"), fault->extension_base, true);
	put_address(&crash, CBOX_KEY("module_offset"), offset, in_extension);
	put_crumbs(&crash, record);
}

/* One user often runs several applications. */
static bool is_ours(const cbox_record *record)
{
	const cbox_str theirs = CBOX_TEXT_GET(record->stamp->service);
	const cbox_str ours = CBOX_TEXT_GET(CBOX_G(stamp).service);

	return record->kind == CBOX_KIND_CRASH && (theirs.size == 0 || ours.size == 0 || cbox_str_equals(theirs, ours));
}

typedef struct {
	cbox_spool spool;
	cbox_entries entries;
	cbox_buffer buffer;
	zval *list;
	uint32_t max;
} draining;

static void take_crashes(void *argument)
{
	draining *drain = argument;
	cbox_entry *entries = drain->entries.items;
	uint32_t taken = 0;

	/* A file that cannot be read stays for cbox-drain, which can report it. */
	for (size_t i = 0; i < drain->entries.count && taken < drain->max; i++) {
		const char *problem;
		cbox_record record;

		if (cbox_store_read(&drain->spool, CBOX_PENDING, &entries[i], &drain->buffer, &record, &problem) == 0 &&
		    is_ours(&record)) {
			push_crash(drain->list, &record);
			entries[taken++] = entries[i];
		}
	}

	/* Only now, since building the list can pass memory_limit. One that fails to move repeats, and is not lost. */
	for (uint32_t i = 0; i < taken; i++) {
		php_ignore_value(cbox_pending_deliver(&drain->spool, &entries[i]));
	}
	if (taken > 0) {
		php_ignore_value(cbox_history_trim_if_due(&drain->spool));
	}
}

PHP_FUNCTION(cbox_telemetry_drain_crashes)
{
	zend_long max = 32;
	bool finished = true;
	draining drain = {.list = return_value};

	ZEND_PARSE_PARAMETERS_START(0, 1)
	Z_PARAM_OPTIONAL
	Z_PARAM_LONG(max)
	ZEND_PARSE_PARAMETERS_END();

	array_init(return_value);
	if (max <= 0 || !CBOX_G(settings).enabled || cbox_sink_open(&drain.spool) < 0) {
		return;
	}

	cbox_forks_hold();
	php_ignore_value(cbox_slots_collect(&drain.spool));
	cbox_forks_release();
	if (cbox_pending_lock(&drain.spool, false) == 0 &&
	    cbox_store_list(&drain.spool, CBOX_PENDING, CBOX_KIND_CRASH, &drain.entries) == 0) {
		drain.spool.control->drained_ns = cbox_clock_ns(CLOCK_REALTIME);
		drain.max = (uint32_t)MIN(max, MAX_CRASHES);
		finished = cbox_attempt(take_crashes, &drain);
	}

	/* Also after a fatal error: a worker that kept the lock would block every drain. */
	free(drain.entries.items);
	free(drain.buffer.bytes);
	cbox_pending_unlock(&drain.spool); /* Closing is not enough if another thread has forked meanwhile. */
	cbox_spool_close(&drain.spool);
	if (!finished) {
		zend_bailout();
	}
}
