/*
 * Books a unit's CPU time and waiting on its call tree. Ticks say only when to
 * look: the amounts come from the thread's CPU clock and the wall clock.
 */
#ifndef CBOX_SAMPLER_H
#define CBOX_SAMPLER_H

#include "ext/sampler/locate.h"
#include "ext/sampler/paths.h"

typedef struct {
	int64_t wall_ns;
	int64_t cpu_ns;
	long blocks;	  /* Voluntary context switches. */
	long preemptions; /* The others. */
} cbox_reading;

typedef struct {
	bool running;
	cbox_profile totals; /* Without CBOX_PROFILE_SAMPLED there is no tree. */
	cbox_paths paths;

	cbox_reading first;
	cbox_reading last;
	int64_t rounding_ns;	 /* CPU booked but not yet a whole tick, within half a period of zero. */
	int64_t carried_cpu_ns;	 /* For the next stack seen on the CPU, */
	int64_t unwatched_ns;	 /* and how much of that passed while ticks were skipped. */
	int64_t carried_wait_ns; /* For the next call seen waiting. */
	int64_t descheduled_ns;
	const zend_function *last_waiter; /* For comparing only. */
	uint32_t last_cpu_node;		  /* 0 if the last observation was of a wait. */
} cbox_sampler;

typedef struct {
	int64_t period_ns;
	uint32_t max_depth;
	uint32_t max_frames;
	uint32_t max_nodes;
} cbox_sampler_options;

/* Forgets the unit's samples. */
void cbox_sampler_clear(cbox_sampler *sampler, int64_t period_ns);

/* False if there is no memory. */
bool cbox_sampler_start(cbox_sampler *sampler, const cbox_sampler_options *options, int64_t now_ns);

/* Books the time since the last observation. */
void cbox_sampler_observe(cbox_sampler *sampler, const cbox_tick *tick, const cbox_location *location, int64_t now_ns);

/* Settles what is still unbooked. The data stays. */
void cbox_sampler_stop(cbox_sampler *sampler, int64_t now_ns);

/* True if the tree has samples or waits. */
bool cbox_sampler_has_profile(const cbox_sampler *sampler);

/* Empty unless the sampler has run. */
cbox_tree cbox_sampler_tree(const cbox_sampler *sampler);

#endif
