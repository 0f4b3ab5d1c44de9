#include "unit.h"

#include "ext/globals.h"

#include "ext/process/hazard.h"
#include "ext/process/process.h"
#include "ext/units/traceparent.h"

static void leave_crumb(cbox_crumb_type type, int64_t now_ns)
{
	cbox_journal_crumb(type, cbox_str_of(cbox_unit_type_name(CBOX_G(unit).facts.type)), now_ns);
}

/* Without the sampler, ticks only keep the stack in the slot fresh. */
static void tick_slowly(void)
{
	if (CBOX_G(journal).claim.slot != NULL) {
		cbox_ticker_run(&CBOX_G(ticker), cbox_clock_ns(CLOCK_MONOTONIC), CBOX_HEARTBEAT_NS, 0);
	} else {
		cbox_ticker_idle(&CBOX_G(ticker));
	}
}

/* Returns NULL if the sampler is now running, or else why not. */
static const char *start_sampler(const cbox_context *context, int64_t now_ns)
{
	const cbox_settings *settings = &CBOX_G(settings);
	const cbox_sampler_options options = {
		.period_ns = (context->period_us != 0 ? context->period_us : settings->period_us) * CBOX_US,
		.max_depth = (uint32_t)(context->max_depth != 0 ? context->max_depth : settings->max_depth),
		.max_frames = (uint32_t)settings->max_frames,
		.max_nodes = (uint32_t)settings->max_nodes,
	};
	const int64_t ramp_ns = context->period_us != 0 ? 0 : settings->ramp_ms * CBOX_MS;
	const char *why_not;

	if (!settings->profiler) {
		why_not = "the profiler is disabled by configuration";
	} else if (cbox_hazard_sigsafe() != NULL) {
		why_not = cbox_hazard_sigsafe();
	} else if (!cbox_process_is_active()) {
		why_not = "PHP is still starting";
	} else if (context->unsampled || context->unprofiled) {
		why_not = "the unit is not sampled";
	} else if (!cbox_ticker_run(&CBOX_G(ticker), now_ns, options.period_ns, ramp_ns)) {
		why_not = "the ticker thread could not start";
	} else if (!cbox_sampler_start(&CBOX_G(sampler), &options, now_ns)) {
		why_not = "there was no memory for the sampler";
	} else {
		return NULL;
	}

	cbox_sampler_clear(&CBOX_G(sampler), options.period_ns);
	tick_slowly();
	return why_not;
}

static void apply_names(const cbox_context *context)
{
	cbox_unit *facts = &CBOX_G(unit).facts;

	if (context->name.size > 0) {
		CBOX_TEXT_SET(facts->name, context->name);
	}
	if (cbox_id_is_set(context->trace_id, sizeof(context->trace_id)) &&
	    memcmp(facts->trace_id, context->trace_id, sizeof(facts->trace_id)) != 0) {
		/* The span and the flags were the old trace's. */
		if (cbox_id_is_set(facts->trace_id, sizeof(facts->trace_id))) {
			memset(facts->span_id, 0, sizeof(facts->span_id));
		}
		memcpy(facts->trace_id, context->trace_id, sizeof(facts->trace_id));
		facts->trace_flags = context->trace_flags;
	}
	if (cbox_id_is_set(context->span_id, sizeof(context->span_id))) {
		memcpy(facts->span_id, context->span_id, sizeof(facts->span_id));
	}
	cbox_journal_unit();
}

static void open_unit(const cbox_context *context, bool automatic)
{
	cbox_open_unit *unit = &CBOX_G(unit);
	zend_gc_status gc;

	cbox_slow_settle();
	cbox_operations_begin_unit();
	cbox_witness_expire();
	zend_gc_get_status(&gc);

	const zend_long handle = unit->last_handle + 1;
	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	*unit = (cbox_open_unit){
		.handle = handle,
		.last_handle = handle,
		.awaits_adoption = automatic,
		.began_ns = now_ns,
		.slow_ms = CBOX_G(settings).slow_ms,
		.gc_runs_before = gc.runs,
		.gc_collected_before = gc.collected,
		.facts.type = context->type != CBOX_UNIT_NONE ? context->type : CBOX_UNIT_OTHER,
		.facts.flags = (automatic ? CBOX_UNIT_AUTOMATIC : 0) | (context->unsampled ? 0 : CBOX_UNIT_SAMPLED),
	};
	leave_crumb(CBOX_CRUMB_UNIT_BEGIN, now_ns);
	apply_names(context);
	unit->why_unprofiled = start_sampler(context, now_ns);
}

