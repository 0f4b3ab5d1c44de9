#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandbox.h"
#include "spool/metrics.h"
#include "suites.h"

#define WRITERS 8
#define UNITS_EACH 2000

typedef struct {
	unsigned files;
	uint64_t gc_runs;
	cbox_metrics last;
} tally;

static int map_service(const char *service, const char *environment, cbox_mapping *out)
{
	cbox_stamp stamp = {0};

	CBOX_TEXT_SET(stamp.service, cbox_str_of(service));
	CBOX_TEXT_SET(stamp.environment, cbox_str_of(environment));
	return cbox_metrics_map(&spool, &stamp, out);
}

static cbox_unit_totals *requests_of(const cbox_mapping *mapping)
{
	return &((cbox_metrics *)mapping->bytes)->units[CBOX_UNIT_HTTP];
}

/* Adds a run of the collector, and returns how many this service then has. */
static uint64_t count_run(const char *service, const char *environment)
{
	cbox_mapping mapping;

	assert_ok(map_service(service, environment, &mapping));
	const uint64_t runs = ++requests_of(&mapping)->gc_runs;
	cbox_mapping_close(&mapping);
	return runs;
}

static void add_file(const cbox_metrics *metrics, void *context)
{
	tally *found = context;

	found->files++;
	found->gc_runs += metrics->units[CBOX_UNIT_HTTP].gc_runs;
	found->last = *metrics;
}

static const tally *read_all(void)
{
	static tally found;

	found = (tally){0};
	assert_ok(cbox_metrics_read(&spool, add_file, &found));
	return &found;
}

START_TEST(each_service_and_environment_has_its_own_totals)
{
	open_spool();
	for (uint64_t round = 1; round <= 2; round++) {
		ck_assert_uint_eq(count_run("shop", "production"), round);
		ck_assert_uint_eq(count_run("shop", "staging"), round);
		ck_assert_uint_eq(count_run("blog", "production"), round);
		ck_assert_uint_eq(count_run("", ""), round);
	}
	ck_assert_uint_eq(read_all()->files, 4);
	ck_assert_uint_eq(count_files(CBOX_TMP), 0);
}

START_TEST(a_service_past_the_limit_is_refused_and_the_others_go_on)
{
	cbox_mapping mapping;
	char name[16];

	open_spool();
	for (unsigned i = 0; i < CBOX_MAX_SERVICES; i++) {
		snprintf(name, sizeof(name), "app-%u", i);
		ck_assert_uint_eq(count_run(name, ""), 1);
	}
	ck_assert_int_eq(map_service("one too many", "", &mapping), -EUSERS);
	ck_assert_uint_eq(count_run(name, ""), 2);
}

START_TEST(a_bucket_includes_its_bound)
{
	static cbox_unit_totals unit;
	const cbox_series *series = &unit.operations[CBOX_OP_CURL_EXEC];
	const uint64_t bound_ns = cbox_metric_bounds_ns[_i];

	cbox_metrics_add_operation(&unit, CBOX_OP_CURL_EXEC, &(cbox_operation){.count = 3, .total_ns = bound_ns});
	cbox_metrics_add_operation(&unit, CBOX_OP_CURL_EXEC, &(cbox_operation){.count = 1, .total_ns = bound_ns + 1});
	for (int bucket = 0; bucket < CBOX_METRIC_BUCKETS; bucket++) {
		ck_assert_uint_eq(series->buckets[bucket], bucket == _i || bucket == _i + 1);
	}
	ck_assert_uint_eq(series->calls, 4);
	ck_assert_uint_eq(series->total_ns, 2 * bound_ns + 1);
}

static void count_units(unsigned writer)
{
	const cbox_operation call = {.count = 2, .total_ns = 30, .phase_ns[CBOX_PHASE_TLS] = 10};
	cbox_mapping mapping;

	(void)writer;
	assert_ok(map_service("shop", "", &mapping));
	for (unsigned i = 0; i < UNITS_EACH; i++) {
		cbox_metrics_add_operation(requests_of(&mapping), CBOX_OP_CURL_EXEC, &call);
	}
}

START_TEST(writers_that_start_together_share_one_file_and_lose_no_count)
{
	const uint64_t units = (uint64_t)WRITERS * UNITS_EACH;
	pid_t writers[WRITERS];

	open_spool();
	for (unsigned i = 0; i < WRITERS; i++) {
		writers[i] = spawn(count_units, i);
	}
	for (unsigned i = 0; i < WRITERS; i++) {
		assert_exits_cleanly(writers[i]);
	}

	const tally *found = read_all();
	const cbox_series *series = &found->last.units[CBOX_UNIT_HTTP].operations[CBOX_OP_CURL_EXEC];
	ck_assert_uint_eq(found->files, 1);
	ck_assert_uint_eq(series->buckets[0], units);
	ck_assert_uint_eq(series->calls, 2 * units);
	ck_assert_uint_eq(series->phase_ns[CBOX_PHASE_TLS], 10 * units);
	ck_assert_uint_eq(series->phase_ns[CBOX_PHASE_DNS], 0);
}

enum { FOREIGN, TRUNCATED, NEWER, SPOILED_END };

START_TEST(a_file_of_no_use_is_reported_and_stops_no_counting)
{
	cbox_mapping mapping;

	open_spool();
	assert_ok(map_service("shop", "", &mapping));
	cbox_metrics *metrics = mapping.bytes;
	if (_i == FOREIGN) {
		metrics->magic[0] = 'x';
	} else if (_i == NEWER) {
		metrics->version++;
	} else {
		assert_ok(truncate(mapping.path, sizeof(*metrics) - 1));
	}

	ck_assert_uint_eq(count_run("shop", ""), 1);
	ck_assert_uint_eq(read_all()->gc_runs, 1);
	ck_assert_uint_eq(notice_count, 1);
	ck_assert_uint_eq(count_files(CBOX_DAMAGED), _i != NEWER);

	/* The name that was set aside is free again, and both files count. */
	count_run("shop", "");
	ck_assert_uint_eq(read_all()->gc_runs, 2);
}

void add_metrics_tests(TCase *tests)
{
	tcase_add_test(tests, each_service_and_environment_has_its_own_totals);
	tcase_add_test(tests, a_service_past_the_limit_is_refused_and_the_others_go_on);
	tcase_add_loop_test(tests, a_bucket_includes_its_bound, 0, CBOX_METRIC_BUCKETS - 1);
	tcase_add_test(tests, writers_that_start_together_share_one_file_and_lose_no_count);
	tcase_add_loop_test(tests, a_file_of_no_use_is_reported_and_stops_no_counting, 0, SPOILED_END);
}
