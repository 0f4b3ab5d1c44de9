#include "sampler.h"

#include <sys/resource.h>

/* The clocks of two threads agree to within this. */
#define SKEW_NS CBOX_US
/* On a shared CPU the ticker itself keeps PHP's thread off it for up to this long. */
#define TICKER_TURN_NS (50 * CBOX_US)

static cbox_reading take_reading(int64_t now_ns)
{
	const int64_t cpu_ns = cbox_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct rusage usage = {0};

	getrusage(RUSAGE_THREAD, &usage);
	return (cbox_reading){now_ns, cpu_ns, usage.ru_nvcsw, usage.ru_nivcsw};
}

void cbox_sampler_clear(cbox_sampler *sampler, int64_t period_ns)
{
	*sampler = (cbox_sampler){.totals.period_ns = (uint64_t)period_ns, .paths = sampler->paths};
}

bool cbox_sampler_start(cbox_sampler *sampler, const cbox_sampler_options *options, int64_t now_ns)
{
	cbox_sampler_clear(sampler, options->period_ns);
	if (!cbox_paths_reset(&sampler->paths, options->max_frames, options->max_nodes, options->max_depth)) {
		return false;
	}
	sampler->running = true;
	sampler->totals.flags = CBOX_PROFILE_SAMPLED;
	sampler->first = sampler->last = take_reading(now_ns);
	return true;
}

static int64_t period_of(const cbox_sampler *sampler)
{
	return (int64_t)sampler->totals.period_ns;
}

static int64_t whole_periods(const cbox_sampler *sampler, int64_t ns)
{
	return CBOX_MAX(ns + period_of(sampler) / 2, 0) / period_of(sampler);
}

/* Rounding carries over, so the ticks add up to the CPU time. */
static int64_t take_ticks(cbox_sampler *sampler, int64_t cpu_ns)
{
	const int64_t ticks = whole_periods(sampler, sampler->rounding_ns + cpu_ns);

	sampler->rounding_ns += cpu_ns - ticks * period_of(sampler);
	return ticks;
}

static void book_ticks(cbox_sampler *sampler, uint32_t node, int64_t ticks, int64_t overruns, int64_t deferred)
{
	cbox_profile *totals = &sampler->totals;

	if (node == CBOX_TREE_FULL) {
		totals->dropped += (uint64_t)ticks;
		return;
	}
	cbox_builder_costs(sampler->paths.builder, node)[CBOX_COST_TICKS] += (uint64_t)ticks;
	totals->sample_count += (uint64_t)ticks;
	totals->timer_overruns += (uint64_t)overruns;
	totals->deferred_samples += (uint64_t)deferred;
	totals->deferred_events += deferred > 0;
	totals->max_deferred = CBOX_MAX(totals->max_deferred, (uint64_t)deferred);
}

static void book_wait(cbox_sampler *sampler, uint32_t node, int64_t wait_ns)
{
	if (node != CBOX_TREE_FULL) {
		cbox_builder_costs(sampler->paths.builder, node)[CBOX_COST_WAIT_NS] += (uint64_t)wait_ns;
	}
}

/* Returns the node, or 0 if this came to no whole tick. */
static uint32_t charge_cpu(cbox_sampler *sampler, const cbox_location *location, int64_t before_ns,
			   int64_t unwatched_ns, int64_t since_ns)
{
	const int64_t ticks = take_ticks(sampler, before_ns + since_ns);

	if (ticks == 0) {
		return 0;
	}

	/* One tick was seen here. The rest are a guess, unless they passed inside the same call. */
	const int64_t overruns = CBOX_MIN(whole_periods(sampler, unwatched_ns), ticks - 1);
	const int64_t deferred = location->in_call ? 0 : CBOX_MIN(since_ns / period_of(sampler), ticks - 1 - overruns);
	const uint32_t node = cbox_paths_node(&sampler->paths, location->tick);

	book_ticks(sampler, node, ticks, overruns, deferred);
	return node;
}

/* Brings the totals up to `now`, and returns the new waiting. Taking it from the totals keeps skew from adding up. */
static int64_t advance(cbox_sampler *sampler, const cbox_reading *now)
{
	const int64_t cpu_ns = now->cpu_ns - sampler->first.cpu_ns;
	const int64_t wait_ns =
		CBOX_MAX(now->wall_ns - sampler->first.wall_ns - cpu_ns - (int64_t)sampler->totals.wait_ns, 0);

	sampler->totals.cpu_ns = (uint64_t)cpu_ns;
	sampler->totals.wait_ns += (uint64_t)wait_ns;
	sampler->last = *now;
	return wait_ns;
}

