#include "otlp/event.h"

static const cbox_event_type crash_recorded = {"crash.recorded", 21, "FATAL"};
static const cbox_event_type process_killed = {"process.killed", 17, "ERROR"};
static const cbox_event_type spool_dropped = {"spool.dropped", 13, "WARN"};
static const cbox_event_type profile_captured = {"profile.captured", 9, "INFO"};
static const cbox_event_type unit_slow = {"unit.slow", 9, "INFO"};

const cbox_event_type *cbox_event_type_of(const cbox_record *record)
{
	switch (record->kind) {
	case CBOX_KIND_CRASH:
		return &crash_recorded;
	case CBOX_KIND_KILLED:
		return &process_killed;
	case CBOX_KIND_PROFILE:
		return (record->profile->flags & (CBOX_PROFILE_SAMPLED | CBOX_PROFILE_HANDED)) == CBOX_PROFILE_SAMPLED
			       ? &profile_captured
			       : &unit_slow;
	default:
		return &spool_dropped;
	}
}

static void add_names(cbox_attributes *attributes, const cbox_record *record)
{
	static const char *const laravel_keys[CBOX_UNIT_END] = {
		[CBOX_UNIT_HTTP] = "http.route",
		[CBOX_UNIT_QUEUE] = "job.name",
		[CBOX_UNIT_COMMAND] = "laravel.command",
		[CBOX_UNIT_SCHEDULE] = "schedule.task",
	};
	const cbox_unit *unit = record->unit;

	cbox_attributes_set_text(attributes, "unit.name", cbox_record_unit_name(record));
	/* The script's path, which stands in for a missing name, is no route or job. */
	if (unit->type < CBOX_UNIT_END && laravel_keys[unit->type] != NULL) {
		cbox_attributes_set_text(attributes, laravel_keys[unit->type], CBOX_TEXT_GET(unit->name));
	}
	cbox_attributes_set_text(attributes, "php.script", CBOX_TEXT_GET(record->stamp->script));
	cbox_attributes_set(attributes, "process.pid", json_integer(record->stamp->pid));
}

json_t *cbox_event_attributes(const cbox_record *record, unsigned flags)
{
	cbox_attributes attributes = {.values = json_object(), .flags = flags};

	cbox_attributes_set(&attributes, "log.record.uid", cbox_json_hex(record->id, sizeof(record->id)));
	if (record->kind == CBOX_KIND_DROPPED) {
		cbox_attributes_set(&attributes, "spool.kind", json_string(cbox_kind_name(record->dropped->kind)));
		cbox_attributes_set(&attributes, "spool.count", cbox_json_count(record->dropped->count));
		return attributes.values;
	}

	add_names(&attributes, record);
	if (record->kind == CBOX_KIND_PROFILE) {
		/* A nested event is for reading, not for a receiver that has the CPU part already. */
		const bool with_cpu = flags & CBOX_EVENT_NESTED ? record->profile->sample_count > 0
								: cbox_event_type_of(record) == &profile_captured;

		cbox_event_add_profile(&attributes, record, with_cpu);
	} else {
		cbox_event_add_death(&attributes, record);
	}
	return attributes.values;
}

json_t *cbox_event_resource(const cbox_stamp *stamp)
{
	const cbox_str service = CBOX_TEXT_GET(stamp->service);
	cbox_attributes resource = {.values = json_object()};
	cbox_text instance = {0};

	cbox_text_add(&instance, CBOX_TEXT_GET(stamp->host));
	cbox_text_printf(&instance, "/%u", stamp->uid);

	cbox_attributes_set_text(&resource, "service.name",
				 service.size > 0 ? service : CBOX_LITERAL(CBOX_UNKNOWN_SERVICE));
	cbox_attributes_set_text(&resource, "service.version", CBOX_TEXT_GET(stamp->service_version));
	cbox_attributes_set_text(&resource, "service.instance.id", cbox_text_str(&instance));
	cbox_attributes_set_text(&resource, "deployment.environment.name", CBOX_TEXT_GET(stamp->environment));
	cbox_attributes_set_text(&resource, "host.name", CBOX_TEXT_GET(stamp->host));
	cbox_attributes_set_text(&resource, "process.runtime.name", CBOX_LITERAL("php"));
	cbox_attributes_set_text(&resource, "process.runtime.version", CBOX_TEXT_GET(stamp->php_version));
	cbox_attributes_set_text(&resource, "php.sapi", CBOX_TEXT_GET(stamp->sapi));
	cbox_attributes_set_text(&resource, "telemetry.sdk.name", CBOX_LITERAL("cbox-drain"));
	cbox_attributes_set_text(&resource, "telemetry.sdk.language", CBOX_LITERAL("php"));
	cbox_text_free(&instance);
	return resource.values;
}

bool cbox_event_same_resource(const cbox_stamp *a, const cbox_stamp *b)
{
	const size_t from = offsetof(cbox_stamp, uid);

	return memcmp((const char *)a + from, (const char *)b + from, offsetof(cbox_stamp, script) - from) == 0;
}
