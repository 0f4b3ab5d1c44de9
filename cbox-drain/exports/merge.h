/* Adds profiles up into one call tree, in nanoseconds, with names that are safe to print. */
#ifndef CBOX_DRAIN_MERGE_H
#define CBOX_DRAIN_MERGE_H

#include "core/text.h"
#include "spool/outline.h"
#include "spool/tree_builder.h"

/* The merged tree's cost columns. */
enum { CBOX_MERGED_CPU, CBOX_MERGED_WAIT, CBOX_MERGED_WIDTH };

/* Each is the set of columns that it counts. The others stay zero. */
typedef enum {
	CBOX_CLOCK_CPU = 1 << CBOX_MERGED_CPU,
	CBOX_CLOCK_WAIT = 1 << CBOX_MERGED_WAIT,
	CBOX_CLOCK_WALL = CBOX_CLOCK_CPU | CBOX_CLOCK_WAIT,
} cbox_clock;

typedef struct {
	cbox_clock clock;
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

void cbox_merge_start(cbox_merge *merge, cbox_clock clock);

/* For a profile with a tree. False, with nothing added, if the total would pass its limit. */
CBOX_MUST_CHECK bool cbox_merge_add(cbox_merge *merge, const cbox_record *record);

/* A function is one frame in all release folders, with the file and line of the profile that was added first. */
void cbox_merge_finish(cbox_merge *merge);

void cbox_merge_free(cbox_merge *merge);

/* The time in a row of costs or of totals. */
static inline uint64_t cbox_merged_ns(const uint64_t *row)
{
	return row[CBOX_MERGED_CPU] + row[CBOX_MERGED_WAIT];
}

/* A node's own costs. */
static inline const uint64_t *cbox_merged_costs(const cbox_merge *merge, uint32_t node)
{
	return &merge->tree.costs[(size_t)node * CBOX_MERGED_WIDTH];
}

#endif
