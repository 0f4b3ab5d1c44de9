/* The attributes of profile.captured and unit.slow. */
#include <stdlib.h>

#include "analysis/profile.h"
#include "otlp/event.h"

#define TOP_LIST_BYTES 14000

/* What the operations must leave for the attributes that follow them. */
#define LATER_ATTRIBUTES 6
#define OPERATION_ATTRIBUTES (4 + CBOX_PHASE_END)

static void add_totals(cbox_attributes *attributes, const cbox_record *record)
{
	const cbox_profile *profile = record->profile;

	cbox_attributes_set(attributes, "duration_ms", cbox_json_ms(record->unit->duration_ns));
	cbox_attributes_set(attributes, "profile.unit", json_string(cbox_unit_type_name(record->unit->type)));
	if (profile->flags & CBOX_PROFILE_SAMPLED) {
		cbox_attributes_set(attributes, "profile.wait_ms", cbox_json_ms(profile->wait_ns));
	}
	if (profile->flags & CBOX_PROFILE_CAPPED) {
		cbox_attributes_set(attributes, "profile.capped", json_true());
	}
	cbox_attributes_set(attributes, "php.gc.runs", cbox_json_count(profile->gc_runs));
	cbox_attributes_set(attributes, "php.gc.collected", cbox_json_count(profile->gc_collected));
	if (profile->operation_overflow > 0) {
		cbox_attributes_set(attributes, "php.native.operation_context_overflow",
				    cbox_json_count(profile->operation_overflow));
	}
}

static void add_cpu_totals(cbox_attributes *attributes, const cbox_profile *profile)
{
	cbox_attributes_set(attributes, "profile.source", json_string("native"));
	cbox_attributes_set(attributes, "profile.clock", json_string("cpu"));
	cbox_attributes_set(attributes, "profile.cpu_ms", cbox_json_ms(profile->cpu_ns));
	cbox_attributes_set(attributes, "profile.confidence", json_real(cbox_profile_confidence(profile)));
	cbox_attributes_set(attributes, "profile.sample_count", cbox_json_count(profile->sample_count));
	cbox_attributes_set(attributes, "profile.period_ns", cbox_json_count(profile->period_ns));
	cbox_attributes_set(attributes, "profile.dropped", cbox_json_count(profile->dropped));
	cbox_attributes_set(attributes, "profile.timer_overruns", cbox_json_count(profile->timer_overruns));
	cbox_attributes_set(attributes, "profile.deferred_samples", cbox_json_count(profile->deferred_samples));
}

/* Sets "<operation>.<measure><unit>". */
static void set_measure(cbox_attributes *attributes, const cbox_operation *operation, const char *measure,
			const char *unit, json_t *value)
{
	cbox_text key = {0};

	/* A key cannot hold a NUL. */
	cbox_text_add_printable(&key, CBOX_TEXT_GET(operation->name));
	cbox_text_printf(&key, ".%s%s%c", measure, unit, '\0');
	cbox_attributes_set(attributes, key.bytes, value);
	cbox_text_free(&key);
}

/* "mysql,sqlite" */
static json_t *driver_names(uint32_t drivers)
{
	const uint32_t known = drivers & ((1U << CBOX_DRIVER_END) - 1);
	const uint32_t named = known == drivers ? known : known | 1U << CBOX_DRIVER_OTHER;
	cbox_text names = {0};

	for (unsigned driver = 0; driver < CBOX_DRIVER_END; driver++) {
		if (named & 1U << driver) {
			cbox_text_printf(&names, "%s%s", names.size > 0 ? "," : "", cbox_driver_name(driver));
		}
	}

	json_t *value = cbox_json_text(cbox_text_str(&names));
	cbox_text_free(&names);
	return value;
}

static void add_operation(cbox_attributes *attributes, const cbox_operation *operation)
{
	set_measure(attributes, operation, "count", "", cbox_json_count(operation->count));
	set_measure(attributes, operation, "duration", "_ms", cbox_json_ms(operation->total_ns));
	set_measure(attributes, operation, "max", "_ms", cbox_json_ms(operation->max_ns));
	if (operation->drivers != 0) {
		set_measure(attributes, operation, "drivers", "", driver_names(operation->drivers));
	}
	for (unsigned phase = 0; phase < CBOX_PHASE_END; phase++) {
		if (operation->known_phases & 1U << phase) {
			set_measure(attributes, operation, cbox_phase_name(phase), "_ms",
				    cbox_json_ms(operation->phase_ns[phase]));
		}
	}
}

static void add_operations(cbox_attributes *attributes, const cbox_record *record)
{
	cbox_operation *operations = cbox_profile_operations(record);

	for (uint32_t i = 0; i < record->operation_count; i++) {
		if (json_object_size(attributes->values) + OPERATION_ATTRIBUTES + LATER_ATTRIBUTES >
			    CBOX_ATTRIBUTES_COUNT ||
		    cbox_attributes_room(attributes) < (size_t)2 * TOP_LIST_BYTES + 4000) {
			cbox_attributes_set(attributes, "cbox.truncated", json_true());
			break;
		}
		add_operation(attributes, &operations[i]);
	}
	free(operations);
}

static void add_top_functions(cbox_attributes *attributes, const cbox_tree *tree)
{
	cbox_rank top[CBOX_TOP_COUNT];
	const size_t count = cbox_profile_top_functions(tree, top);
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		json_t *item = cbox_json_frame(tree, top[i].frame);

		cbox_json_set(item, "samples", cbox_json_count(top[i].cost));
		json_array_append_new(list, item);
	}
	cbox_attributes_set_list(attributes, "profile.top_functions", list, TOP_LIST_BYTES);
}

static void add_top_waits(cbox_attributes *attributes, const cbox_tree *tree)
{
	cbox_wait top[CBOX_TOP_COUNT];
	const size_t count = cbox_profile_top_waits(tree, top);
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		json_t *item = cbox_json_frame(tree, top[i].frame);

		cbox_json_set(item, "wait_ms", cbox_json_ms(top[i].wait_ns));
		if (top[i].caller != CBOX_NO_FRAME) {
			cbox_json_set(item, "caller", cbox_json_frame(tree, top[i].caller));
		}
		json_array_append_new(list, item);
	}
	cbox_attributes_set_list(attributes, "profile.top_waits", list, TOP_LIST_BYTES);
}

void cbox_event_add_profile(cbox_attributes *attributes, const cbox_record *record, bool with_cpu)
{
	add_totals(attributes, record);
	if (with_cpu) {
		add_cpu_totals(attributes, record->profile);
	}
	add_operations(attributes, record);
	add_top_waits(attributes, &record->tree);
	if (with_cpu) {
		add_top_functions(attributes, &record->tree);
	}
	if (with_cpu && attributes->flags & CBOX_EVENT_STACKS) {
		cbox_event_add_call_tree(attributes, &record->tree);
	}
}