void cbox_sampler_observe(cbox_sampler *sampler, const cbox_tick *tick, const cbox_location *location, int64_t now_ns)
{
	const int64_t period_ns = period_of(sampler);
	const cbox_reading last = sampler->last;
	const cbox_reading now = take_reading(now_ns);

	/* A tick meant for the previous unit can arrive late. */
	const int64_t tick_wall_ns = CBOX_MIN(CBOX_MAX(tick->wall_ns, last.wall_ns), now.wall_ns);
	const int64_t tick_cpu_ns = CBOX_MIN(CBOX_MAX(tick->cpu_ns, last.cpu_ns), now.cpu_ns);
	const int64_t before_ns = tick_cpu_ns - last.cpu_ns;
	const int64_t since_ns = now.cpu_ns - tick_cpu_ns;
	const int64_t gap_ns = tick_wall_ns - last.wall_ns;
	const int64_t off_cpu_ns = now.wall_ns - tick_wall_ns - since_ns;

	sampler->carried_cpu_ns += before_ns;
	if (gap_ns > 0 && whole_periods(sampler, gap_ns) > 1) {
		sampler->unwatched_ns += before_ns - before_ns * period_ns / gap_ns;
	}

	/* A thread that never blocked was only kept off the CPU, which is no call's doing. */
	const bool blocked = now.blocks != last.blocks;
	*(blocked ? &sampler->carried_wait_ns : &sampler->descheduled_ns) += advance(sampler, &now);

	int64_t least_wait_ns = period_ns;
	if (location->in_call) {
		least_wait_ns = now.preemptions != last.preemptions ? TICKER_TURN_NS : SKEW_NS;
	}
	/* The last moment of a wait looks like work, but a call that waited last time is not where the work was. */
	const bool waits_again =
		location->in_call && location->wait.leaf != NULL && location->wait.leaf == sampler->last_waiter;
	if (blocked && (off_cpu_ns > least_wait_ns || waits_again)) {
		sampler->last_waiter = location->wait.leaf;
		/* The CPU time before the tick was the work that led up to this call, not the call. */
		charge_cpu(sampler, location, 0, 0, since_ns);
		book_wait(sampler, cbox_paths_nearest(&sampler->paths, location->wait), sampler->carried_wait_ns);
		sampler->carried_wait_ns = 0;
		sampler->last_cpu_node = 0;
		return;
	}

	/* This stack got the time before its first tick, so the time after its last belongs to the next. */
	const int64_t tail_ns = since_ns % period_ns;
	const uint32_t node =
		charge_cpu(sampler, location, sampler->carried_cpu_ns, sampler->unwatched_ns, since_ns - tail_ns);
	if (node != 0) {
		sampler->last_cpu_node = node;
	}
	sampler->carried_cpu_ns = tail_ns;
	sampler->unwatched_ns = 0;
}

void cbox_sampler_stop(cbox_sampler *sampler, int64_t now_ns)
{
	if (!sampler->running) {
		return;
	}
	sampler->running = false;

	/* Too short to come to a tick: spare the system call. */
	if (whole_periods(sampler, now_ns - sampler->first.wall_ns) == 0) {
		return;
	}

	const cbox_reading now = {.wall_ns = now_ns, .cpu_ns = cbox_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
	const int64_t ticks = take_ticks(sampler, sampler->carried_cpu_ns + now.cpu_ns - sampler->last.cpu_ns);
	const int64_t unplaced_ns = advance(sampler, &now) + sampler->carried_wait_ns + sampler->descheduled_ns;

	/* No later stack is coming. The one just before is the best guess, if it was working. */
	book_ticks(sampler, sampler->last_cpu_node != 0 ? sampler->last_cpu_node : CBOX_TREE_FULL, ticks, ticks, 0);
	if (unplaced_ns >= period_of(sampler)) {
		book_wait(sampler, cbox_paths_marker(&sampler->paths, CBOX_LITERAL("<descheduled>")), unplaced_ns);
	}
}

bool cbox_sampler_has_profile(const cbox_sampler *sampler)
{
	return cbox_sampler_tree(sampler).node_count > 1;
}

cbox_tree cbox_sampler_tree(const cbox_sampler *sampler)
{
	return sampler->totals.flags & CBOX_PROFILE_SAMPLED ? cbox_builder_tree(sampler->paths.builder)
							    : (cbox_tree){0};
}
