#include "analysis/groups.h"

#include <stdlib.h>

cbox_group cbox_group_of(const cbox_record *record, size_t number)
{
	return (cbox_group){cbox_fingerprint_of(record), 1, record->time_ns, record->time_ns, number};
}

static int compare_fingerprints(const void *a, const void *b)
{
	return strcmp(((const cbox_group *)a)->fingerprint.hex, ((const cbox_group *)b)->fingerprint.hex);
}

static int compare_sizes(const void *a, const void *b)
{
	const cbox_group *left = a;
	const cbox_group *right = b;

	if (left->count != right->count) {
		return left->count > right->count ? -1 : 1;
	}
	return (left->newest < right->newest) - (left->newest > right->newest);
}

size_t cbox_groups_join(cbox_group *groups, size_t count)
{
	size_t kept = 0;

	qsort(groups, count, sizeof(*groups), compare_fingerprints);
	for (size_t i = 0; i < count; i++) {
		if (kept == 0 || compare_fingerprints(&groups[kept - 1], &groups[i]) != 0) {
			groups[kept++] = groups[i];
			continue;
		}

		cbox_group *group = &groups[kept - 1];
		group->count += groups[i].count;
		group->first_ns = CBOX_MIN(group->first_ns, groups[i].first_ns);
		group->last_ns = CBOX_MAX(group->last_ns, groups[i].last_ns);
		group->newest = CBOX_MAX(group->newest, groups[i].newest);
	}
	qsort(groups, kept, sizeof(*groups), compare_sizes);
	return kept;
}
