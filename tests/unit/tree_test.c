#include <stdio.h>
#include <stdlib.h>

#include "sandbox.h"
#include "spool/tree_builder.h"
#include "suites.h"

enum { FUNCTIONS = 40, STACKS = 200, DEPTH = 12 };

static uint32_t numbered_frame(cbox_builder *builder, uint32_t number)
{
	char name[16];

	snprintf(name, sizeof(name), "f%u", number);
	return cbox_builder_frame(builder, cbox_str_of(name), CBOX_LITERAL("/app.php"), number);
}

/* Returns the leaf. A frame's line is its number, which lets a test read the path back. */
static uint32_t add_stack(cbox_builder *builder, const uint32_t *numbers, uint32_t depth)
{
	uint32_t node = 0;

	for (uint32_t i = 0; i < depth; i++) {
		node = cbox_builder_child(builder, node, numbered_frame(builder, numbers[i]));
	}
	return node;
}

static void assert_path(const cbox_tree *tree, uint32_t node, const uint32_t *numbers, uint32_t depth)
{
	for (; depth > 0; depth--, node = tree->nodes[node].parent) {
		ck_assert_uint_eq(tree->frames[tree->nodes[node].frame].line, numbers[depth - 1]);
	}
	ck_assert_uint_eq(node, 0);
}

static void assert_ranks(const cbox_tree *tree, const uint64_t *ticks_by_number)
{
	cbox_rank top[FUNCTIONS];
	int expected = 0;
	int count = cbox_tree_rank(tree, CBOX_COST_TICKS, top, FUNCTIONS);

	for (int i = 0; i < FUNCTIONS; i++) {
		expected += ticks_by_number[i] > 0;
	}
	ck_assert_int_eq(count, expected);
	for (int i = 0; i < count; i++) {
		ck_assert_uint_eq(top[i].cost, ticks_by_number[tree->frames[top[i].frame].line]);
		ck_assert(i == 0 || top[i - 1].cost > top[i].cost ||
			  (top[i - 1].cost == top[i].cost && top[i - 1].frame < top[i].frame));
	}
}

static void assert_round_trip(const cbox_tree *tree)
{
	cbox_record record = example_record(CBOX_KIND_PROFILE);
	const char *problem;
	cbox_record decoded;

	record.tree = *tree;
	const blob contents = blob_of_record(&record);
	assert_ok(cbox_record_decode(contents.bytes, contents.size, &decoded, &problem));
	assert_same_record(&decoded, &record);
	free(contents.bytes);
}

static void check_random_tree(cbox_builder *builder)
{
	const uint32_t stack_count = 1 + random_below(STACKS);
	const uint32_t variety = 1 + random_below(FUNCTIONS);
	uint32_t stacks[STACKS][DEPTH];
	uint32_t depths[STACKS];
	uint32_t leaves[STACKS];
	uint64_t ticks[FUNCTIONS] = {0};

	for (uint32_t i = 0; i < stack_count; i++) {
		const uint32_t cost = random_below(3);

		depths[i] = 1 + random_below(DEPTH);
		for (uint32_t level = 0; level < DEPTH; level++) {
			stacks[i][level] = random_below(variety);
		}
		leaves[i] = add_stack(builder, stacks[i], depths[i]);
		cbox_builder_costs(builder, leaves[i])[CBOX_COST_TICKS] += cost;
		ticks[stacks[i][depths[i] - 1]] += cost;
	}
	for (uint32_t i = 0; i < stack_count; i++) {
		ck_assert_uint_eq(add_stack(builder, stacks[i], depths[i]), leaves[i]);
	}

	const cbox_tree tree = cbox_builder_tree(builder);
	for (uint32_t i = 0; i < stack_count; i++) {
		assert_path(&tree, leaves[i], stacks[i], depths[i]);
	}
	assert_ranks(&tree, ticks);
	assert_round_trip(&tree);
}

START_TEST(random_trees_keep_every_path_and_cost_across_resets)
{
	cbox_builder *builder = cbox_builder_create(FUNCTIONS, STACKS * DEPTH + 1, CBOX_PROFILE_WIDTH);

	random_seed(1);
	for (int round = 0; round < 60; round++) {
		check_random_tree(builder);
		cbox_builder_reset(builder);
	}
	cbox_builder_destroy(builder);
}

