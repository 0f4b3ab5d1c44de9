/* cbox-drain metrics: the running totals of each service. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "core/message.h"
#include "core/users.h"
#include "metrics/points.h"
#include "otlp/event.h"
#include "sinks/sink.h"

typedef struct {
	const cbox_options *options;
	cbox_text services; /* Of cbox_metrics. */
} gathering;

static cbox_metrics *services_in(const cbox_text *bytes, size_t *count)
{
	*count = bytes->size / sizeof(cbox_metrics);
	return (cbox_metrics *)(void *)bytes->bytes;
}

/* The totals are counters and nothing else. */
static void add_up(cbox_metrics *sum, const cbox_metrics *part)
{
	_Atomic uint64_t *to = (_Atomic uint64_t *)sum->units;
	const _Atomic uint64_t *from = (const _Atomic uint64_t *)part->units;

	for (size_t i = 0; i * sizeof(uint64_t) < sizeof(sum->units); i++) {
		to[i] += from[i];
	}
	sum->start_ns = CBOX_MIN(sum->start_ns, part->start_ns);
}

static void gather(const cbox_metrics *file, void *context)
{
	gathering *found = context;
	const cbox_str wanted = found->options->filter.service;
	const cbox_str service = CBOX_TEXT_GET(file->stamp.service);
	cbox_metrics totals = *file;
	size_t count;

	if (wanted.size > 0 && !cbox_str_equals(wanted, service)) {
		return;
	}
	/* The rest of the stamp is only that of the first process. Its host stays, as a name that never changes. */
	totals.stamp = (cbox_stamp){.uid = geteuid()};
	CBOX_TEXT_SET(totals.stamp.service, service.size > 0 ? service : CBOX_LITERAL(CBOX_UNKNOWN_SERVICE));
	CBOX_TEXT_SET(totals.stamp.environment, CBOX_TEXT_GET(file->stamp.environment));
	CBOX_TEXT_SET(totals.stamp.host, CBOX_TEXT_GET(file->stamp.host));

	cbox_metrics *services = services_in(&found->services, &count);
	for (size_t i = 0; i < count; i++) {
		if (cbox_metrics_match(&services[i].stamp, &totals.stamp)) {
			add_up(&services[i], &totals);
			return;
		}
	}
	cbox_text_add(&found->services, (cbox_str){(const char *)&totals, sizeof(totals)});
}

static cbox_text read_services(const cbox_options *options, cbox_spools *spools)
{
	gathering found = {.options = options};

	for (size_t i = 0; i < spools->count; i++) {
		cbox_spool_check(&spools->open[i], cbox_metrics_read(&spools->open[i], gather, &found),
				 "read metrics/");
	}
	return found.services;
}

static bool wants_prometheus(const cbox_options *options)
{
	const char *name = options->values[CBOX_OPTION_FORMAT];
	const bool is_prometheus = cbox_str_is_word(cbox_str_of(name), "prometheus");

	if (name != NULL && !is_prometheus && !cbox_str_is_word(cbox_str_of(name), "otlp")) {
		cbox_usage_error("unknown format '%s' for metrics: use otlp or prometheus", name);
	}
	if (is_prometheus && options->given & CBOX_WITH(ENDPOINT)) {
		cbox_usage_error("--endpoint takes OTLP, not --format prometheus");
	}
	return is_prometheus;
}

/* Frees `found`. */
static void report(const cbox_options *options, cbox_text *found)
{
	const bool as_prometheus = wants_prometheus(options);
	const char *endpoint = options->values[CBOX_OPTION_ENDPOINT];
	cbox_sink sink = endpoint != NULL ? cbox_sink_http(endpoint, &cbox_signal_metrics) : cbox_sink_stdout();
	cbox_text out = {0};
	size_t count;
	const cbox_metrics *services = services_in(found, &count);

	(as_prometheus ? cbox_metrics_add_prometheus : cbox_metrics_add_otlp)(&out, services, count);
	if (out.size > 0 && sink.send(&sink, cbox_text_str(&out)) != CBOX_SEND_TAKEN) {
		cbox_fail("%s", sink.problem);
	}
	cbox_sink_close(&sink);
	cbox_text_free(&out);
	cbox_text_free(found);
}

void cbox_command_metrics(const cbox_options *options, cbox_spools *spools)
{
	cbox_text found = read_services(options, spools);

	report(options, &found);
}

static void pass_to_parent(const cbox_options *options, cbox_spools *spools)
{
	cbox_text found = read_services(options, spools);

	(void)fwrite(cbox_text_str(&found).bytes, 1, found.size, stdout);
	cbox_text_free(&found);
}

void cbox_all_users_metrics(const cbox_options *options, const cbox_users *users)
{
	cbox_text found = {0};

	for (size_t i = 0; i < users->count; i++) {
		cbox_user_run(users->uids[i], pass_to_parent, options, &found);
		/* In case the child was killed as it wrote. */
		found.size -= found.size % sizeof(cbox_metrics);
	}
	report(options, &found);
}
