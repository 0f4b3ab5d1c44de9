/*
 * The ticks of one of PHP's threads. At each, the ticker thread notes where that thread is
 * and raises its VM interrupt. PHP's thread gets no signal, so no call of its is cut short.
 */
#ifndef CBOX_TICKER_H
#define CBOX_TICKER_H

#include <php.h>

#include <stdatomic.h>

#include "ext/process/threads.h"
#include "ext/sampler/ticker_thread.h"
#include "spool/base.h"

/* How often the ticker looks in on a unit that is blocked or not sampled. */
#define CBOX_HEARTBEAT_NS (100 * CBOX_MS)

/* PHP's thread at a tick. The pointers are for comparing only: they may be stale. */
typedef struct {
	int64_t wall_ns;
	int64_t cpu_ns;
	const zend_execute_data *frame;
	const zend_function *function;	 /* The frame's, or NULL if that could not be read safely. */
	const zend_execute_data *caller; /* Known if the function is. */
} cbox_tick;

typedef struct {
	/* The schedule, which PHP's thread sets. Ticks fall on a grid from the origin; 0 stops them. */
	_Atomic int64_t origin_ns;
	_Atomic int64_t period_ns;
	_Atomic int64_t ramp_ns;
	_Atomic uint32_t generation;
	_Atomic int64_t armed_interval_ns;

	/* The ticker writes `tick` only while no tick is pending, and PHP's thread reads it only while one is. */
	_Atomic int state;
	cbox_tick tick;

	_Atomic bool running;
	int error; /* Why the last start failed. */
	int64_t retry_ns;
	timer_t timers[CBOX_TIMERS];
	clockid_t php_clock;
	uintptr_t lasting_chunk;

	/* The ticker's own. */
	bool is_paired; /* The timers take turns. */
	uint32_t paired_generation;
	uint32_t steady_ticks;
} cbox_ticker;

/*
 * Ticks every `period_ns` from `origin_ns`, but for the first `ramp_ns` no
 * more than every 10 ms. Starts the thread if need be; false if that fails.
 */
bool cbox_ticker_run(cbox_ticker *ticker, int64_t origin_ns, int64_t period_ns, int64_t ramp_ns);

/* No more ticks. The thread stays. */
void cbox_ticker_idle(cbox_ticker *ticker);

/* The pending tick, or NULL. No other is noted until cbox_ticker_acknowledge(). */
const cbox_tick *cbox_ticker_pending(const cbox_ticker *ticker);
void cbox_ticker_acknowledge(cbox_ticker *ticker);

/* Gives up the timers, and the thread if no one else needs it. The schedule stays for cbox_ticker_resume(). */
void cbox_ticker_stop(cbox_ticker *ticker);
void cbox_ticker_resume(cbox_ticker *ticker);

/* On the ticker thread, during a visit: one of `thread`'s two timers has expired. */
void cbox_ticker_on_timer(cbox_thread *thread, bool is_second);

#endif
