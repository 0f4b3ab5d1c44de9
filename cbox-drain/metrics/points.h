/* A service's totals as the runtime.* metrics, and the formats that they are written in. */
#ifndef CBOX_DRAIN_POINTS_H
#define CBOX_DRAIN_POINTS_H

#include "core/text.h"
#include "spool/metrics.h"

typedef enum {
	CBOX_METRIC_CALLS,
	CBOX_METRIC_DURATION,
	CBOX_METRIC_PHASES,
	CBOX_METRIC_GC_RUNS,
	CBOX_METRIC_GC_COLLECTED,
	CBOX_METRIC_CRASHES,
	CBOX_METRIC_END
} cbox_metric;

typedef struct {
	const char *name;
	const char *prometheus_name;
	const char *unit;
	const char *description;
	bool is_time; /* Its values are nanoseconds here, and seconds in the output. */
	bool is_histogram;
} cbox_instrument;

extern const cbox_instrument cbox_instruments[CBOX_METRIC_END];

/* Neither needs escaping. */
typedef struct {
	const char *name;
	const char *value;
} cbox_label;

typedef struct {
	cbox_label labels[4]; /* Up to one with no name. */
	uint64_t value;	      /* For a histogram, the sum. */
	const _Atomic uint64_t *buckets;
} cbox_point;

#define CBOX_MAX_POINTS (CBOX_UNIT_END * CBOX_OP_END * CBOX_PHASE_END)

/* Returns how many there are. What never happened has none. They borrow from `totals`. */
size_t cbox_metric_points(cbox_metric metric, const cbox_metrics *totals, cbox_point out[CBOX_MAX_POINTS]);

static inline double cbox_seconds(uint64_t ns)
{
	return (double)ns / CBOX_SECOND;
}

/* Each adds nothing if there are no points. The first gives one request and a newline. */
void cbox_metrics_add_otlp(cbox_text *out, const cbox_metrics *services, size_t count);
void cbox_metrics_add_prometheus(cbox_text *out, const cbox_metrics *services, size_t count);

#endif
