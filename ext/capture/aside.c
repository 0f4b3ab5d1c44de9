#include "aside.h"

#include "ext/globals.h"
#include "ext/tracer/observer.h"

/* Enough for any capture, and yet it stops a plugin that runs away. */
#define ALLOWANCE ((size_t)256 << 20)

static void set_memory_limit(const cbox_aside *aside, size_t extra)
{
	if (PG(memory_limit) >= 0) {
		const size_t limit = (size_t)PG(memory_limit) + (size_t)MAX(aside->held_bytes, 0);

		zend_set_memory_limit(MAX(limit, zend_memory_usage(true)) + extra);
	}
}

void cbox_aside_begin(void)
{
	cbox_aside *aside = &CBOX_G(capture).aside;

	if (aside->depth++ > 0) {
		return;
	}
	aside->paused = cbox_observer_pause();
	aside->began_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	aside->usage_before = zend_memory_usage(false);
	/* A plugin must not end the program's own trace. */
	aside->requested = CBOX_G(tracer).requested;
	CBOX_G(tracer).requested = NULL;
	/* A collection would run the program's destructors, whose output would be taken for a plugin's. */
	aside->was_collecting = gc_enable(false);
	set_memory_limit(aside, ALLOWANCE);
}

void cbox_aside_end(void)
{
	cbox_aside *aside = &CBOX_G(capture).aside;

	if (aside->depth == 0 || --aside->depth > 0) {
		return;
	}
	aside->held_bytes += (int64_t)(zend_memory_usage(false) - aside->usage_before);
	set_memory_limit(aside, 0);
	gc_enable(aside->was_collecting);
	cbox_trace_free(CBOX_G(tracer).requested);
	CBOX_G(tracer).requested = aside->requested;
	aside->total_ns += cbox_clock_ns(CLOCK_MONOTONIC) - aside->began_ns;
	cbox_observer_resume(aside->paused);
}

void cbox_aside_abandon(void)
{
	CBOX_G(capture).aside.depth = MIN(CBOX_G(capture).aside.depth, 1);
	cbox_aside_end();
}
