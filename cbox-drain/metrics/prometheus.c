/* Prometheus's text format, version 0.0.4. */
#include <inttypes.h>

#include "metrics/points.h"

/* Leaves out an empty value, which means the same. */
static void add_text_label(cbox_text *out, const char *name, cbox_str value)
{
	cbox_text repaired = {0};

	if (value.size == 0) {
		return;
	}
	cbox_text_add_utf8(&repaired, value);
	cbox_text_printf(out, "%s=\"", name);
	for (size_t i = 0; i < repaired.size; i++) {
		const char *at = &repaired.bytes[i];

		cbox_text_add(out, *at == '\n'	 ? CBOX_LITERAL("\\n")
				   : *at == '"'	 ? CBOX_LITERAL("\\\"")
				   : *at == '\\' ? CBOX_LITERAL("\\\\")
						 : (cbox_str){at, 1});
	}
	cbox_text_puts(out, "\",");
	cbox_text_free(&repaired);
}

/* A sample's name and labels, without the closing brace. */
static void open_sample(cbox_text *out, const cbox_instrument *instrument, const char *suffix, const cbox_stamp *stamp,
			const cbox_point *point)
{
	cbox_text_printf(out, "%s%s{", instrument->prometheus_name, suffix);
	add_text_label(out, "service_name", CBOX_TEXT_GET(stamp->service));
	add_text_label(out, "deployment_environment_name", CBOX_TEXT_GET(stamp->environment));
	cbox_text_printf(out, "uid=\"%u\"", stamp->uid);
	for (const cbox_label *label = point->labels; label->name != NULL; label++) {
		cbox_text_printf(out, ",%s=\"%s\"", label->name, label->value);
	}
}

static void add_buckets(cbox_text *out, const cbox_instrument *instrument, const cbox_stamp *stamp,
			const cbox_point *point)
{
	uint64_t count = 0;

	for (size_t i = 0; i < CBOX_METRIC_BUCKETS; i++) {
		count += point->buckets[i];
		open_sample(out, instrument, "_bucket", stamp, point);
		if (i < CBOX_COUNT(cbox_metric_bounds_ns)) {
			cbox_text_printf(out, ",le=\"%g\"} %" PRIu64 "\n", cbox_seconds(cbox_metric_bounds_ns[i]),
					 count);
		} else {
			cbox_text_printf(out, ",le=\"+Inf\"} %" PRIu64 "\n", count);
		}
	}
	open_sample(out, instrument, "_count", stamp, point);
	cbox_text_printf(out, "} %" PRIu64 "\n", count);
}

static void add_point(cbox_text *out, const cbox_instrument *instrument, const cbox_stamp *stamp,
		      const cbox_point *point)
{
	if (instrument->is_histogram) {
		add_buckets(out, instrument, stamp, point);
	}
	open_sample(out, instrument, instrument->is_histogram ? "_sum" : "", stamp, point);
	if (instrument->is_time) {
		cbox_text_printf(out, "} %.9f\n", cbox_seconds(point->value));
	} else {
		cbox_text_printf(out, "} %" PRIu64 "\n", point->value);
	}
}

static void add_family(cbox_text *out, cbox_metric metric, const cbox_metrics *services, size_t count)
{
	const cbox_instrument *instrument = &cbox_instruments[metric];
	const size_t start = out->size;
	cbox_point points[CBOX_MAX_POINTS];

	for (size_t i = 0; i < count; i++) {
		const size_t point_count = cbox_metric_points(metric, &services[i], points);

		if (point_count > 0 && out->size == start) {
			cbox_text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", instrument->prometheus_name,
					 instrument->description, instrument->prometheus_name,
					 instrument->is_histogram ? "histogram" : "counter");
		}
		for (size_t point = 0; point < point_count; point++) {
			add_point(out, instrument, &services[i].stamp, &points[point]);
		}
	}
}

void cbox_metrics_add_prometheus(cbox_text *out, const cbox_metrics *services, size_t count)
{
	for (cbox_metric metric = 0; metric < CBOX_METRIC_END; metric++) {
		add_family(out, metric, services, count);
	}
}
