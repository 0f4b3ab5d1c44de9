/* Adds profiles, or traces, up into one call tree, in nanoseconds, with names that are safe to print. */
#ifndef CBOX_DRAIN_MERGE_H
#define CBOX_DRAIN_MERGE_H

#include "core/text.h"
#include "spool/graph.h"
#include "spool/outline.h"
#include "spool/tree_builder.h"

/* The merged tree's cost columns. */
enum { CBOX_MERGED_CPU, CBOX_MERGED_WAIT, CBOX_MERGED_WIDTH };

/* A trace's time stands where CPU time does, and its other columns follow these. */
#define CBOX_MERGED_TRACE(column) ((column) == CBOX_COST_TIME_NS ? CBOX_MERGED_CPU : (column) + CBOX_MERGED_WIDTH - 1)
#define CBOX_MERGED_TRACE_WIDTH CBOX_MERGED_TRACE(CBOX_TRACE_WIDTH)

/* Each is the set of columns that it counts. The others stay zero. */
typedef enum {
	CBOX_CLOCK_CPU = 1 << CBOX_MERGED_CPU,
	CBOX_CLOCK_WAIT = 1 << CBOX_MERGED_WAIT,
	CBOX_CLOCK_WALL = CBOX_CLOCK_CPU | CBOX_CLOCK_WAIT,
} cbox_clock;

typedef struct {
	cbox_clock clock;
	uint32_t max_depth; /* What is deeper is booked on <truncated>, at that depth. */
	bool is_traced;	    /* Set by the first record. */
	cbox_builder *builder;
	size_t count;	   /* Of profiles. */
	uint64_t total_ns; /* At most INT64_MAX. */
	uint64_t first_ns; /* The times of the oldest and the newest record. */
	uint64_t last_ns;
	uint64_t duration_ns; /* Of all the units. */
	cbox_profile ticks;   /* Only the counts that confidence is made of, and the longest period. */
	cbox_text name;	      /* Of the units, if they all have the same. */

	/* After cbox_merge_finish(). Names and files are printable UTF-8. */
	cbox_text title;
	cbox_tree tree;
	cbox_outline outline;
} cbox_merge;

void cbox_merge_start(cbox_merge *merge, cbox_clock clock, uint32_t max_depth);

/* For a record with a tree, of the same kind as those before. False, with nothing added, if the total would pass its
 * limit. */
CBOX_MUST_CHECK bool cbox_merge_add(cbox_merge *merge, const cbox_record *record);

/* A function is one frame in all release folders, with the file and line of the profile that was added first. */
void cbox_merge_finish(cbox_merge *merge);

void cbox_merge_free(cbox_merge *merge);

/* The time in a row of costs or of totals. */
static inline uint64_t cbox_merged_ns(const uint64_t *row)
{
	return row[CBOX_MERGED_CPU] + row[CBOX_MERGED_WAIT];
}

/* The net change of memory in a trace's row. */
static inline int64_t cbox_merged_memory(const uint64_t *row)
{
	return (int64_t)(row[CBOX_MERGED_TRACE(CBOX_COST_ALLOCATED_BYTES)] -
			 row[CBOX_MERGED_TRACE(CBOX_COST_FREED_BYTES)]);
}

/* A node's own costs. */
static inline const uint64_t *cbox_merged_costs(const cbox_merge *merge, uint32_t node)
{
	return &merge->tree.costs[(size_t)node * merge->outline.width];
}

static inline unsigned cbox_merge_calls_column(const cbox_merge *merge)
{
	return merge->is_traced ? CBOX_MERGED_TRACE(CBOX_COST_CALLS) : CBOX_NO_CALLS_COLUMN;
}

/* False for traces, which do not tell CPU time from waiting. */
static inline bool cbox_merge_has_parts(const cbox_merge *merge)
{
	return merge->clock == CBOX_CLOCK_WALL && !merge->is_traced;
}

#endif
