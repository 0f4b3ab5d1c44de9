#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"
#include "suites.h"

enum { ALICE = 61001, BOB = 61002 };

/* "base/<euid>" and then `rest`, until the next call. */
static const char *own(const char *rest)
{
	static char path[64];

	snprintf(path, sizeof(path), "base/%u%s", geteuid(), rest);
	return path;
}

static mode_t mode_of(const char *path)
{
	struct stat st;

	assert_ok(lstat(path, &st));
	return st.st_mode & 07777;
}

static void make_directory(const char *path, mode_t mode)
{
	assert_ok(mkdir(path, mode));
	assert_ok(chmod(path, mode));
}

static void assert_distrusted(const char *base, const char *why)
{
	ck_assert_int_eq(cbox_spool_open(&spool, CBOX_PLACE_NAMED, sandbox_path(base)), -EPERM);
	ck_assert_int_eq(cbox_spool_create(&spool, sandbox_path(base)), -EPERM);
	ck_assert_msg(strstr(spool.problem, why) != NULL, "the reason is \"%s\"", spool.problem);
}

START_TEST(a_reader_makes_no_directory)
{
	ck_assert_int_eq(cbox_spool_open(&spool, CBOX_PLACE_NAMED, sandbox_path("base")), -ENOENT);
	make_directory("base", 0755);
	ck_assert_int_eq(cbox_spool_open(&spool, CBOX_PLACE_NAMED, sandbox_path("base")), -ENOENT);
	assert_ok(rmdir("base"));
}

static const mode_t umasks[] = {0, 022, 077, 0277, 0777};

static void use_spool_with_umask(unsigned mask)
{
	umask(mask);
	open_spool();
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	deliver_oldest(CBOX_KIND_CRASH);
	ck_assert_uint_eq(mode_of("base"), geteuid() == 0 ? 01777 : 0700);
	ck_assert_uint_eq(mode_of(own("")), 0700);
	ck_assert_uint_eq(mode_of(own("/pending")), 0700);
	ck_assert_uint_eq(mode_of(own("/control")), 0600);
	ck_assert_uint_eq(umask(0), mask);
}

START_TEST(modes_do_not_depend_on_the_umask)
{
	use_spool_with_umask(umasks[_i]);
}

START_TEST(missing_parents_of_a_base_are_made)
{
	assert_ok(cbox_spool_create(&spool, sandbox_path("var/spool/base")));
	ck_assert_uint_eq(mode_of("var/spool"), 0755);
}

START_TEST(trailing_slashes_name_the_same_directory)
{
	assert_ok(cbox_spool_create(&spool, sandbox_path("base//")));
	ck_assert_str_eq(spool.path, sandbox_path(own("")));
}

START_TEST(a_symlinked_base_is_refused_however_it_is_spelled)
{
	make_directory("real", 0700);
	assert_ok(symlink("real", "base"));
	assert_distrusted("base", "symlink");
	assert_distrusted("base/", "symlink");
	assert_ok(rmdir("real"));
}

START_TEST(a_symlink_in_place_of_the_users_directory_is_refused)
{
	make_directory("base", 01777);
	make_directory("real", 0700);
	assert_ok(symlink("../real", own("")));
	assert_distrusted("base", "symlink");
	ck_assert_str_eq(spool.path, sandbox_path(own("")));
	assert_ok(rmdir("real"));
}

START_TEST(a_symlink_in_place_of_an_area_is_refused)
{
	make_directory("base", 0700);
	make_directory(own(""), 0700);
	assert_ok(symlink("..", own("/pending")));
	assert_distrusted("base", "symlink");
}

START_TEST(a_fifo_as_the_base_is_refused_without_waiting)
{
	assert_ok(mkfifo("base", 0600));
	assert_distrusted("base", "not a directory");
}

START_TEST(a_base_that_others_can_write_must_be_sticky)
{
	make_directory("base", 0777);
	assert_distrusted("base", "sticky");
	assert_ok(chmod("base", 0770));
	assert_distrusted("base", "sticky");
	assert_ok(chmod("base", 01777));
	open_spool();
}

START_TEST(a_users_directory_must_be_private)
{
	make_directory("base", 0700);
	make_directory(own(""), 0750);
	assert_distrusted("base", "0700");
	assert_ok(chmod(own(""), 0701));
	assert_distrusted("base", "0700");
}

