#include "decouple.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
	uint32_t first_callee; /* Of those that cost anything, or 0. */
	uint32_t next_callee;
	uint32_t level;
	/* What entering the node overwrote in the chain. */
	uint32_t former_occupant;
	uint32_t former_level_of_function;
} visit;

/* The callers of the node at hand, after the moves so far. No function is in it twice. */
typedef struct {
	uint32_t *nodes;	     /* By level; the root is at 0. */
	uint32_t *level_of_function; /* By frame: where it was last put, which may since have been cut off. */
	visit *visits;		     /* By node. */
} chain;

static void enter(const cbox_tree *tree, const chain *path, uint32_t node, cbox_placement *placements)
{
	const cbox_node at = tree->nodes[node];
	visit *own = &path->visits[node];
	uint32_t level = path->level_of_function[at.frame];

	if (level != 0 && level <= path->visits[at.parent].level && tree->nodes[path->nodes[level]].frame == at.frame) {
		cbox_placement *outer = &placements[path->nodes[level]];

		outer->under_cycle = true;
		placements[node] = (cbox_placement){outer->caller, true, true, true};
	} else {
		level = path->visits[at.parent].level + 1;
		placements[node] = (cbox_placement){at.parent, true, false, false};
	}

	own->level = level;
	own->former_occupant = path->nodes[level];
	own->former_level_of_function = path->level_of_function[at.frame];
	path->nodes[level] = node;
	path->level_of_function[at.frame] = level;
}

static void leave(const cbox_tree *tree, const chain *path, uint32_t node)
{
	const visit *own = &path->visits[node];

	path->nodes[own->level] = own->former_occupant;
	path->level_of_function[tree->nodes[node].frame] = own->former_level_of_function;
}

static void link_callees(const cbox_tree *tree, visit *visits)
{
	const size_t width = tree->cost_count / tree->node_count;

	for (uint32_t node = tree->node_count - 1; node > 0; node--) {
		visit *caller = &visits[tree->nodes[node].parent];
		uint64_t any = visits[node].first_callee;

		for (size_t column = 0; any == 0 && column < width; column++) {
			any = tree->costs[node * width + column];
		}
		if (any != 0) {
			visits[node].next_callee = caller->first_callee;
			caller->first_callee = node;
		}
	}
}

/* Depth first, using up the lists of callees. */
static void walk(const cbox_tree *tree, const chain *path, cbox_placement *placements)
{
	for (uint32_t node = 0; node != 0 || path->visits[0].first_callee != 0;) {
		const uint32_t callee = path->visits[node].first_callee;

		if (callee != 0) {
			path->visits[node].first_callee = path->visits[callee].next_callee;
			enter(tree, path, callee, placements);
			node = callee;
		} else {
			leave(tree, path, node);
			node = tree->nodes[node].parent;
		}
	}
}

/* A call of a function that is already running goes beside the outer call. */
static int move_recursive_calls(const cbox_tree *tree, cbox_placement *placements)
{
	const chain path = {
		.nodes = calloc((size_t)tree->frame_count + 1, sizeof(uint32_t)),
		.level_of_function = calloc((size_t)tree->frame_count + 1, sizeof(uint32_t)),
		.visits = calloc(tree->node_count, sizeof(visit)),
	};
	const int rc = path.nodes != NULL && path.level_of_function != NULL && path.visits != NULL ? 0 : -ENOMEM;

	if (rc == 0) {
		link_callees(tree, path.visits);
		walk(tree, &path, placements);
	}
	free(path.nodes);
	free(path.level_of_function);
	free(path.visits);
	return rc;
}

static uint32_t function_of(const cbox_tree *tree, uint32_t node)
{
	return node != 0 ? tree->nodes[node].frame : tree->frame_count;
}

typedef struct {
	uint32_t first_call; /* A node whose caller is this function, or 0. The search uses the list up. */
	uint32_t searched_from;
	uint32_t finished; /* From 1, in the order in which the search left each function. */
	bool is_reached;
} function;

/* After a depth-first search, a call that goes to a function which finished later closes a loop. No other does. */
static void search(const cbox_tree *tree, function *functions, const uint32_t *next_calls)
{
	const uint32_t root = function_of(tree, 0);
	uint32_t finished = 0;
	uint32_t at = root;

	functions[root].is_reached = true;
	while (functions[root].finished == 0) {
		const uint32_t call = functions[at].first_call;

		if (call == 0) {
			functions[at].finished = ++finished;
			at = functions[at].searched_from;
			continue;
		}
		functions[at].first_call = next_calls[call];

		function *callee = &functions[function_of(tree, call)];
		if (!callee->is_reached) {
			callee->is_reached = true;
			callee->searched_from = at;
			at = function_of(tree, call);
		}
	}
}

/* f calling g in one place and g calling f in another is a loop too, though neither ever recursed. */
static int move_crossing_calls(const cbox_tree *tree, cbox_placement *placements)
{
	function *functions = calloc((size_t)tree->frame_count + 1, sizeof(*functions));
	uint32_t *next_calls = calloc(tree->node_count, sizeof(*next_calls));
	const int rc = functions != NULL && next_calls != NULL ? 0 : -ENOMEM;

	for (uint32_t node = tree->node_count - 1; rc == 0 && node > 0; node--) {
		if (placements[node].has_cost) {
			function *caller = &functions[function_of(tree, placements[node].caller)];

			next_calls[node] = caller->first_call;
			caller->first_call = node;
		}
	}
	if (rc == 0) {
		search(tree, functions, next_calls);
	}

	/* The root finishes last, so each climb ends. It passes only functions that are on the loop. */
	for (uint32_t node = 1; rc == 0 && node < tree->node_count; node++) {
		cbox_placement *place = &placements[node];
		const uint32_t finished = functions[function_of(tree, node)].finished;

		while (place->has_cost && functions[function_of(tree, place->caller)].finished <= finished) {
			place->caller = placements[place->caller].caller;
			place->under_cycle = true;
		}
	}

	free(functions);
	free(next_calls);
	return rc;
}

int cbox_decouple(const cbox_tree *tree, cbox_placement *placements)
{
	const int rc = move_recursive_calls(tree, placements);

	return rc < 0 ? rc : move_crossing_calls(tree, placements);
}
