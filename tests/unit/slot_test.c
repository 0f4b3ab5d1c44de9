#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandbox.h"
#include "spool/slot.h"
#include "suites.h"

enum { CRUMBS = 16 };

static cbox_claim claim;

/* Leaves in a slot what the extension would for the example crash. */
static cbox_slot *claim_with_open_unit(void)
{
	const cbox_record example = example_record(CBOX_KIND_CRASH);

	assert_ok(cbox_slot_claim(&spool, CRUMBS, &claim));
	cbox_slot *slot = claim.slot;
	cbox_stack *stack = &slot->stacks[1];

	slot->head.stamp = *example.stamp;
	slot->head.unit = *example.unit;
	slot->head.unit_began_ns = 100 * CBOX_SECOND;
	slot->head.seen_ns = slot->head.unit_began_ns + (int64_t)example.unit->duration_ns;
	slot->head.epoch_ns = (int64_t)example.time_ns - slot->head.seen_ns;
	slot->head.operation_began_ns = slot->head.seen_ns - 180 * CBOX_MS;
	CBOX_TEXT_SET(slot->head.operation, CBOX_LITERAL("pdo.connect"));
	slot->head.fault = *example.fault;

	stack->text_size = example.tree.text_size;
	stack->frame_count = example.tree.frame_count;
	stack->seen_ns = slot->head.seen_ns - 40 * CBOX_MS;
	memcpy(stack->text, example.tree.text, stack->text_size);
	memcpy(stack->frames, example.tree.frames, stack->frame_count * sizeof(cbox_frame));
	slot->head.stack = 2;

	slot->native.frame_count = example.native_frame_count;
	slot->native.module_count = example.module_count;
	memcpy(slot->native.frames, example.native_frames, example.native_frame_count * sizeof(cbox_native_frame));
	memcpy(slot->native.modules, example.modules, example.module_count * sizeof(cbox_module));

	for (uint64_t seq = 1; seq <= CRUMBS + 5; seq++) {
		slot->crumbs[(seq - 1) % CRUMBS] = (cbox_crumb){.seq = seq, .type = CBOX_CRUMB_USER};
		slot->head.crumbs_written = seq;
	}
	slot->head.unit_open = 1;
	return slot;
}

static void end_at_stage(unsigned stage)
{
	claim_with_open_unit()->head.crash_stage = stage;
}

static void leave_remains(cbox_stage stage)
{
	assert_exits_cleanly(spawn(end_at_stage, stage));
}

static cbox_record collect_the_one(cbox_kind kind)
{
	cbox_entry entry;

	assert_ok(cbox_slots_collect(&spool));
	assert_ok(cbox_slots_collect(&spool));
	ck_assert_uint_eq(count_files(CBOX_PENDING), 1);
	return read_oldest(CBOX_PENDING, kind, &entry);
}

static void assert_nothing_to_collect(void)
{
	assert_ok(cbox_slots_collect(&spool));
	ck_assert_uint_eq(count_files(CBOX_PENDING), 0);
}

START_TEST(the_crash_of_a_dead_process_is_published_once_and_whole)
{
	const cbox_record expected = example_record(CBOX_KIND_CRASH);

	open_spool();
	leave_remains(CBOX_STAGE_NATIVE_STACK);

	const cbox_record record = collect_the_one(CBOX_KIND_CRASH);
	ck_assert_uint_eq(record.time_ns, expected.time_ns);
	ck_assert_mem_eq(record.stamp, expected.stamp, sizeof(cbox_stamp));
	ck_assert_mem_eq(record.unit, expected.unit, sizeof(cbox_unit));
	ck_assert_mem_eq(record.fault, expected.fault, sizeof(cbox_fault));
	assert_str(CBOX_TEXT_GET(record.death->operation), "pdo.connect");
	ck_assert_uint_eq(record.death->operation_elapsed_ns, 180 * CBOX_MS);
	ck_assert_uint_eq(record.tree.frame_count, 3);
	assert_str(cbox_frame_name(&record.tree, 1), "App\\Cart::total");
	ck_assert_uint_eq(record.native_frame_count, 3);
	ck_assert_uint_eq(record.module_count, 2);
	ck_assert_uint_eq(record.crumb_count, CRUMBS);
	for (uint32_t i = 0; i < CRUMBS; i++) {
		ck_assert_uint_eq(record.crumbs[i].seq, 6 + i);
	}
}

