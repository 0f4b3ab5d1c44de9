/*
 * profile.stacks and profile.frames: as much of the CPU call tree as fits,
 * heaviest paths first. What is left out below a node becomes its child
 * <pruned>, so that the total and every kept node's ticks stay true.
 */
#include <stdio.h>
#include <stdlib.h>

#include "otlp/event.h"

#define PRUNED_FRAME "<pruned>"

typedef struct {
	uint64_t total;	 /* Its ticks, with all those below it. */
	uint64_t pruned; /* The ticks below it in nodes that are not kept. */
	uint32_t number; /* In the output. 0 for the root, and for one that is not kept. */
} branch;

typedef struct {
	const cbox_tree *tree;
	branch *branches;
	uint32_t *frame_numbers; /* In the output, plus one. */
	json_t *stacks;
	json_t *frames;
	size_t triple_bytes; /* At most. */
	size_t bytes;	     /* At most, with the <pruned> nodes that would be needed now. */
} pruning;

static void weigh(pruning *state)
{
	const cbox_tree *tree = state->tree;

	for (uint32_t node = tree->node_count - 1; node > 0; node--) {
		branch *each = &state->branches[node];

		each->total = each->pruned + cbox_node_cost(tree, node, CBOX_COST_TICKS);
		state->branches[tree->nodes[node].parent].pruned += each->total;
	}
}

/* Ties go to the lower index, which keeps a parent before its children. */
static int heaviest_first(const void *a, const void *b, void *context)
{
	const branch *branches = context;
	const uint32_t left = *(const uint32_t *)a;
	const uint32_t right = *(const uint32_t *)b;

	if (branches[left].total != branches[right].total) {
		return branches[left].total > branches[right].total ? -1 : 1;
	}
	return (left > right) - (left < right);
}

static void add_triple(pruning *state, uint32_t parent, size_t frame, uint64_t ticks)
{
	json_array_append_new(state->stacks,
			      json_pack("[IIo]", (json_int_t)parent, (json_int_t)frame, cbox_json_count(ticks)));
}

/* False once there is no room. */
static bool keep(pruning *state, uint32_t node, size_t room)
{
	const cbox_node *link = &state->tree->nodes[node];
	branch *self = &state->branches[node];
	branch *parent = &state->branches[link->parent];
	uint32_t *frame_number = &state->frame_numbers[link->frame];
	json_t *frame = *frame_number == 0 ? cbox_json_frame(state->tree, link->frame) : NULL;
	const size_t triples = (size_t)(self->pruned > 0) + (parent->pruned != self->total);
	const size_t bytes =
		state->bytes + triples * state->triple_bytes + (frame != NULL ? cbox_json_size(frame) + 1 : 0);

	/* A parent is missing only if its ticks overflowed. */
	if (bytes > room || (link->parent != 0 && parent->number == 0)) {
		json_decref(frame);
		return false;
	}
	if (frame != NULL) {
		json_array_append_new(state->frames, frame);
		*frame_number = (uint32_t)json_array_size(state->frames);
	}
	add_triple(state, parent->number, *frame_number - 1, cbox_node_cost(state->tree, node, CBOX_COST_TICKS));
	self->number = (uint32_t)json_array_size(state->stacks);
	parent->pruned -= self->total;
	state->bytes = bytes;
	return true;
}

static void keep_heaviest(pruning *state, size_t room)
{
	uint32_t *order = cbox_allocate(state->tree->node_count, sizeof(*order));
	size_t count = 0;

	for (uint32_t node = 1; node < state->tree->node_count; node++) {
		if (state->branches[node].total > 0) {
			order[count++] = node;
		}
	}
	qsort_r(order, count, sizeof(*order), heaviest_first, state->branches);
	for (size_t i = 0; i < count && keep(state, order[i], room);) {
		i++;
	}
	free(order);
}

/* False if nothing was left out. */
static bool mark_pruned(pruning *state)
{
	const size_t kept = json_array_size(state->stacks);

	for (uint32_t node = 0; node < state->tree->node_count; node++) {
		const branch *each = &state->branches[node];

		if ((node == 0 || each->number != 0) && each->pruned > 0) {
			add_triple(state, each->number, json_array_size(state->frames), each->pruned);
		}
	}
	if (json_array_size(state->stacks) == kept) {
		return false;
	}
	json_array_append_new(state->frames, json_pack("{ss}", "function", PRUNED_FRAME));
	return true;
}

void cbox_event_add_call_tree(cbox_attributes *attributes, const cbox_tree *tree)
{
	if (tree->node_count == 0) {
		return;
	}

	pruning state = {
		.tree = tree,
		.branches = cbox_allocate(tree->node_count, sizeof(branch)),
		.frame_numbers = cbox_allocate(tree->frame_count, sizeof(uint32_t)),
		.stacks = json_array(),
		.frames = json_array(),
	};

	weigh(&state);
	/* There is never room for 10,000 nodes. */
	state.triple_bytes =
		(size_t)snprintf(NULL, 0, "[9999,9999,%llu],", (unsigned long long)state.branches[0].pruned);
	state.bytes = state.triple_bytes + sizeof("[][{\"function\":\"" PRUNED_FRAME "\"}]");
	keep_heaviest(&state, cbox_attributes_room(attributes));
	if (mark_pruned(&state)) {
		cbox_attributes_set(attributes, "cbox.truncated", json_true());
	}
	cbox_attributes_set_list(attributes, "profile.frames", state.frames, SIZE_MAX);
	cbox_attributes_set_list(attributes, "profile.stacks", state.stacks, SIZE_MAX);
	free(state.branches);
	free(state.frame_numbers);
}
