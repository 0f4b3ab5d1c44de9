/* Each *_test.c file adds its tests to one case. CK_RUN_CASE=record runs that one alone. */
#ifndef CBOX_TEST_SUITES_H
#define CBOX_TEST_SUITES_H

#include <check.h>

void add_base_tests(TCase *tests);
void add_directory_tests(TCase *tests);
void add_graph_tests(TCase *tests);
void add_history_tests(TCase *tests);
void add_mask_tests(TCase *tests);
void add_metrics_tests(TCase *tests);
void add_pending_tests(TCase *tests);
void add_record_tests(TCase *tests);
void add_slot_tests(TCase *tests);
void add_store_tests(TCase *tests);
void add_tree_tests(TCase *tests);

/* Tests that have to act as another user. */
void add_root_tests(TCase *tests);

#endif
