#include "analysis/profile.h"

#include <stdlib.h>

#include "core/text.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

double cbox_profile_confidence(const cbox_profile *profile)
{
	const double samples = (double)profile->sample_count;
	const double exact = samples - (double)profile->timer_overruns - (double)profile->deferred_samples;

	if (exact <= 0) {
		return 0;
	}
	const unsigned parts = (unsigned)(exact / (samples + (double)profile->dropped) * 10000 + 0.5);
	return parts / 10000.0;
}

size_t cbox_profile_top_functions(const cbox_tree *tree, cbox_rank top[CBOX_TOP_COUNT])
{
	const int count = cbox_tree_rank(tree, CBOX_COST_TICKS, top, CBOX_TOP_COUNT);

	cbox_need(count < 0 ? NULL : top);
	return (size_t)count;
}

bool cbox_is_application_code(cbox_str file)
{
	return file.size > 0 && cbox_str_find(file, "/vendor/") == NULL;
}

/* Goes up from `node`. `known` holds each node's answer plus two, so no part of a path is walked a third time. */
static uint32_t nearest_application_frame(const cbox_tree *tree, uint32_t node, uint32_t *known)
{
	uint32_t at = node;

	while (at != 0 && known[at] == 0 && !cbox_is_application_code(cbox_frame_file(tree, tree->nodes[at].frame))) {
		at = tree->nodes[at].parent;
	}

	const uint32_t frame = at == 0 ? CBOX_NO_FRAME : known[at] != 0 ? known[at] - 2 : tree->nodes[at].frame;
	for (; node != at; node = tree->nodes[node].parent) {
		known[node] = frame + 2;
	}
	return frame;
}

static int compare_places(const void *a, const void *b)
{
	const cbox_wait *left = a;
	const cbox_wait *right = b;

	return left->frame != right->frame ? ORDER(left->frame, right->frame) : ORDER(left->caller, right->caller);
}

static int compare_waits(const void *a, const void *b)
{
	const cbox_wait *left = a;
	const cbox_wait *right = b;

	return left->wait_ns != right->wait_ns ? ORDER(right->wait_ns, left->wait_ns) : compare_places(a, b);
}

/* Adds up the waits of each function and caller. Returns how many are left. */
static size_t merge_waits(cbox_wait *waits, size_t count)
{
	size_t kept = 0;

	qsort(waits, count, sizeof(*waits), compare_places);
	for (size_t i = 0; i < count; i++) {
		if (kept > 0 && compare_places(&waits[kept - 1], &waits[i]) == 0) {
			waits[kept - 1].wait_ns += waits[i].wait_ns;
		} else {
			waits[kept++] = waits[i];
		}
	}
	return kept;
}

size_t cbox_profile_top_waits(const cbox_tree *tree, cbox_wait top[CBOX_TOP_COUNT])
{
	uint32_t *known = cbox_allocate(tree->node_count, sizeof(*known));
	cbox_wait *waits = cbox_allocate(tree->node_count, sizeof(*waits));
	size_t count = 0;

	for (uint32_t node = 1; node < tree->node_count; node++) {
		const uint64_t wait_ns = cbox_node_cost(tree, node, CBOX_COST_WAIT_NS);

		if (wait_ns > 0) {
			const uint32_t caller = nearest_application_frame(tree, tree->nodes[node].parent, known);

			waits[count++] = (cbox_wait){tree->nodes[node].frame, caller, wait_ns};
		}
	}
	count = merge_waits(waits, count);
	qsort(waits, count, sizeof(*waits), compare_waits);

	count = CBOX_MIN(count, CBOX_TOP_COUNT);
	memcpy(top, waits, count * sizeof(*waits));
	free(waits);
	free(known);
	return count;
}

static int compare_operations(const void *a, const void *b)
{
	return ORDER(((const cbox_operation *)b)->total_ns, ((const cbox_operation *)a)->total_ns);
}

cbox_operation *cbox_profile_operations(const cbox_record *record)
{
	cbox_operation *operations = cbox_allocate(record->operation_count, sizeof(*operations));

	for (uint32_t i = 0; i < record->operation_count; i++) {
		operations[i] = record->operations[i];
	}
	qsort(operations, record->operation_count, sizeof(*operations), compare_operations);
	return operations;
}
