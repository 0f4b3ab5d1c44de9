#include "ticker.h"

#include "ext/globals.h"

#define RAMP_INTERVAL_NS (10 * CBOX_MS)
#define STEADY_TICKS 8

enum { IDLE, PENDING, BACKED_OFF };

/* 0: no ticks. */
static int64_t wanted_interval(const cbox_ticker *ticker, int64_t origin_ns, int64_t now_ns)
{
	const int64_t period_ns = ticker->period_ns;

	if (origin_ns == 0) {
		return 0;
	}
	if (ticker->state == BACKED_OFF) {
		return CBOX_MAX(period_ns, CBOX_HEARTBEAT_NS);
	}
	return now_ns - origin_ns < ticker->ramp_ns ? CBOX_MAX(period_ns, RAMP_INTERVAL_NS) : period_ns;
}

/* Always on the unit's own grid: a tick timed from the end of a sleep would keep landing in the same place. */
static int64_t next_tick(int64_t origin_ns, int64_t interval_ns, int64_t now_ns)
{
	return interval_ns > 0 ? origin_ns + (CBOX_MAX(now_ns - origin_ns, 0) / interval_ns + 1) * interval_ns : 0;
}

static void set_timer(timer_t timer, int64_t first_ns, int64_t interval_ns)
{
	const struct itimerspec when = {.it_value = cbox_timespec(first_ns), .it_interval = cbox_timespec(interval_ns)};

	timer_settime(timer, TIMER_ABSTIME, &when, NULL);
}

static void arm(cbox_ticker *ticker, int64_t now_ns)
{
	const int64_t origin_ns = ticker->origin_ns;
	const int64_t interval_ns = wanted_interval(ticker, origin_ns, now_ns);

	ticker->armed_interval_ns = interval_ns;
	set_timer(ticker->timers[0], next_tick(origin_ns, interval_ns, now_ns), interval_ns);
}

/*
 * Both threads arm the timer, and PHP's must never wait for the other. So it
 * counts its changes, and the ticker arms again if one came in between.
 */
static void arm_from_php(cbox_ticker *ticker, int64_t now_ns)
{
	ticker->generation++;
	if (ticker->running) {
		arm(ticker, now_ns);
	}
}

static void arm_from_ticker(cbox_ticker *ticker)
{
	uint32_t generation;

	if (ticker->is_paired) {
		ticker->is_paired = false;
		set_timer(ticker->timers[1], 0, 0);
	}
	ticker->steady_ticks = 0;
	do {
		generation = ticker->generation;
		arm(ticker, cbox_clock_ns(CLOCK_MONOTONIC));
	} while (generation != ticker->generation);
}

/*
 * A periodic timer is set again as its signal is taken. If it is then the next
 * to expire, the kernel reprograms the hardware, which in a VM is a third of a
 * tick's cost. So at a steady fast pace two timers take turns, and neither ever is.
 */
static void pair_timers(cbox_ticker *ticker, int64_t now_ns)
{
	const uint32_t generation = ticker->generation;
	const int64_t origin_ns = ticker->origin_ns;
	const int64_t interval_ns = wanted_interval(ticker, origin_ns, now_ns);
	const int64_t first_ns = next_tick(origin_ns, interval_ns, now_ns);

	if (interval_ns == 0 || interval_ns >= RAMP_INTERVAL_NS) {
		return;
	}
	ticker->is_paired = true;
	ticker->paired_generation = generation;
	set_timer(ticker->timers[0], first_ns, 2 * interval_ns);
	set_timer(ticker->timers[1], first_ns + interval_ns, 2 * interval_ns);
	if (generation != ticker->generation) {
		arm_from_ticker(ticker);
	}
}

/* PHP runs on meanwhile, so this may be part of no frame any more. PHP's thread checks the value before use. */
static const void *glance_at(const void *field)
{
	return __atomic_load_n((const void *const *)field, __ATOMIC_RELAXED);
}

/* Returns the time. The clocks are read in the opposite order to the sampler's, so that skew never looks like a wait.
 */
