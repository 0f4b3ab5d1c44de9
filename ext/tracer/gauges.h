/* The clock and PHP's memory counters. They are read twice for each call, and are most of the tracer's cost. */
#ifndef CBOX_GAUGES_H
#define CBOX_GAUGES_H

#include <php.h>

#include "spool/base.h"

typedef struct {
	uint64_t ticks; /* In the TSC's own units, or else nanoseconds. */
	size_t usage;
	size_t peak;
} cbox_gauges;

/* Where PHP's allocator keeps the two figures. */
typedef struct {
	size_t usage;
	size_t peak;
} cbox_heap_counters;

/*
 * Four calls into PHP for each traced call would add a quarter to its cost. The heap's layout is private, so this is
 * NULL unless the counters are where they have always been, and the allocator is PHP's own, whose heap never moves.
 */
const cbox_heap_counters *cbox_heap_counters_find(void);

/* True if the kernel itself keeps time with the TSC, and so has found it steady and the same on all CPUs. */
bool cbox_tsc_is_trusted(void);

static zend_always_inline uint64_t cbox_gauges_ticks(bool use_tsc)
{
#ifdef __x86_64__
	if (EXPECTED(use_tsc)) {
		return __builtin_ia32_rdtsc();
	}
#endif
	(void)use_tsc;
	return (uint64_t)cbox_clock_ns(CLOCK_MONOTONIC);
}

static zend_always_inline cbox_gauges cbox_gauges_read(bool use_tsc)
{
	return (cbox_gauges){cbox_gauges_ticks(use_tsc), zend_memory_usage(false), zend_memory_peak_usage(false)};
}

#endif
