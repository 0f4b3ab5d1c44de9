/* Counts crashes and kills by their fingerprint. */
#ifndef CBOX_DRAIN_GROUPS_H
#define CBOX_DRAIN_GROUPS_H

#include "analysis/fingerprint.h"

typedef struct {
	cbox_fingerprint fingerprint;
	size_t count;
	uint64_t first_ns;
	uint64_t last_ns;
	size_t newest; /* The caller's number for that record. Newer records have higher ones. */
} cbox_group;

/* A group of one, for a record with a death section. */
cbox_group cbox_group_of(const cbox_record *record, size_t number);

/* Joins those with the same fingerprint, and sorts them: the largest first, then the newest. Returns how many. */
size_t cbox_groups_join(cbox_group *groups, size_t count);

#endif