static int64_t note_tick(cbox_thread *thread)
{
	cbox_ticker *ticker = &thread->ticker;
	cbox_tick *tick = &ticker->tick;

	tick->cpu_ns = cbox_clock_ns(ticker->php_clock);
	tick->wall_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	tick->frame = cbox_threads_frame_sigsafe(&thread->member);
	tick->function = NULL;
	if (tick->frame != NULL && ((uintptr_t)tick->frame & ~(ZEND_MM_CHUNK_SIZE - 1)) == ticker->lasting_chunk) {
		tick->function = glance_at(&tick->frame->func);
		tick->caller = glance_at(&tick->frame->prev_execute_data);
	}
	ticker->state = PENDING;
	return tick->wall_ns;
}

void cbox_ticker_on_timer(cbox_thread *thread, bool is_second)
{
	cbox_ticker *ticker = &thread->ticker;
	int state = PENDING;
	int64_t now_ns;

	if (!ticker->running) {
		return;
	}
	/* PHP's thread has set the first timer anew. It leaves the second to us. */
	if (ticker->is_paired && ticker->paired_generation != ticker->generation) {
		arm_from_ticker(ticker);
	}
	if (ticker->origin_ns == 0 || (is_second && !ticker->is_paired)) {
		return;
	}

	/* A tick that is still pending means that PHP is inside one long call. */
	if (atomic_compare_exchange_strong(&ticker->state, &state, BACKED_OFF) || state == BACKED_OFF) {
		now_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	} else {
		now_ns = note_tick(thread);
	}
	/* Raised again each time, since a time-out takes the interrupt without passing it on. */
	cbox_process_interrupt_sigsafe(thread);

	if (wanted_interval(ticker, ticker->origin_ns, now_ns) != ticker->armed_interval_ns) {
		arm_from_ticker(ticker);
	} else if (!ticker->is_paired && ++ticker->steady_ticks >= STEADY_TICKS) {
		pair_timers(ticker, now_ns);
	}
	cbox_witness_on_tick(thread, now_ns);
}

static int attach(cbox_ticker *ticker)
{
	/* The heap's first chunk is never unmapped, and it holds the start of the VM stack. */
	ticker->lasting_chunk = is_zend_mm() ? (uintptr_t)zend_mm_get_heap() & ~(ZEND_MM_CHUNK_SIZE - 1) : 0;
	ticker->is_paired = false;

	const int error = pthread_getcpuclockid(pthread_self(), &ticker->php_clock);
	return error != 0 ? error : cbox_ticker_thread_attach(ticker->timers);
}

static void start(cbox_ticker *ticker, int64_t now_ns)
{
	if (!ticker->running && now_ns >= ticker->retry_ns) {
		ticker->error = attach(ticker);
		ticker->running = ticker->error == 0;
		ticker->retry_ns = ticker->running ? 0 : now_ns + CBOX_SECOND;
	}
}

bool cbox_ticker_run(cbox_ticker *ticker, int64_t origin_ns, int64_t period_ns, int64_t ramp_ns)
{
	start(ticker, origin_ns);
	ticker->period_ns = period_ns;
	ticker->ramp_ns = ramp_ns;
	ticker->state = IDLE;
	ticker->origin_ns = origin_ns;
	arm_from_php(ticker, origin_ns);
	return ticker->running;
}

void cbox_ticker_idle(cbox_ticker *ticker)
{
	if (ticker->origin_ns != 0) {
		ticker->origin_ns = 0;
		arm_from_php(ticker, 0);
	}
}

const cbox_tick *cbox_ticker_pending(const cbox_ticker *ticker)
{
	return ticker->state != IDLE ? &ticker->tick : NULL;
}

void cbox_ticker_acknowledge(cbox_ticker *ticker)
{
	if (atomic_exchange(&ticker->state, IDLE) == BACKED_OFF) {
		arm_from_php(ticker, cbox_clock_ns(CLOCK_MONOTONIC));
	}
}

void cbox_ticker_stop(cbox_ticker *ticker)
{
	if (ticker->running) {
		ticker->running = false;
		cbox_threads_await_visits();
		cbox_ticker_thread_detach(ticker->timers);
	}
}

void cbox_ticker_resume(cbox_ticker *ticker)
{
	if (ticker->origin_ns != 0) {
		const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);

		start(ticker, now_ns);
		arm_from_php(ticker, now_ns);
	}
}
