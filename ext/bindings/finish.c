/* finish(): the closed unit as an array. */
#include "ext/bindings/arrays.h"
#include "ext/globals.h"

#define MAX_TOP 256

static void put_frames(zval *profile, const cbox_tree *tree)
{
	zval frames = PUT_ARRAY(profile, "frames", tree->frame_count);

	for (uint32_t i = 0; i < tree->frame_count; i++) {
		zval frame = cbox_push_array(&frames, 3);

		PUT_STR(&frame, "function", cbox_frame_name(tree, i));
		PUT_OPTIONAL(&frame, "file", cbox_frame_file(tree, i));
		PUT_INT(&frame, "line", tree->frames[i].line);
	}
}

static void put_top(zval *profile, zend_string *key, const cbox_tree *tree, unsigned column, zend_string *cost_key)
{
	cbox_rank top[MAX_TOP];
	const int count = cbox_tree_rank(tree, column, top, MAX_TOP);
	zval list = cbox_put_array(profile, key, (uint32_t)MAX(count, 0));

	for (int i = 0; i < count; i++) {
		zval item = cbox_push_array(&list, 2);

		PUT_INT(&item, "frame_id", top[i].frame);
		cbox_put_int(&item, cost_key, top[i].cost);
	}
}

static void put_stacks(zval *profile, const cbox_tree *tree)
{
	zval stacks = PUT_ARRAY(profile, "stacks", tree->node_count - 1);

	for (uint32_t node = 1; node < tree->node_count; node++) {
		zval triple = cbox_push_array(&stacks, 3);

		add_next_index_long(&triple, tree->nodes[node].parent);
		add_next_index_long(&triple, tree->nodes[node].frame);
		add_next_index_long(&triple, (zend_long)cbox_node_cost(tree, node, CBOX_COST_TICKS));
	}
}

static void put_profile(zval *result, const cbox_profile *totals, const cbox_tree *tree, bool with_stacks)
{
	zval profile = PUT_ARRAY(result, "profile", 16);

	PUT_INT(&profile, "period_ns", totals->period_ns);
	PUT_TEXT(&profile, "clock", "cpu");
	PUT_INT(&profile, "sample_count", totals->sample_count);
	PUT_INT(&profile, "dropped", totals->dropped);
	PUT_INT(&profile, "timer_overruns", totals->timer_overruns);
	PUT_INT(&profile, "deferred_samples", totals->deferred_samples);
	PUT_INT(&profile, "deferred_events", totals->deferred_events);
	PUT_INT(&profile, "max_deferred", totals->max_deferred);
	PUT_INT(&profile, "wait_ns", totals->wait_ns);
	put_frames(&profile, tree);
	put_top(&profile, CBOX_KEY("top_functions"), tree, CBOX_COST_TICKS, CBOX_KEY("samples"));
	put_top(&profile, CBOX_KEY("top_waits"), tree, CBOX_COST_WAIT_NS, CBOX_KEY("wait_ns"));
	if (with_stacks) {
		put_stacks(&profile, tree);
	} else {
		PUT_NULL(&profile, "stacks");
	}
}

static void put_counters(zval *result, const cbox_sampler *sampler, const cbox_tree *tree)
{
	const cbox_profile *totals = &sampler->totals;
	const bool has_tree = tree->node_count > 0;
	zval counters = PUT_ARRAY(result, "counters", 32);

	PUT_INT(&counters, "gc.runs", totals->gc_runs);
	PUT_INT(&counters, "gc.collected", totals->gc_collected);
	PUT_INT(&counters, "ops.overflow", totals->operation_overflow);
	PUT_BOOL(&counters, "profiler.capped", totals->flags & CBOX_PROFILE_CAPPED);
	PUT_INT(&counters, "profiler.samples", totals->sample_count);
	PUT_INT(&counters, "profiler.dropped", totals->dropped);
	PUT_INT(&counters, "profiler.deferred_samples", totals->deferred_samples);
	PUT_INT(&counters, "profiler.deferred_events", totals->deferred_events);
	PUT_INT(&counters, "profiler.max_deferred", totals->max_deferred);
	PUT_INT(&counters, "profiler.timer_overruns", totals->timer_overruns);
	PUT_INT(&counters, "profiler.period_ns", totals->period_ns);
	PUT_INT(&counters, "profiler.frames", tree->frame_count);
	PUT_INT(&counters, "profiler.nodes", tree->node_count);
	PUT_INT(&counters, "profiler.frame_capacity_hits", has_tree ? sampler->paths.frame_capacity_hits : 0);
	PUT_INT(&counters, "profiler.node_capacity_hits", has_tree ? sampler->paths.node_capacity_hits : 0);
	PUT_INT(&counters, "breadcrumbs.written_total", CBOX_G(journal).crumbs_written);
	PUT_INT(&counters, "arena.peak_bytes_total", sampler->paths.peak_text_bytes);
}