START_TEST(a_frame_is_its_name_file_and_line)
{
	const struct {
		cbox_str name, file;
		uint32_t line;
	} frames[] = {
		{CBOX_LITERAL("ab"), CBOX_LITERAL("c"), 1},   {CBOX_LITERAL("ab"), CBOX_LITERAL("c"), 2},
		{CBOX_LITERAL("a"), CBOX_LITERAL("bc"), 1},   {CBOX_LITERAL("ab"), CBOX_LITERAL(""), 1},
		{CBOX_LITERAL("a\0x"), CBOX_LITERAL("c"), 1}, {CBOX_LITERAL("a\0y"), CBOX_LITERAL("c"), 1},
	};
	cbox_builder *builder = cbox_builder_create(64, 64, 1);

	for (uint32_t i = 0; i < 2 * CBOX_COUNT(frames); i++) {
		const uint32_t id = i % CBOX_COUNT(frames);

		ck_assert_uint_eq(cbox_builder_frame(builder, frames[id].name, frames[id].file, frames[id].line), id);
		const cbox_tree tree = cbox_builder_tree(builder);
		ck_assert(cbox_str_equals(cbox_frame_name(&tree, id), frames[id].name));
		ck_assert(cbox_str_equals(cbox_frame_file(&tree, id), frames[id].file));
	}
	cbox_builder_destroy(builder);
}

START_TEST(a_full_builder_refuses_what_is_new_and_still_finds_the_rest)
{
	cbox_builder *builder = cbox_builder_create(64, 32, 1);

	for (int round = 0; round < 3; round++) {
		for (uint32_t i = 0; i < 64; i++) {
			ck_assert_uint_eq(numbered_frame(builder, i), i);
			ck_assert_uint_eq(cbox_builder_child(builder, 0, i), i < 31 ? i + 1 : CBOX_TREE_FULL);
		}
		ck_assert_uint_eq(numbered_frame(builder, 64), CBOX_TREE_FULL);
		ck_assert_uint_eq(numbered_frame(builder, 7), 7);
		ck_assert_uint_eq(cbox_builder_child(builder, 0, 7), 8);
		cbox_builder_reset(builder);
		ck_assert_uint_eq(cbox_builder_tree(builder).node_count, 1);
		ck_assert_uint_eq(cbox_builder_tree(builder).frame_count, 0);
		ck_assert_uint_eq(cbox_builder_tree(builder).text_size, 0);
	}
	cbox_builder_destroy(builder);
}

START_TEST(the_longest_names_never_overrun_the_text)
{
	static char name[UINT16_MAX];
	cbox_builder *builder = cbox_builder_create(64, 64, 1);

	for (uint32_t i = 0; i < 64; i++) {
		memset(name, (int)i, sizeof(name));
		const uint32_t frame =
			cbox_builder_frame(builder, (cbox_str){name, sizeof(name)}, CBOX_LITERAL("f"), 1);
		const cbox_tree tree = cbox_builder_tree(builder);

		ck_assert(cbox_tree_is_sound(&tree, 1));
		ck_assert(frame == CBOX_TREE_FULL ||
			  cbox_str_equals(cbox_frame_name(&tree, frame), (cbox_str){name, sizeof(name)}));
	}
	cbox_builder_destroy(builder);
}

START_TEST(ranks_stop_at_the_limit_and_read_one_column)
{
	const cbox_tree tree = example_record(CBOX_KIND_PROFILE).tree;
	const cbox_tree empty = {0};
	cbox_rank top[3];

	ck_assert_int_eq(cbox_tree_rank(&tree, CBOX_COST_TICKS, top, 2), 2);
	ck_assert(top[0].frame == 1 && top[0].cost == 598 && top[1].frame == 0 && top[1].cost == 20);
	ck_assert_int_eq(cbox_tree_rank(&tree, CBOX_COST_WAIT_NS, top, 3), 1);
	ck_assert(top[0].frame == 2 && top[0].cost == 190000000);
	ck_assert_int_eq(cbox_tree_rank(&tree, CBOX_COST_TICKS, top, 0), 0);
	ck_assert_int_eq(cbox_tree_rank(&empty, CBOX_COST_TICKS, top, 3), 0);
}

void add_tree_tests(TCase *tests)
{
	tcase_add_test(tests, random_trees_keep_every_path_and_cost_across_resets);
	tcase_add_test(tests, a_frame_is_its_name_file_and_line);
	tcase_add_test(tests, a_full_builder_refuses_what_is_new_and_still_finds_the_rest);
	tcase_add_test(tests, the_longest_names_never_overrun_the_text);
	tcase_add_test(tests, ranks_stop_at_the_limit_and_read_one_column);
}
