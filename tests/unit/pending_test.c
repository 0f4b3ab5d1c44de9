#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sandbox.h"
#include "suites.h"

static void open_with_room_for(int64_t records)
{
	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_RECORDS, records);
}

static void remove_by_hand(cbox_kind kind)
{
	cbox_entry entry;
	cbox_path path;

	read_oldest(CBOX_PENDING, kind, &entry);
	cbox_entry_path(&path, CBOX_PENDING, &entry);
	assert_ok(unlinkat(spool.fd, path.path, 0));
}

static void report_drops(void)
{
	assert_ok(cbox_pending_lock(&spool, true));
	assert_ok(cbox_pending_report_drops(&spool));
	cbox_pending_unlock(&spool);
}

/* Delivers every report, and sums those about `kind`. */
static uint64_t deliver_reports(cbox_kind kind)
{
	uint64_t count = 0;
	cbox_entry entry;

	while (count_records(CBOX_PENDING, CBOX_KIND_DROPPED) > 0) {
		const cbox_dropped *dropped = read_oldest(CBOX_PENDING, CBOX_KIND_DROPPED, &entry).dropped;

		count += dropped->kind == kind ? dropped->count : 0;
		deliver_oldest(CBOX_KIND_DROPPED);
	}
	return count;
}

START_TEST(a_record_goes_to_history_and_back_unchanged)
{
	const cbox_record expected = numbered_record(CBOX_KIND_CRASH, 1);
	cbox_entry entry;

	open_spool();
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	entry = deliver_oldest(CBOX_KIND_CRASH);
	ck_assert_uint_eq(count_files(CBOX_PENDING), 0);
	assert_ok(cbox_pending_requeue(&spool, &entry));
	ck_assert_uint_eq(count_files(CBOX_HISTORY) + count_files(CBOX_TMP), 0);

	const cbox_record actual = read_oldest(CBOX_PENDING, CBOX_KIND_ANY, &entry);
	assert_same_record(&actual, &expected);
}

START_TEST(adding_a_record_again_does_nothing_even_after_delivery)
{
	open_with_room_for(1);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	deliver_oldest(CBOX_KIND_CRASH);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	ck_assert_uint_eq(count_files(CBOX_PENDING), 0);
}

START_TEST(a_rejected_record_makes_room_stays_out_and_loses_its_mark_when_requeued)
{
	const cbox_record expected = numbered_record(CBOX_KIND_CRASH, 1);
	cbox_entry entry;

	open_with_room_for(1);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	read_oldest(CBOX_PENDING, CBOX_KIND_CRASH, &entry);
	assert_ok(cbox_pending_reject(&spool, &entry));
	ck_assert_int_eq(cbox_pending_reject(&spool, &entry), -ENOENT);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	ck_assert_uint_eq(count_files(CBOX_PENDING), 0);
	ck_assert_int_eq(spool.control->ledgers[CBOX_KIND_CRASH].pending.records, 0);
	ck_assert_int_eq(spool.control->ledgers[CBOX_KIND_CRASH].history.bytes, entry.size);

	const cbox_record actual = read_oldest(CBOX_HISTORY, CBOX_KIND_CRASH, &entry);
	assert_same_record(&actual, &expected);
	ck_assert(entry.is_rejected);

	assert_ok(cbox_pending_requeue(&spool, &entry));
	ck_assert(!deliver_oldest(CBOX_KIND_CRASH).is_rejected);
	ck_assert(holds_record(CBOX_HISTORY, CBOX_KIND_CRASH, 1));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 1);
}

START_TEST(profiles_never_push_out_crashes)
{
	open_with_room_for(3);
	for (uint32_t i = 0; i < 6; i++) {
		ck_assert_int_eq(add_record(CBOX_KIND_PROFILE, i), i < 3 ? 0 : -ENOBUFS);
	}
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	ck_assert_uint_eq(count_files(CBOX_PENDING), 4);
	ck_assert(holds_record(CBOX_PENDING, CBOX_KIND_PROFILE, 0));
}

