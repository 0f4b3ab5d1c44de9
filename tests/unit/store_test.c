#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"
#include "suites.h"

#define CRASH_NAME "01767225600123456790-11111111111111111111111111111111.crash"

static void write_crash(const char *name, size_t missing_bytes, uint16_t version)
{
	const cbox_record record = example_record(CBOX_KIND_CRASH);
	blob contents = blob_of_record(&record);

	((cbox_header *)contents.bytes)->version = version;
	blob_seal(contents);
	contents.size -= missing_bytes;
	blob_write(contents, CBOX_PENDING, name);
	free(contents.bytes);
}

static int load_crash(void)
{
	static cbox_buffer buffer;
	cbox_record record;
	cbox_entry entry;

	ck_assert(cbox_entry_parse(CRASH_NAME, &entry));
	return cbox_store_load(&spool, CBOX_PENDING, &entry, &buffer, &record);
}

static void assert_set_aside_and_reported_once(void)
{
	ck_assert_int_eq(load_crash(), -EBADMSG);
	ck_assert_int_eq(load_crash(), -ENOENT);
	ck_assert_uint_eq(notice_count, 1);
	ck_assert_uint_eq(count_files(CBOX_DAMAGED), 1);
}

START_TEST(a_file_is_named_after_its_time_id_and_kind)
{
	const cbox_record record = example_record(CBOX_KIND_CRASH);
	const cbox_entry entry = cbox_entry_of(&record);
	cbox_path path;

	cbox_entry_path(&path, CBOX_PENDING, &entry);
	ck_assert_str_eq(path.path, "pending/" CRASH_NAME);
}

START_TEST(other_names_are_not_records)
{
	char name[] = CRASH_NAME;
	cbox_entry entry;

	ck_assert(!cbox_entry_parse(CRASH_NAME "~", &entry));
	ck_assert(!cbox_entry_parse("99999999999999999999-11111111111111111111111111111111.crash", &entry));
	for (size_t size = sizeof(name) - 1; size > 0; size--) {
		name[size - 1] = '\0';
		ck_assert_msg(!cbox_entry_parse(name, &entry), "accepted %s", name);
	}
}

START_TEST(records_are_listed_oldest_first)
{
	cbox_entries entries;

	open_spool();
	for (uint32_t i = 0; i < 50; i++) {
		assert_ok(add_record(i % 5 == 0 ? CBOX_KIND_CRASH : CBOX_KIND_PROFILE, i * 37 % 50));
	}
	assert_ok(cbox_store_list(&spool, CBOX_PENDING, CBOX_KIND_ANY, &entries));
	ck_assert_uint_eq(entries.count, 50);
	for (size_t i = 0; i < entries.count; i++) {
		ck_assert_uint_eq(entries.items[i].id[0], i);
	}
	ck_assert_uint_eq(count_records(CBOX_PENDING, CBOX_KIND_CRASH), 10);
	free(entries.items);
}

START_TEST(a_truncated_record_is_set_aside)
{
	open_spool();
	write_crash(CRASH_NAME, 100, CBOX_FORMAT_VERSION);
	assert_set_aside_and_reported_once();
}

START_TEST(a_fifo_is_set_aside_without_waiting)
{
	open_spool();
	assert_ok(mkfifoat(spool.fd, "pending/" CRASH_NAME, 0600));
	assert_set_aside_and_reported_once();
}

START_TEST(a_symlink_is_set_aside_even_if_it_leads_to_a_record)
{
	open_spool();
	assert_ok(symlinkat(SAMPLES_DIR "/format-1/crash.rec", spool.fd, "pending/" CRASH_NAME));
	assert_set_aside_and_reported_once();
}

START_TEST(a_newer_record_is_left_alone_under_any_name)
{
	open_spool();
	write_crash(CRASH_NAME, 0, CBOX_FORMAT_VERSION + 1);
	write_crash("named-by-a-later-release", 0, CBOX_FORMAT_VERSION + 1);
	ck_assert_int_eq(load_crash(), -EPROTONOSUPPORT);
	assert_ok(cbox_store_tidy(&spool, CBOX_PENDING));
	ck_assert_uint_eq(notice_count, 2);
	ck_assert_uint_eq(count_files(CBOX_PENDING), 2);
}

START_TEST(tidying_renames_a_copied_record_and_sets_strays_aside)
{
	uint8_t note[] = "not a record";

	open_spool();
	write_crash("from-another-host", 0, CBOX_FORMAT_VERSION);
	blob_write((blob){note, sizeof(note)}, CBOX_PENDING, "notes.txt");
	assert_ok(cbox_store_tidy(&spool, CBOX_PENDING));
	assert_ok(load_crash());
	ck_assert_uint_eq(count_files(CBOX_PENDING), 1);
	ck_assert_uint_eq(count_files(CBOX_DAMAGED), 1);
	ck_assert_uint_eq(notice_count, 1);
}

void add_store_tests(TCase *tests)
{
	tcase_add_test(tests, a_file_is_named_after_its_time_id_and_kind);
	tcase_add_test(tests, other_names_are_not_records);
	tcase_add_test(tests, records_are_listed_oldest_first);
	tcase_add_test(tests, a_truncated_record_is_set_aside);
	tcase_add_test(tests, a_fifo_is_set_aside_without_waiting);
	tcase_add_test(tests, a_symlink_is_set_aside_even_if_it_leads_to_a_record);
	tcase_add_test(tests, a_newer_record_is_left_alone_under_any_name);
	tcase_add_test(tests, tidying_renames_a_copied_record_and_sets_strays_aside);
}
