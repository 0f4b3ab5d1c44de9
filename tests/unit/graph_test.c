#include <stdio.h>

#include "sandbox.h"
#include "spool/graph.h"
#include "spool/tree_builder.h"
#include "suites.h"

#define MAX_FUNCTIONS 24
#define VERTICES (2 * MAX_FUNCTIONS + 1)
#define TREES_PER_SEED 100

/* ck_assert() costs a system call even when it holds. */
#define require(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

enum { TIME, CALLS, BYTES, WIDTH };

static cbox_builder *make_builder(uint32_t functions, uint32_t max_nodes)
{
	cbox_builder *builder = cbox_builder_create(MAX_FUNCTIONS, max_nodes, WIDTH);

	for (uint32_t i = 0; i < functions; i++) {
		require(cbox_builder_frame(builder, (cbox_str){&(char){(char)('a' + i)}, 1}, CBOX_LITERAL(""), 0) == i);
	}
	return builder;
}

static uint32_t add_call(cbox_builder *builder, uint32_t parent, uint32_t frame, uint64_t time)
{
	const uint32_t node = cbox_builder_child(builder, parent, frame);

	cbox_builder_costs(builder, node)[TIME] += time;
	cbox_builder_costs(builder, node)[CALLS]++;
	return node;
}

/* A run of a program. In some, most calls go to a later function, so that only a few functions are on loops. */
static cbox_builder *random_run(void)
{
	const uint32_t functions = 2 + random_below(MAX_FUNCTIONS - 1);
	const uint32_t depth_bias = 2 + random_below(4);
	const uint32_t orderliness = 1U << random_below(7);
	cbox_builder *builder = make_builder(functions, 1000);
	uint32_t node = add_call(builder, 0, 0, 1);

	for (uint32_t steps = random_below(300); steps > 0; steps--) {
		const cbox_node at = cbox_builder_tree(builder).nodes[node];
		const uint32_t lowest = random_below(orderliness) == 0 ? 1 : at.frame + 1;

		if (lowest < functions && (node == 1 || random_below(depth_bias) != 0)) {
			node = add_call(builder, node, lowest + random_below(functions - lowest), random_below(1000));
			cbox_builder_costs(builder, node)[BYTES] += random_below(2) * (uint64_t)random_below(64);
		} else if (node != 1) {
			node = at.parent;
		}
	}
	return builder;
}

/* Turns "calls" into "calls, directly or not". */
static void close_transitively(bool reaches[VERTICES][VERTICES])
{
	for (int via = 0; via < VERTICES; via++) {
		for (int from = 0; from < VERTICES; from++) {
			for (int to = 0; reaches[from][via] && to < VERTICES; to++) {
				reaches[from][to] |= reaches[via][to];
			}
		}
	}
}

static void check_no_loop_and_plain_cycles(const cbox_graph *graph)
{
	bool reaches[VERTICES][VERTICES] = {0};

	for (const cbox_edge *edge = graph->edges; edge < graph->edges + graph->first_edges[graph->root + 1]; edge++) {
		require(edge->calls > 0);
		require(!CBOX_VERTEX_IS_CYCLE(edge->caller) || edge->callee == edge->caller - 1);
		reaches[edge->caller][edge->callee] = true;
	}
	close_transitively(reaches);
	for (uint32_t vertex = 0; vertex < graph->root; vertex++) {
		require(!reaches[vertex][vertex]);
		require(reaches[graph->root][vertex] == (graph->calls[vertex] > 0));
	}
}

static void check_flow(const cbox_graph *graph, unsigned column)
{
	const uint64_t total = cbox_graph_inclusive(graph, graph->root)[column];
	uint64_t in[VERTICES] = {0};
	uint64_t out[VERTICES] = {0};
	uint64_t self_sum = 0;

	for (const cbox_edge *edge = graph->edges; edge < graph->edges + graph->first_edges[graph->root + 1]; edge++) {
		require(edge->costs[column] <= total);
		in[edge->callee] += edge->costs[column];
		out[edge->caller] += edge->costs[column];
	}
	for (uint32_t vertex = 0; vertex < graph->root; vertex++) {
		const uint64_t self = cbox_graph_self(graph, vertex)[column];

		require(in[vertex] == self + out[vertex] && in[vertex] <= total);
		require(in[vertex] == cbox_graph_inclusive(graph, vertex)[column]);
		require(!CBOX_VERTEX_IS_CYCLE(vertex) || self == 0);
		self_sum += self;
	}
	require(self_sum == total && in[0] == total);
}

