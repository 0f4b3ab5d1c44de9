/* One OTLP metrics request. Everything is cumulative. */
#include "metrics/points.h"
#include "otlp/encoding.h"

#define CUMULATIVE "\"aggregationTemporality\":2,"

/* Starts an item of a list that began when the text had `start` bytes. */
static void separate(cbox_text *out, size_t start, const char *opening)
{
	cbox_text_puts(out, out->size == start ? opening : ",");
}

static void add_histogram(cbox_text *out, const cbox_point *point)
{
	uint64_t count = 0;

	cbox_text_printf(out, "\"sum\":%.9f,\"explicitBounds\":", cbox_seconds(point->value));
	for (size_t i = 0; i < CBOX_COUNT(cbox_metric_bounds_ns); i++) {
		cbox_text_printf(out, "%c%g", i == 0 ? '[' : ',', cbox_seconds(cbox_metric_bounds_ns[i]));
	}
	for (size_t i = 0; i < CBOX_METRIC_BUCKETS; i++) {
		cbox_text_puts(out, i == 0 ? "],\"bucketCounts\":[" : ",");
		cbox_otlp_add_count(out, point->buckets[i]);
		count += point->buckets[i];
	}
	cbox_text_puts(out, "],\"count\":");
	cbox_otlp_add_count(out, count);
}

static void add_point(cbox_text *out, const cbox_instrument *instrument, const cbox_point *point, uint64_t start_ns)
{
	const uint64_t now_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME);
	json_t *labels = json_object();

	for (const cbox_label *label = point->labels; label->name != NULL; label++) {
		cbox_json_set(labels, label->name, json_string(label->value));
	}
	cbox_text_puts(out, "{");
	cbox_otlp_add_attributes(out, labels);
	cbox_text_puts(out, ",");
	cbox_otlp_add_time(out, "\"startTimeUnixNano\":", CBOX_MIN(start_ns, now_ns));
	cbox_otlp_add_time(out, "\"timeUnixNano\":", now_ns);
	if (instrument->is_histogram) {
		add_histogram(out, point);
	} else if (instrument->is_time) {
		cbox_text_printf(out, "\"asDouble\":%.9f", cbox_seconds(point->value));
	} else {
		cbox_text_puts(out, "\"asInt\":");
		cbox_otlp_add_count(out, CBOX_MIN(point->value, INT64_MAX));
	}
	cbox_text_puts(out, "}");
}

static void add_metrics(cbox_text *out, const cbox_metrics *totals)
{
	cbox_point points[CBOX_MAX_POINTS];

	for (cbox_metric metric = 0; metric < CBOX_METRIC_END; metric++) {
		const cbox_instrument *instrument = &cbox_instruments[metric];
		const size_t count = cbox_metric_points(metric, totals, points);

		if (count == 0) {
			continue;
		}
		separate(out, 0, "");
		cbox_text_printf(out, "{\"name\":\"%s\",\"description\":\"%s\",\"unit\":\"%s\",%s" CUMULATIVE,
				 instrument->name, instrument->description, instrument->unit,
				 instrument->is_histogram ? "\"histogram\":{" : "\"sum\":{\"isMonotonic\":true,");
		for (size_t i = 0; i < count; i++) {
			cbox_text_puts(out, i == 0 ? "\"dataPoints\":[" : ",");
			add_point(out, instrument, &points[i], totals->start_ns);
		}
		cbox_text_puts(out, "]}}");
	}
}

void cbox_metrics_add_otlp(cbox_text *out, const cbox_metrics *services, size_t count)
{
	const size_t start = out->size;
	cbox_text metrics = {0};

	for (size_t i = 0; i < count; i++) {
		metrics.size = 0;
		add_metrics(&metrics, &services[i]);
		if (metrics.size > 0) {
			separate(out, start, "{\"resourceMetrics\":[");
			cbox_otlp_open_resource(out, &services[i].stamp);
			cbox_text_puts(out, "\"scopeMetrics\":[{" CBOX_OTLP_SCOPE ",\"metrics\":[");
			cbox_text_add(out, cbox_text_str(&metrics));
			cbox_text_puts(out, "]}]}");
		}
	}
	if (out->size > start) {
		cbox_text_puts(out, "]}\n");
	}
	cbox_text_free(&metrics);
}