START_TEST(an_open_unit_with_no_crash_means_that_it_was_killed)
{
	open_spool();
	leave_remains(CBOX_STAGE_NONE);

	const cbox_record record = collect_the_one(CBOX_KIND_KILLED);
	ck_assert_ptr_null(record.fault);
	ck_assert_uint_eq(record.native_frame_count, 0);
	ck_assert_uint_eq(record.tree.frame_count, 3);
	ck_assert_uint_eq(record.death->stack_age_ns, 40 * CBOX_MS);
}

START_TEST(a_live_process_is_never_reported)
{
	open_spool();
	claim_with_open_unit();
	assert_nothing_to_collect();
	cbox_slot_release(&claim);
	assert_nothing_to_collect();
}

START_TEST(the_next_owner_publishes_a_crash_before_it_reuses_the_slot)
{
	open_spool();
	for (int i = 0; i < 3; i++) {
		leave_remains(CBOX_STAGE_BASIC);
	}
	assert_ok(cbox_slot_claim(&spool, CRUMBS, &claim));
	ck_assert_uint_eq(count_records(CBOX_PENDING, CBOX_KIND_CRASH), 3);
	ck_assert_uint_eq(count_files(CBOX_SLOTS), 1);
	ck_assert(claim.slot->head.crash_stage == 0 && claim.slot->head.unit_open == 0 && claim.slot->head.stack == 0);
	ck_assert_uint_eq(claim.slot->head.crumbs_written, 0);
}

START_TEST(a_collector_that_dies_before_clearing_the_slot_causes_no_repeat)
{
	open_spool();
	leave_remains(CBOX_STAGE_BASIC);
	assert_ok(chdir(spool.path));

	const blob uncleared = blob_read("slots/0");
	collect_the_one(CBOX_KIND_CRASH);
	deliver_oldest(CBOX_KIND_CRASH);
	blob_write(uncleared, CBOX_SLOTS, "0");
	assert_nothing_to_collect();
	free(uncleared.bytes);
}

static void claim_and_exit(unsigned crumb_capacity)
{
	assert_ok(cbox_slot_claim(&spool, crumb_capacity, &claim));
	claim.slot->crumbs[crumb_capacity - 1].seq = 1;
}

START_TEST(short_processes_leave_no_pile)
{
	open_spool();
	claim_with_open_unit();
	for (unsigned i = 0; i < 100; i++) {
		assert_exits_cleanly(spawn(claim_and_exit, i % 2 == 0 ? CRUMBS : CBOX_MAX_CRUMBS));
	}
	ck_assert_uint_eq(count_files(CBOX_SLOTS), 2);
	assert_nothing_to_collect();
}

static int child_ready[2];
static int test_over[2];

static void outlive_parent(unsigned unused)
{
	char byte = 0;

	(void)unused;
	cbox_slot_disown(&claim);
	close(test_over[1]);
	ck_assert_int_eq(write(child_ready[1], &byte, 1), 1);
	_exit((int)read(test_over[0], &byte, 1));
}

static void fork_and_crash(unsigned stage)
{
	end_at_stage(stage);
	spawn(outlive_parent, 0);
}

START_TEST(a_forked_child_does_not_hide_its_parents_crash)
{
	char byte;

	open_spool();
	assert_ok(pipe(child_ready));
	assert_ok(pipe(test_over));
	assert_exits_cleanly(spawn(fork_and_crash, CBOX_STAGE_BASIC));
	ck_assert_int_eq(read(child_ready[0], &byte, 1), 1);
	collect_the_one(CBOX_KIND_CRASH);
}

static void disown_and_crash(unsigned stage)
{
	cbox_slot_disown(&claim);
	end_at_stage(stage);
}

START_TEST(a_forked_child_takes_its_own_slot_and_leaves_its_parents_locked)
{
	open_spool();
	claim_with_open_unit();
	assert_exits_cleanly(spawn(disown_and_crash, CBOX_STAGE_BASIC));
	collect_the_one(CBOX_KIND_CRASH);
	ck_assert_uint_eq(claim.slot->head.unit_open, 1);
}