/* An automatic unit that no one adopts may be a daemon's whole life. */
static void enforce_cap(int64_t now_ns)
{
	cbox_open_unit *unit = &CBOX_G(unit);
	cbox_sampler *sampler = &CBOX_G(sampler);

	if (unit->awaits_adoption && sampler->running &&
	    now_ns - unit->began_ns >= CBOX_G(settings).auto_max_ms * CBOX_MS) {
		cbox_sampler_stop(sampler, now_ns);
		sampler->totals.flags |= CBOX_PROFILE_CAPPED;
		unit->why_unprofiled = "sampling stopped at auto_max_ms";
		tick_slowly();
	}
}

void cbox_unit_poll(const zend_execute_data *frame)
{
	const cbox_tick *tick = cbox_ticker_pending(&CBOX_G(ticker));

	if (tick == NULL) {
		return;
	}

	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	const cbox_location location = cbox_locate(frame, tick);

	if (CBOX_G(sampler).running) {
		cbox_sampler_observe(&CBOX_G(sampler), tick, &location, now_ns);
	}
	if (CBOX_G(unit).handle != 0) {
		cbox_witness_on_answer(tick, location.wait, frame, now_ns);
	}
	cbox_ticker_acknowledge(&CBOX_G(ticker));
	enforce_cap(now_ns);
}

static void adopt(const cbox_context *context)
{
	cbox_open_unit *unit = &CBOX_G(unit);
	cbox_sampler *sampler = &CBOX_G(sampler);

	cbox_unit_poll(EG(current_execute_data));
	enforce_cap(cbox_clock_ns(CLOCK_MONOTONIC));
	unit->awaits_adoption = false;

	if (context->type != CBOX_UNIT_NONE) {
		unit->facts.type = (uint8_t)context->type;
	}
	if (context->unsampled) {
		unit->facts.flags &= ~CBOX_UNIT_SAMPLED;
	}
	if (context->unsampled || context->unprofiled) {
		cbox_sampler_clear(sampler, (int64_t)sampler->totals.period_ns);
		unit->why_unprofiled = "the unit is not sampled";
		tick_slowly();
	}
	apply_names(context);
}

zend_long cbox_unit_begin(const cbox_context *context)
{
	cbox_open_unit *unit = &CBOX_G(unit);

	cbox_process_check(cbox_clock_ns(CLOCK_MONOTONIC));
	if (unit->handle != 0 && unit->awaits_adoption) {
		adopt(context);
	} else {
		open_unit(context, false);
	}
	return unit->handle;
}

void cbox_unit_begin_automatic(void)
{
	const bool is_command = cbox_sapi_is_command_line();
	cbox_context context = {.type = is_command ? CBOX_UNIT_COMMAND : CBOX_UNIT_HTTP};

	if (!is_command) {
		cbox_traceparent_read(&context);
	}
	open_unit(&context, true);
}

void cbox_unit_annotate(const cbox_context *context)
{
	if (CBOX_G(unit).handle != 0) {
		apply_names(context);
	}
}

static void close_unit(const zend_execute_data *frame, bool hands_over)
{
	cbox_open_unit *unit = &CBOX_G(unit);
	cbox_profile *totals = &CBOX_G(sampler).totals;
	zend_gc_status gc;

	cbox_unit_poll(frame);

	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	enforce_cap(now_ns);
	cbox_sampler_stop(&CBOX_G(sampler), now_ns);
	cbox_ticker_idle(&CBOX_G(ticker));

	zend_gc_get_status(&gc);
	totals->gc_runs = gc.runs - unit->gc_runs_before;
	totals->operation_overflow = CBOX_G(operations).overflow;
	totals->gc_collected = gc.collected - unit->gc_collected_before;
	if (hands_over && cbox_sampler_has_profile(&CBOX_G(sampler))) {
		totals->flags |= CBOX_PROFILE_HANDED;
	}

	unit->facts.duration_ns = (uint64_t)(now_ns - unit->began_ns);
	unit->handle = 0;
	cbox_operations_end_unit();
	leave_crumb(CBOX_CRUMB_UNIT_END, now_ns);

	if (cbox_process_is_active()) {
		cbox_totals_add(now_ns);
		if (unit->slow_ms >= 0 && now_ns - unit->began_ns >= unit->slow_ms * CBOX_MS) {
			cbox_slow_spool();
		}
	}
	/* Last, so that a process killed while it writes a slow unit is reported as killed in it. */
	cbox_journal_unit();
}

void cbox_unit_keep_settings(void)
{
	CBOX_G(unit).slow_ms = CBOX_G(settings).slow_ms;
}

void cbox_unit_finish(bool hands_over)
{
	cbox_unit_keep_settings();
	close_unit(EG(current_execute_data), hands_over);
}

void cbox_unit_end_request(void)
{
	if (CBOX_G(unit).handle != 0) {
		close_unit(NULL, false);
	}
	cbox_slow_settle();
	cbox_operations_end_request();
	cbox_transports_let_go();
}

void cbox_unit_forget(cbox_thread *thread)
{
	thread->unit.handle = 0;
	thread->slow.is_held = false;
	cbox_sampler_clear(&thread->sampler, 0);
}