START_TEST(the_byte_limit_is_exact)
{
	const cbox_record record = example_record(CBOX_KIND_PROFILE);
	const int64_t room_for_two = 2 * (int64_t)cbox_record_size(&record);

	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_BYTES, room_for_two - 1);
	assert_ok(add_record(CBOX_KIND_PROFILE, 1));
	ck_assert_int_eq(add_record(CBOX_KIND_PROFILE, 2), -ENOBUFS);
	cbox_limit_set(spool.control, CBOX_LIMIT_BYTES, room_for_two);
	assert_ok(add_record(CBOX_KIND_PROFILE, 2));
}

START_TEST(delivery_makes_room_and_a_requeue_needs_none)
{
	open_with_room_for(1);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	ck_assert_int_eq(add_record(CBOX_KIND_CRASH, 2), -ENOBUFS);

	const cbox_entry delivered = deliver_oldest(CBOX_KIND_CRASH);
	assert_ok(add_record(CBOX_KIND_CRASH, 2));
	assert_ok(cbox_pending_requeue(&spool, &delivered));
	ck_assert_uint_eq(count_files(CBOX_PENDING), 2);
}

static void add_many(unsigned writer)
{
	for (uint32_t i = 0; i < 100; i++) {
		int rc = add_record(CBOX_KIND_PROFILE, writer * 100 + i);

		ck_assert(rc == 0 || rc == -ENOBUFS);
		cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, rc != 0);
	}
}

START_TEST(concurrent_writers_account_for_every_record)
{
	pid_t writers[4];

	open_with_room_for(150);
	for (unsigned i = 0; i < CBOX_COUNT(writers); i++) {
		writers[i] = spawn(add_many, i);
	}
	for (unsigned i = 0; i < CBOX_COUNT(writers); i++) {
		assert_exits_cleanly(writers[i]);
	}

	/* A recount cannot see the records that other writers are in the middle of. */
	const unsigned kept = count_files(CBOX_PENDING);
	ck_assert_msg(kept >= 150 && kept <= 150 + CBOX_COUNT(writers), "kept %u", kept);
	report_drops();
	ck_assert_uint_eq(kept + deliver_reports(CBOX_KIND_PROFILE), 400);
}

START_TEST(a_writer_that_finds_the_counters_full_recounts)
{
	open_with_room_for(1);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	remove_by_hand(CBOX_KIND_CRASH);
	assert_ok(add_record(CBOX_KIND_CRASH, 2));
}

START_TEST(one_caller_in_an_interval_gets_the_turn_unless_the_clock_went_back)
{
	const int64_t hour = 3600 * CBOX_SECOND;
	_Atomic int64_t last_ns = 0;

	ck_assert(cbox_control_take_turn(&last_ns, hour));
	ck_assert(!cbox_control_take_turn(&last_ns, hour));
	last_ns += hour;
	ck_assert(cbox_control_take_turn(&last_ns, hour));
}

START_TEST(a_recount_sets_the_counters_from_the_directory)
{
	const cbox_record record = example_record(CBOX_KIND_CRASH);

	open_spool();
	for (uint32_t i = 0; i < 3; i++) {
		assert_ok(add_record(CBOX_KIND_CRASH, i));
	}
	remove_by_hand(CBOX_KIND_CRASH);
	cbox_usage_add(&spool.control->ledgers[CBOX_KIND_PROFILE].pending, -5, -500);
	assert_ok(cbox_pending_recount(&spool, CBOX_KIND_ANY));
	ck_assert_int_eq(spool.control->ledgers[CBOX_KIND_CRASH].pending.records, 2);
	ck_assert_int_eq(spool.control->ledgers[CBOX_KIND_CRASH].pending.bytes, 2 * cbox_record_size(&record));
	ck_assert_int_eq(spool.control->ledgers[CBOX_KIND_PROFILE].pending.records, 0);
}