START_TEST(a_removed_or_cut_slot_is_not_intact)
{
	open_spool();
	claim_with_open_unit();
	ck_assert(cbox_mapping_is_intact(&claim.mapping));
	assert_ok(_i == 0 ? unlink(claim.mapping.path) : truncate(claim.mapping.path, 4096));
	ck_assert(!cbox_mapping_is_intact(&claim.mapping));
}

static void crash_as_a_later_release(unsigned stage)
{
	end_at_stage(stage);
	claim.slot->head.version++;
}

START_TEST(a_slot_of_a_newer_version_is_left_alone)
{
	open_spool();
	assert_exits_cleanly(spawn(crash_as_a_later_release, CBOX_STAGE_BASIC));
	assert_ok(chdir(spool.path));

	const blob before = blob_read("slots/0");
	assert_nothing_to_collect();
	assert_ok(cbox_slot_claim(&spool, CRUMBS, &claim));

	const blob after = blob_read("slots/0");
	ck_assert(after.size == before.size && memcmp(after.bytes, before.bytes, before.size) == 0);
	free(before.bytes);
	free(after.bytes);
}

/* What crashes a process may also have written over its slot. */
static void scribble_and_crash(unsigned seed)
{
	cbox_slot *slot = claim_with_open_unit();
	void *const targets[] = {&slot->head.stack,
				 &slot->head.crumbs_written,
				 &slot->head.operation,
				 &slot->stacks[1].text_size,
				 &slot->stacks[1].frame_count,
				 &slot->stacks[1].frames[0],
				 &slot->stacks[1].frames[1].name_size,
				 &slot->native.frame_count,
				 &slot->native.module_count,
				 &slot->native.frames[0].module,
				 &slot->crumbs[3]};

	random_seed(seed);
	for (int i = 0; i < 3; i++) {
		const uint32_t value = random_below(2) ? random_below(300) : UINT32_MAX - random_below(300);

		memcpy(targets[random_below(CBOX_COUNT(targets))], &value, sizeof(value));
	}
	slot->head.crash_stage = CBOX_STAGE_NATIVE_STACK;
}

START_TEST(a_crash_is_still_published_from_a_scribbled_slot)
{
	open_spool();
	for (unsigned seed = 0; seed < 100; seed++) {
		assert_exits_cleanly(spawn(scribble_and_crash, seed));
		ck_assert_int_eq(collect_the_one(CBOX_KIND_CRASH).fault->signal, SIGSEGV);
		deliver_oldest(CBOX_KIND_CRASH);
	}
}

START_TEST(deaths_beyond_the_limit_are_counted_and_leave_no_pile)
{
	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_RECORDS, 1);
	for (int i = 0; i < 5; i++) {
		leave_remains(CBOX_STAGE_BASIC);
	}
	collect_the_one(CBOX_KIND_CRASH);
	ck_assert_uint_eq(spool.control->ledgers[CBOX_KIND_CRASH].dropped, 4);
	ck_assert_uint_eq(count_files(CBOX_SLOTS), 1);
}

void add_slot_tests(TCase *tests)
{
	tcase_add_test(tests, the_crash_of_a_dead_process_is_published_once_and_whole);
	tcase_add_test(tests, an_open_unit_with_no_crash_means_that_it_was_killed);
	tcase_add_test(tests, a_live_process_is_never_reported);
	tcase_add_test(tests, the_next_owner_publishes_a_crash_before_it_reuses_the_slot);
	tcase_add_test(tests, a_collector_that_dies_before_clearing_the_slot_causes_no_repeat);
	tcase_add_test(tests, short_processes_leave_no_pile);
	tcase_add_test(tests, a_forked_child_does_not_hide_its_parents_crash);
	tcase_add_test(tests, a_forked_child_takes_its_own_slot_and_leaves_its_parents_locked);
	tcase_add_loop_test(tests, a_removed_or_cut_slot_is_not_intact, 0, 2);
	tcase_add_test(tests, a_slot_of_a_newer_version_is_left_alone);
	tcase_add_test(tests, a_crash_is_still_published_from_a_scribbled_slot);
	tcase_add_test(tests, deaths_beyond_the_limit_are_counted_and_leave_no_pile);
}
