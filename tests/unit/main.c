#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandbox.h"
#include "suites.h"

static void add_case(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
	TCase *tests = tcase_create(name);

	tcase_set_timeout(tests, 120); /* Only to end a hang. */
	tcase_add_unchecked_fixture(tests, sandbox_make_root, sandbox_remove_root);
	tcase_add_checked_fixture(tests, sandbox_enter, NULL);
	add_tests(tests);
	suite_add_tcase(suite, tests);
}

int main(void)
{
	Suite *suite = suite_create("spool");

	add_case(suite, "base", add_base_tests);
	add_case(suite, "record", add_record_tests);
	add_case(suite, "tree", add_tree_tests);
	add_case(suite, "graph", add_graph_tests);
	add_case(suite, "directory", add_directory_tests);
	add_case(suite, "store", add_store_tests);
	add_case(suite, "pending", add_pending_tests);
	add_case(suite, "history", add_history_tests);
	add_case(suite, "mask", add_mask_tests);
	add_case(suite, "metrics", add_metrics_tests);
	add_case(suite, "slot", add_slot_tests);
	if (geteuid() == 0) {
		add_case(suite, "root", add_root_tests);
	} else {
		puts("Skipping the tests of ownership, which need root.");
	}

	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
