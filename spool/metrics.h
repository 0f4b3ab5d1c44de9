/*
 * Running totals over all units, in a file for each service and environment.
 * Every process of that service maps it and adds with atomics, so a unit costs no system call.
 */
#ifndef CBOX_METRICS_H
#define CBOX_METRICS_H

#include "mapping.h"
#include "record.h"
#include "spool.h"

#define CBOX_METRICS_MAGIC "CBOXMET\n"
#define CBOX_MAX_SERVICES 256
#define CBOX_METRIC_UNITS 8
#define CBOX_METRIC_OPERATIONS 16
#define CBOX_METRIC_SIGNALS 16
#define CBOX_METRIC_BUCKETS 16

/* Bucket n holds values up to and including bound n. The last has no bound. */
extern const uint64_t cbox_metric_bounds_ns[CBOX_METRIC_BUCKETS - 1];

/* One operation in one type of unit. */
typedef struct {
	_Atomic uint64_t calls;
	_Atomic uint64_t total_ns;
	_Atomic uint64_t phase_ns[CBOX_PHASE_END];
	_Atomic uint64_t buckets[CBOX_METRIC_BUCKETS]; /* Units, by their total time in the operation. */
} cbox_series;
CBOX_AT(cbox_series, calls, 0);
CBOX_AT(cbox_series, total_ns, 8);
CBOX_AT(cbox_series, phase_ns, 16);
CBOX_AT(cbox_series, buckets, 40);
CBOX_SIZE(cbox_series, 168);

typedef struct {
	_Atomic uint64_t gc_runs;
	_Atomic uint64_t gc_collected;
	_Atomic uint64_t crashes[CBOX_METRIC_SIGNALS];	/* By signal number. */
	cbox_series operations[CBOX_METRIC_OPERATIONS]; /* By cbox_op. */
} cbox_unit_totals;
CBOX_AT(cbox_unit_totals, gc_runs, 0);
CBOX_AT(cbox_unit_totals, gc_collected, 8);
CBOX_AT(cbox_unit_totals, crashes, 16);
CBOX_AT(cbox_unit_totals, operations, 144);
CBOX_SIZE(cbox_unit_totals, 2832);

typedef struct {
	char magic[8];
	uint16_t version;
	uint8_t reserved[6];
	uint64_t start_ns; /* Unix time when counting began. */
	cbox_stamp stamp;  /* Of the process that made the file. Only the service, environment and uid hold for all. */
	cbox_unit_totals units[CBOX_METRIC_UNITS]; /* By cbox_unit_type. */
} cbox_metrics;
CBOX_AT(cbox_metrics, magic, 0);
CBOX_AT(cbox_metrics, version, 8);
CBOX_AT(cbox_metrics, start_ns, 16);
CBOX_AT(cbox_metrics, stamp, 24);
CBOX_AT(cbox_metrics, units, 1760);
CBOX_SIZE(cbox_metrics, 24416);

/* True if the two stamps share a file. */
bool cbox_metrics_match(const cbox_stamp *a, const cbox_stamp *b);

/* Maps the file for this stamp, making it if need be. -EUSERS past CBOX_MAX_SERVICES. */
CBOX_MUST_CHECK int cbox_metrics_map(cbox_spool *spool, const cbox_stamp *stamp, cbox_mapping *out);

/* `totals` is all the calls of `op` in one unit. */
void cbox_metrics_add_operation(cbox_unit_totals *unit, cbox_op op, const cbox_operation *totals);

/* Calls `visit` with a copy of each file. One that cannot be used goes to `notify`, as for records. */
CBOX_MUST_CHECK int cbox_metrics_read(cbox_spool *spool, void (*visit)(const cbox_metrics *metrics, void *context),
				      void *context);

#endif
