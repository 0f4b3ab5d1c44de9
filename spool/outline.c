#include "outline.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
	cbox_str name;
	uint32_t first_node; /* Of those that have this frame, or 0. */
} frame_use;

typedef struct {
	uint32_t next_node; /* With the same frame, or 0. */
	uint32_t below;	    /* How many nodes are below this one. */
	uint32_t placed;    /* How many of those have their place. */
	uint32_t place;	    /* In the order: first counted from its parent's, then from the start. */
} node_place;

static int compare_names(const void *a, const void *b)
{
	const frame_use *left = a;
	const frame_use *right = b;
	const int order = memcmp(left->name.bytes, right->name.bytes, CBOX_MIN(left->name.size, right->name.size));

	return order != 0 ? order : (int)left->name.size - (int)right->name.size;
}

static void add_up(const cbox_tree *tree, cbox_outline *outline, node_place *places)
{
	const size_t width = outline->width;

	for (uint32_t node = tree->node_count - 1; node > 0; node--) {
		const uint32_t parent = tree->nodes[node].parent;

		places[parent].below += places[node].below + 1;
		for (unsigned column = 0; column < width; column++) {
			outline->totals[node * width + column] += cbox_node_cost(tree, node, column);
			outline->totals[parent * width + column] += outline->totals[node * width + column];
		}
	}
}

/* Only the frames are sorted, and a tree has far fewer of them than nodes. */
static void place_among_siblings(const cbox_tree *tree, frame_use *uses, node_place *places)
{
	for (uint32_t frame = 0; frame < tree->frame_count; frame++) {
		uses[frame].name = cbox_frame_name(tree, frame);
	}
	for (uint32_t node = 1; node < tree->node_count; node++) {
		places[node].next_node = uses[tree->nodes[node].frame].first_node;
		uses[tree->nodes[node].frame].first_node = node;
	}
	qsort(uses, tree->frame_count, sizeof(*uses), compare_names);

	for (uint32_t i = 0; i < tree->frame_count; i++) {
		for (uint32_t node = uses[i].first_node; node != 0; node = places[node].next_node) {
			node_place *parent = &places[tree->nodes[node].parent];

			places[node].place = parent->placed + 1;
			parent->placed += places[node].below + 1;
		}
	}
}

int cbox_outline_make(const cbox_tree *tree, cbox_outline *out)
{
	frame_use *uses = calloc((size_t)tree->frame_count + 1, sizeof(*uses));
	node_place *places = calloc(tree->node_count, sizeof(*places));
	int rc = 0;

	*out = (cbox_outline){
		.order = calloc(tree->node_count, sizeof(*out->order)),
		.depths = calloc(tree->node_count, sizeof(*out->depths)),
		.totals = calloc(tree->cost_count, sizeof(*out->totals)),
		.width = tree->cost_count / tree->node_count,
	};
	if (uses == NULL || places == NULL || out->order == NULL || out->depths == NULL || out->totals == NULL) {
		cbox_outline_free(out);
		rc = -ENOMEM;
		goto done;
	}

	add_up(tree, out, places);
	place_among_siblings(tree, uses, places);
	for (uint32_t node = 1; node < tree->node_count; node++) {
		const uint32_t parent = tree->nodes[node].parent;

		places[node].place += places[parent].place;
		out->order[places[node].place] = node;
		out->depths[node] = out->depths[parent] + 1;
	}

done:
	free(places);
	free(uses);
	return rc;
}

void cbox_outline_free(cbox_outline *outline)
{
	free(outline->order);
	free(outline->depths);
	free(outline->totals);
	*outline = (cbox_outline){0};
}