static void put_drivers(zval *operation, uint32_t drivers)
{
	zval list = PUT_ARRAY(operation, "drivers", 0);

	for (cbox_driver driver = 0; driver < CBOX_DRIVER_END; driver++) {
		if (drivers & 1U << driver) {
			add_next_index_string(&list, cbox_driver_name(driver));
		}
	}
}

static void put_operations(zval *result, const cbox_operations *state)
{
	zend_string *phase_keys[CBOX_PHASE_END] = {CBOX_KEY("dns_ns"), CBOX_KEY("tcp_ns"), CBOX_KEY("tls_ns")};
	zval operations = PUT_ARRAY(result, "operations", state->count);

	for (uint32_t i = 0; i < state->count; i++) {
		const cbox_operation *totals = &state->totals[i];
		zval operation;

		array_init(&operation);
		add_assoc_zval_ex(&operations, totals->name.bytes, totals->name.size, &operation);
		PUT_INT(&operation, "count", totals->count);
		PUT_INT(&operation, "total_ns", totals->total_ns);
		PUT_INT(&operation, "max_ns", totals->max_ns);
		for (cbox_phase phase = 0; phase < CBOX_PHASE_END; phase++) {
			if (totals->known_phases & 1U << phase) {
				cbox_put_int(&operation, phase_keys[phase], totals->phase_ns[phase]);
			}
		}
		if (totals->drivers != 0) {
			put_drivers(&operation, totals->drivers);
		}
	}
}

PHP_FUNCTION(cbox_telemetry_finish)
{
	const cbox_open_unit *unit = &CBOX_G(unit);
	const cbox_sampler *sampler = &CBOX_G(sampler);
	zend_long handle;
	bool with_profile = false;
	bool with_stacks = false;

	ZEND_PARSE_PARAMETERS_START(1, 3)
	Z_PARAM_LONG(handle)
	Z_PARAM_OPTIONAL
	Z_PARAM_BOOL(with_profile)
	Z_PARAM_BOOL(with_stacks)
	ZEND_PARSE_PARAMETERS_END();

	if (unit->handle == 0 || (handle != 0 && handle != unit->handle)) {
		RETURN_EMPTY_ARRAY();
	}
	cbox_unit_finish(with_profile);

	const cbox_tree tree = cbox_sampler_tree(sampler);
	array_init(return_value);
	PUT_INT(return_value, "duration_ns", unit->facts.duration_ns);
	PUT_TEXT(return_value, "unit", cbox_unit_type_name(unit->facts.type));
	PUT_BOOL(return_value, "sampled", unit->facts.flags & CBOX_UNIT_SAMPLED);
	PUT_BOOL(return_value, "profiling", sampler->totals.flags & CBOX_PROFILE_SAMPLED);
	PUT_BOOL(return_value, "automatic", unit->facts.flags & CBOX_UNIT_AUTOMATIC);
	put_operations(return_value, &CBOX_G(operations));
	put_counters(return_value, sampler, &tree);

	if (with_profile && cbox_sampler_has_profile(sampler)) {
		put_profile(return_value, &sampler->totals, &tree, with_stacks);
	} else {
		PUT_NULL(return_value, "profile");
	}
}