START_TEST(an_overlong_base_is_an_error)
{
	static char base[2 * PATH_MAX];

	memset(base, 'x', sizeof(base) - 1);
	ck_assert_int_eq(cbox_spool_create(&spool, base), -ENAMETOOLONG);
}

START_TEST(a_control_file_that_is_a_symlink_is_not_followed)
{
	make_directory("base", 0700);
	make_directory(own(""), 0700);
	assert_ok(symlink("../../elsewhere", own("/control")));
	open_spool();
	assert_ok(add_record(CBOX_KIND_CRASH, 1));
	ck_assert_int_eq(access("elsewhere", F_OK), -1);
}

START_TEST(limits_outlast_the_process_that_set_them)
{
	open_spool();
	cbox_limit_set(spool.control, CBOX_LIMIT_RECORDS, 0);
	cbox_limit_set(spool.control, CBOX_LIMIT_HISTORY_DAYS, 30);
	cbox_spool_close(&spool);

	open_spool();
	ck_assert_int_eq(cbox_limit_get(spool.control, CBOX_LIMIT_RECORDS), 0);
	ck_assert_int_eq(cbox_limit_get(spool.control, CBOX_LIMIT_HISTORY_DAYS), 30);
	ck_assert_int_eq(cbox_limit_get(spool.control, CBOX_LIMIT_BYTES), 128 << 20);
	ck_assert_int_eq(cbox_limit_get(spool.control, CBOX_LIMIT_HISTORY_RECORDS), 10000);
}

void add_directory_tests(TCase *tests)
{
	tcase_add_test(tests, a_reader_makes_no_directory);
	tcase_add_loop_test(tests, modes_do_not_depend_on_the_umask, 0, CBOX_COUNT(umasks));
	tcase_add_test(tests, missing_parents_of_a_base_are_made);
	tcase_add_test(tests, trailing_slashes_name_the_same_directory);
	tcase_add_test(tests, a_symlinked_base_is_refused_however_it_is_spelled);
	tcase_add_test(tests, a_symlink_in_place_of_the_users_directory_is_refused);
	tcase_add_test(tests, a_symlink_in_place_of_an_area_is_refused);
	tcase_add_test(tests, a_fifo_as_the_base_is_refused_without_waiting);
	tcase_add_test(tests, a_base_that_others_can_write_must_be_sticky);
	tcase_add_test(tests, a_users_directory_must_be_private);
	tcase_add_test(tests, an_overlong_base_is_an_error);
	tcase_add_test(tests, a_control_file_that_is_a_symlink_is_not_followed);
	tcase_add_test(tests, limits_outlast_the_process_that_set_them);
}

START_TEST(a_base_of_another_user_is_refused)
{
	make_directory("base", 01777);
	assert_ok(chown("base", ALICE, ALICE));
	assert_distrusted("base", "another user");
}

START_TEST(a_users_directory_that_another_made_is_refused)
{
	make_directory("base", 01777);
	make_directory(own(""), 0700);
	assert_ok(chown(own(""), ALICE, ALICE));
	assert_distrusted("base", "another user");
}

START_TEST(users_share_a_base_that_root_made_and_see_only_their_own_records)
{
	assert_ok(cbox_spool_make_base(sandbox_path("base")));
	for (uid_t user = ALICE; user <= BOB; user++) {
		assert_ok(seteuid(user));
		open_spool();
		assert_ok(add_record(CBOX_KIND_CRASH, user));
		ck_assert_uint_eq(count_files(CBOX_PENDING), 1);
		cbox_spool_close(&spool);
		assert_ok(seteuid(0));
	}
}

/* Root can open a file of any mode, so it would not notice one that the umask had locked. */
START_TEST(no_umask_locks_an_ordinary_user_out)
{
	assert_ok(chown(".", ALICE, ALICE));
	assert_ok(seteuid(ALICE));
	use_spool_with_umask(umasks[_i]);
	assert_ok(seteuid(0));
}

void add_root_tests(TCase *tests)
{
	tcase_add_test(tests, a_base_of_another_user_is_refused);
	tcase_add_test(tests, a_users_directory_that_another_made_is_refused);
	tcase_add_test(tests, users_share_a_base_that_root_made_and_see_only_their_own_records);
	tcase_add_loop_test(tests, no_umask_locks_an_ordinary_user_out, 0, CBOX_COUNT(umasks));
}
