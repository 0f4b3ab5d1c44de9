#include "metrics/points.h"

_Static_assert(CBOX_METRIC_SIGNALS <= CBOX_OP_END * CBOX_PHASE_END, "CBOX_MAX_POINTS is too small for the crashes");

const cbox_instrument cbox_instruments[CBOX_METRIC_END] = {
	[CBOX_METRIC_CALLS] = {"runtime.operations", "runtime_operations_total", "{call}", "Calls of an operation."},
	[CBOX_METRIC_DURATION] = {"runtime.operation.duration", "runtime_operation_duration_seconds", "s",
				  "The time that one unit spent in an operation.", .is_time = true,
				  .is_histogram = true},
	[CBOX_METRIC_PHASES] = {"runtime.operation.phase.duration", "runtime_operation_phase_duration_seconds_total",
				"s", "Time in one phase of connecting.", .is_time = true},
	[CBOX_METRIC_GC_RUNS] = {"runtime.gc.runs", "runtime_gc_runs_total", "{run}", "Runs of the cycle collector."},
	[CBOX_METRIC_GC_COLLECTED] = {"runtime.gc.collected", "runtime_gc_collected_total", "{object}",
				      "Objects that the cycle collector freed."},
	[CBOX_METRIC_CRASHES] = {"runtime.crashes", "runtime_crashes_total", "{crash}",
				 "Processes that died of a signal."},
};

/* Each of these returns the end of what it added. */
static cbox_point *add_series(cbox_point *out, cbox_metric metric, const cbox_series *series, cbox_label operation,
			      cbox_label unit)
{
	if (metric != CBOX_METRIC_PHASES) {
		*out = (cbox_point){{operation, unit},
				    metric == CBOX_METRIC_CALLS ? series->calls : series->total_ns,
				    series->buckets};
		return out + 1;
	}
	for (unsigned phase = 0; phase < CBOX_PHASE_END; phase++) {
		if (series->phase_ns[phase] > 0) {
			*out++ = (cbox_point){
				{operation, {"phase", cbox_phase_name(phase)}, unit}, series->phase_ns[phase], NULL};
		}
	}
	return out;
}

static cbox_point *add_unit(cbox_point *out, cbox_metric metric, const cbox_unit_totals *totals, cbox_label unit)
{
	switch (metric) {
	case CBOX_METRIC_GC_RUNS:
	case CBOX_METRIC_GC_COLLECTED:
		if (totals->gc_runs > 0) {
			*out++ = (cbox_point){
				{unit}, metric == CBOX_METRIC_GC_RUNS ? totals->gc_runs : totals->gc_collected, NULL};
		}
		return out;
	case CBOX_METRIC_CRASHES:
		for (int signal = 0; signal < CBOX_METRIC_SIGNALS; signal++) {
			if (totals->crashes[signal] > 0) {
				*out++ = (cbox_point){
					{{"signal", cbox_signal_name(signal)}, unit}, totals->crashes[signal], NULL};
			}
		}
		return out;
	default:
		for (unsigned op = 0; op < CBOX_OP_END; op++) {
			if (totals->operations[op].calls > 0) {
				out = add_series(out, metric, &totals->operations[op],
						 (cbox_label){"operation", cbox_op_name(op).bytes}, unit);
			}
		}
		return out;
	}
}

size_t cbox_metric_points(cbox_metric metric, const cbox_metrics *totals, cbox_point out[CBOX_MAX_POINTS])
{
	cbox_point *end = out;

	for (unsigned type = 0; type < CBOX_UNIT_END; type++) {
		end = add_unit(end, metric, &totals->units[type], (cbox_label){"unit", cbox_unit_type_name(type)});
	}
	return (size_t)(end - out);
}
