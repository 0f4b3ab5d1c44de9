#include "tree.h"

#include <errno.h>
#include <stdlib.h>

static bool text_holds(const cbox_tree *tree, uint32_t offset, uint16_t size)
{
	return (uint64_t)offset + size <= tree->text_size;
}

bool cbox_tree_is_sound(const cbox_tree *tree, unsigned width)
{
	for (uint32_t i = 0; i < tree->frame_count; i++) {
		const cbox_frame *frame = &tree->frames[i];

		if (!text_holds(tree, frame->name_offset, frame->name_size) ||
		    !text_holds(tree, frame->file_offset, frame->file_size)) {
			return false;
		}
	}
	for (uint32_t i = 1; i < tree->node_count; i++) {
		if (tree->nodes[i].parent >= i || tree->nodes[i].frame >= tree->frame_count) {
			return false;
		}
	}
	if (tree->node_count == 0) {
		return tree->cost_count == 0;
	}
	return tree->cost_count % tree->node_count == 0 && tree->cost_count / tree->node_count >= width;
}

int cbox_tree_rank(const cbox_tree *tree, unsigned column, cbox_rank *top, unsigned limit)
{
	unsigned count = 0;

	if (tree->node_count <= 1 || limit == 0) {
		return 0;
	}

	uint64_t *totals = calloc(tree->frame_count, sizeof(*totals));
	if (totals == NULL) {
		return -ENOMEM;
	}
	for (uint32_t node = 1; node < tree->node_count; node++) {
		totals[tree->nodes[node].frame] += cbox_node_cost(tree, node, column);
	}

	/* An insertion into a short list: most frames fail the first comparison. */
	for (uint32_t frame = 0; frame < tree->frame_count; frame++) {
		const uint64_t cost = totals[frame];

		if (cost == 0 || (count == limit && cost <= top[count - 1].cost)) {
			continue;
		}
		unsigned at = count < limit ? count++ : count - 1;
		for (; at > 0 && top[at - 1].cost < cost; at--) {
			top[at] = top[at - 1];
		}
		top[at] = (cbox_rank){frame, cost};
	}

	free(totals);
	return (int)count;
}