START_TEST(drops_are_reported_once_for_each_kind)
{
	open_spool();
	cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, 3);
	cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, 4);
	cbox_pending_count_drop(&spool, CBOX_KIND_CRASH, 1);
	report_drops();
	report_drops();
	ck_assert_uint_eq(count_files(CBOX_PENDING), 2);
	ck_assert_uint_eq(deliver_reports(CBOX_KIND_PROFILE), 7);

	cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, 2);
	report_drops();
	ck_assert_uint_eq(deliver_reports(CBOX_KIND_PROFILE), 2);
}

START_TEST(a_drain_that_dies_while_reporting_drops_counts_none_twice)
{
	open_spool();
	cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, 7);
	report_drops();
	spool.control->ledgers[CBOX_KIND_PROFILE].reported = 0; /* Its last store. */
	cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, 2);
	report_drops();
	ck_assert_uint_eq(deliver_reports(CBOX_KIND_PROFILE), 9);
}

START_TEST(drops_are_reported_when_the_limit_lets_no_record_in)
{
	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_BYTES, 1024);
	ck_assert_int_eq(add_record(CBOX_KIND_PROFILE, 1), -ENOBUFS);
	cbox_pending_count_drop(&spool, CBOX_KIND_PROFILE, 1);
	report_drops();
	ck_assert_uint_eq(deliver_reports(CBOX_KIND_PROFILE), 1);
}

START_TEST(a_file_size_limit_gives_an_error_and_no_signal)
{
	struct rlimit before;

	open_with_room_for(1);
	assert_ok(getrlimit(RLIMIT_FSIZE, &before));
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
	const int rc = add_record(CBOX_KIND_CRASH, 1);
	setrlimit(RLIMIT_FSIZE, &before); /* Check itself writes a file at every assertion. */

	ck_assert_int_eq(rc, -EFBIG);
	ck_assert_uint_eq(count_files(CBOX_PENDING) + count_files(CBOX_TMP), 0);
	ck_assert_int_eq(spool.control->ledgers[CBOX_KIND_CRASH].pending.records, 0);
}

START_TEST(the_lock_keeps_out_other_drains_but_not_writers)
{
	static cbox_spool other;

	open_spool();
	assert_ok(cbox_spool_open(&other, CBOX_PLACE_NAMED, sandbox_path("base")));
	assert_ok(cbox_pending_lock(&other, false));
	ck_assert_int_eq(cbox_pending_lock(&spool, false), -EWOULDBLOCK);
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	cbox_pending_unlock(&other);
	assert_ok(cbox_pending_lock(&spool, false));
}

void add_pending_tests(TCase *tests)
{
	tcase_add_test(tests, a_record_goes_to_history_and_back_unchanged);
	tcase_add_test(tests, adding_a_record_again_does_nothing_even_after_delivery);
	tcase_add_test(tests, a_rejected_record_makes_room_stays_out_and_loses_its_mark_when_requeued);
	tcase_add_test(tests, profiles_never_push_out_crashes);
	tcase_add_test(tests, the_byte_limit_is_exact);
	tcase_add_test(tests, delivery_makes_room_and_a_requeue_needs_none);
	tcase_add_test(tests, concurrent_writers_account_for_every_record);
	tcase_add_test(tests, a_writer_that_finds_the_counters_full_recounts);
	tcase_add_test(tests, one_caller_in_an_interval_gets_the_turn_unless_the_clock_went_back);
	tcase_add_test(tests, a_recount_sets_the_counters_from_the_directory);
	tcase_add_test(tests, drops_are_reported_once_for_each_kind);
	tcase_add_test(tests, a_drain_that_dies_while_reporting_drops_counts_none_twice);
	tcase_add_test(tests, drops_are_reported_when_the_limit_lets_no_record_in);
	tcase_add_test(tests, a_file_size_limit_gives_an_error_and_no_signal);
	tcase_add_test(tests, the_lock_keeps_out_other_drains_but_not_writers);
}