/* Returns how many functions are on no loop. */
static unsigned check_against_tree(const cbox_graph *graph, const cbox_tree *tree, unsigned column)
{
	bool reaches[VERTICES][VERTICES] = {0};
	uint64_t self[MAX_FUNCTIONS] = {0};
	uint64_t inclusive[MAX_FUNCTIONS] = {0};
	unsigned loop_free = 0;

	for (uint32_t node = 1; node < tree->node_count; node++) {
		const cbox_node at = tree->nodes[node];

		reaches[tree->nodes[at.parent].frame][at.frame] |= at.parent != 0;
		self[at.frame] += cbox_node_cost(tree, node, column);
		for (uint32_t above = node; above != 0; above = tree->nodes[above].parent) {
			inclusive[tree->nodes[above].frame] += cbox_node_cost(tree, node, column);
		}
	}
	close_transitively(reaches);
	for (uint32_t frame = 0; frame < tree->frame_count; frame++) {
		const uint32_t vertex = 2 * frame;

		require(cbox_graph_self(graph, vertex)[column] == self[frame]);
		require(column != CALLS || graph->calls[vertex] == self[frame]);
		if (!reaches[frame][frame]) {
			require(graph->calls[vertex + 1] == 0);
			require(cbox_graph_inclusive(graph, vertex)[column] == inclusive[frame]);
			loop_free += frame != 0 && inclusive[frame] > 0;
		}
	}
	return loop_free;
}

START_TEST(every_invariant_holds_on_random_runs)
{
	unsigned loop_free = 0;
	unsigned cycles = 0;

	random_seed(_i);
	for (int i = 0; i < TREES_PER_SEED; i++) {
		cbox_builder *builder = random_run();
		const cbox_tree tree = cbox_builder_tree(builder);
		cbox_graph graph;

		assert_ok(cbox_graph_make(&tree, CALLS, &graph));
		check_no_loop_and_plain_cycles(&graph);
		for (unsigned column = 0; column < WIDTH; column++) {
			check_flow(&graph, column);
			loop_free += check_against_tree(&graph, &tree, column);
		}
		cycles += graph.calls[3] > 0;
		cbox_graph_free(&graph);
		cbox_builder_destroy(builder);
	}
	ck_assert_msg(loop_free > TREES_PER_SEED && cycles > 10, "the runs are too alike: %u, %u", loop_free, cycles);
}

/* Each letter is a call that takes 1 ns, and each dot a return. In an edge, a capital is that function's cycle. */
static const struct {
	const char *run;
	const char *edges; /* Caller, callee, calls/time. */
} shapes[] = {
	{"abc.c", "ab1/3 bc2/2 "},
	{"abbb", "aB1/3 Bb3/3 "},
	/* The loop through c is broken once b has moved. */
	{"abcbc", "aB1/4 bc2/2 Bb2/4 "},
	/* A call that does not recurse keeps its edge. */
	{"abb..cb", "aB1/2 ac1/2 Bb2/2 cb1/1 "},
	/* Neither recurses, but together they are a loop. */
	{"abc..cb", "ab1/2 aB1/1 ac1/1 bc1/1 Bb1/1 "},
};

static char letter_of(uint32_t vertex)
{
	return (char)((CBOX_VERTEX_IS_CYCLE(vertex) ? 'A' : 'a') + CBOX_VERTEX_FRAME(vertex));
}

START_TEST(each_shape_gives_its_graph)
{
	cbox_builder *builder = make_builder(3, 100);
	char edges[200] = "";
	uint32_t node = 0;
	cbox_graph graph;

	for (const char *step = shapes[_i].run; *step != '\0'; step++) {
		node = *step == '.' ? cbox_builder_tree(builder).nodes[node].parent
				    : add_call(builder, node, (uint32_t)(*step - 'a'), 1);
	}

	const cbox_tree tree = cbox_builder_tree(builder);
	assert_ok(cbox_graph_make(&tree, CALLS, &graph));
	for (const cbox_edge *edge = graph.edges; edge->caller != graph.root; edge++) {
		(void)snprintf(edges + strlen(edges), sizeof(edges) - strlen(edges), "%c%c%d/%d ",
			       letter_of(edge->caller), letter_of(edge->callee), (int)edge->calls,
			       (int)edge->costs[TIME]);
	}
	ck_assert_str_eq(edges, shapes[_i].edges);
	cbox_graph_free(&graph);
	cbox_builder_destroy(builder);
}

START_TEST(a_path_of_any_depth_needs_no_stack)
{
	const uint32_t depth = 300000;
	cbox_builder *builder = make_builder(4, depth + 2);
	cbox_graph graph;

	for (uint32_t i = 0, node = add_call(builder, 0, 0, 0); i < depth; i++) {
		node = add_call(builder, node, 1 + i % 3, 1);
	}

	const cbox_tree tree = cbox_builder_tree(builder);
	assert_ok(cbox_graph_make(&tree, CALLS, &graph));
	check_no_loop_and_plain_cycles(&graph);
	check_flow(&graph, TIME);
	ck_assert_uint_eq(cbox_graph_inclusive(&graph, 2)[TIME], depth);
	ck_assert_uint_eq(cbox_graph_inclusive(&graph, 6)[TIME], depth / 3);
	cbox_graph_free(&graph);
	cbox_builder_destroy(builder);
}

void add_graph_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_invariant_holds_on_random_runs, 1, 21);
	tcase_add_loop_test(tests, each_shape_gives_its_graph, 0, CBOX_COUNT(shapes));
	tcase_add_test(tests, a_path_of_any_depth_needs_no_stack);
}
