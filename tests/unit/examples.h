/* Records and random numbers for tests. */
#ifndef CBOX_TEST_EXAMPLES_H
#define CBOX_TEST_EXAMPLES_H

#include <check.h>

#include "spool/record.h"

/*
 * A record with every section that its kind can have. These are the contents
 * of tests/samples/format-1/, so they are as permanent as those files.
 */
cbox_record example_record(cbox_kind kind);

/* The same under its own id, and later the higher `number` is. */
cbox_record numbered_record(cbox_kind kind, uint32_t number);

void assert_same_record(const cbox_record *actual, const cbox_record *expected);

#define assert_str(actual, text) ck_assert(cbox_str_equals((actual), CBOX_LITERAL(text)))

/* The same sequence for a seed on every machine. */
void random_seed(unsigned seed);
uint32_t random_below(uint32_t bound);

#endif
