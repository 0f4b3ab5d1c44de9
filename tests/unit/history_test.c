#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"
#include "spool/history.h"
#include "suites.h"

static cbox_path add_to_history(cbox_kind kind, uint32_t number, time_t hours_ago)
{
	const struct timespec then = {.tv_sec = time(NULL) - hours_ago * 3600};
	cbox_path path;

	assert_ok(add_record(kind, number));
	const cbox_entry entry = deliver_oldest(kind);
	cbox_entry_path(&path, CBOX_HISTORY, &entry);
	assert_ok(utimensat(spool.fd, path.path, (struct timespec[]){then, then}, 0));
	return path;
}

START_TEST(history_keeps_seven_days_or_as_many_as_were_set)
{
	open_spool();
	add_to_history(CBOX_KIND_CRASH, 1, 7 * 24 + 1);
	add_to_history(CBOX_KIND_CRASH, 2, 7 * 24 - 1);
	add_to_history(CBOX_KIND_CRASH, 3, 23);
	assert_ok(cbox_history_trim(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 2);

	cbox_limit_set(spool.control, CBOX_LIMIT_HISTORY_DAYS, INT64_MAX - 1);
	assert_ok(cbox_history_trim(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 2);

	cbox_limit_set(spool.control, CBOX_LIMIT_HISTORY_DAYS, 1);
	assert_ok(cbox_history_trim(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 1);
	ck_assert(holds_record(CBOX_HISTORY, CBOX_KIND_CRASH, 3));
}

START_TEST(a_record_ages_from_its_delivery)
{
	cbox_entry entry;

	open_spool();
	const cbox_path old = add_to_history(CBOX_KIND_CRASH, 1, 1000);
	assert_ok(renameat(spool.fd, old.path, spool.fd, "pending/copied"));
	assert_ok(cbox_store_tidy(&spool, CBOX_PENDING));
	assert_ok(cbox_history_trim(&spool));
	deliver_oldest(CBOX_KIND_CRASH);
	assert_ok(cbox_history_trim(&spool));
	ck_assert_int_eq(read_oldest(CBOX_HISTORY, CBOX_KIND_ANY, &entry).kind, CBOX_KIND_CRASH);
}

START_TEST(a_kind_over_its_limit_loses_its_oldest_in_a_batch)
{
	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_HISTORY_RECORDS, 20);
	add_to_history(CBOX_KIND_CRASH, 0, 0);
	for (uint32_t i = 1; i <= 21; i++) {
		ck_assert_uint_eq(count_records(CBOX_HISTORY, CBOX_KIND_PROFILE), i - 1);
		add_to_history(CBOX_KIND_PROFILE, i, 0);
		assert_ok(cbox_history_trim_if_due(&spool));
	}
	for (uint32_t i = 1; i <= 21; i++) {
		ck_assert_int_eq(holds_record(CBOX_HISTORY, CBOX_KIND_PROFILE, i), i > 3);
	}
	ck_assert(holds_record(CBOX_HISTORY, CBOX_KIND_CRASH, 0));
}

START_TEST(history_is_bounded_in_bytes)
{
	open_spool();
	for (uint32_t i = 1; i <= 3; i++) {
		int fd = openat(spool.fd, add_to_history(CBOX_KIND_PROFILE, i, 0).path, O_WRONLY | O_CLOEXEC);

		assert_ok(ftruncate(fd, 100 << 20));
		close(fd);
	}
	assert_ok(cbox_history_trim(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 2);
	ck_assert(!holds_record(CBOX_HISTORY, CBOX_KIND_PROFILE, 1));
}

START_TEST(a_trim_that_is_not_due_waits_an_hour)
{
	open_spool();
	assert_ok(cbox_history_trim(&spool));
	add_to_history(CBOX_KIND_CRASH, 1, 1000);
	assert_ok(cbox_history_trim_if_due(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 1);

	spool.control->trimmed_ns -= 3601 * CBOX_SECOND;
	assert_ok(cbox_history_trim_if_due(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 0);
}

START_TEST(keeping_no_history_spares_pending_records_and_drafts)
{
	uint8_t half[] = "CBOX";

	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_HISTORY_DAYS, 0);
	add_to_history(CBOX_KIND_CRASH, 1, 0);
	assert_ok(add_record(CBOX_KIND_CRASH, 2));
	blob_write((blob){half, sizeof(half)}, CBOX_TMP, "draft");
	assert_ok(cbox_history_trim(&spool));
	ck_assert_uint_eq(count_files(CBOX_HISTORY), 0);
	ck_assert_uint_eq(count_files(CBOX_PENDING), 1);
	ck_assert_uint_eq(count_files(CBOX_TMP), 1);
}

void add_history_tests(TCase *tests)
{
	tcase_add_test(tests, history_keeps_seven_days_or_as_many_as_were_set);
	tcase_add_test(tests, a_record_ages_from_its_delivery);
	tcase_add_test(tests, a_kind_over_its_limit_loses_its_oldest_in_a_batch);
	tcase_add_test(tests, history_is_bounded_in_bytes);
	tcase_add_test(tests, a_trim_that_is_not_due_waits_an_hour);
	tcase_add_test(tests, keeping_no_history_spares_pending_records_and_drafts);
}
