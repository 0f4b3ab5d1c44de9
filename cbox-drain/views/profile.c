/* A slow unit, for people. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/profile.h"
#include "analysis/stack.h"
#include "views/format.h"
#include "views/view.h"

#define PLURAL(count) ((count) == 1 ? "" : "s")

static void add_share(cbox_text *out, const char *field, uint64_t ns, const cbox_profile *profile)
{
	cbox_format_field(out, field);
	cbox_text_printf(out, "%s (%.0f%%)\n", cbox_format_duration(ns).text,
			 cbox_format_percent(ns, profile->cpu_ns + profile->wait_ns));
}

static void add_confidence(cbox_text *out, const cbox_profile *profile)
{
	cbox_format_field(out, "Confidence");
	if (profile->sample_count == 0) {
		cbox_text_puts(out, "no CPU samples\n");
		return;
	}
	cbox_text_printf(out,
			 "%.2f, from %" PRIu64 " CPU sample%s of %s (%" PRIu64 " skipped, %" PRIu64
			 " deferred, %" PRIu64 " dropped)\n",
			 cbox_profile_confidence(profile), profile->sample_count, PLURAL(profile->sample_count),
			 cbox_format_duration(profile->period_ns).text, profile->timer_overruns,
			 profile->deferred_samples, profile->dropped);
}

static void add_fields(cbox_text *out, const cbox_record *record)
{
	const cbox_profile *profile = record->profile;

	cbox_format_field(out, "Duration");
	cbox_text_printf(out, "%s\n", cbox_format_duration(record->unit->duration_ns).text);
	if (profile->flags & CBOX_PROFILE_SAMPLED) {
		add_share(out, "CPU", profile->cpu_ns, profile);
		add_share(out, "Waiting", profile->wait_ns, profile);
		add_confidence(out, profile);
	} else {
		cbox_format_field(out, "Profile");
		cbox_text_puts(out, "none: this unit was not sampled\n");
	}
	if (profile->flags & CBOX_PROFILE_CAPPED) {
		cbox_format_field(out, "Capped");
		cbox_text_puts(out, "sampling stopped at auto_max_ms, so only the start is covered\n");
	}
	cbox_format_field(out, "GC");
	cbox_text_printf(out, "%" PRIu64 " run%s, %" PRIu64 " collected\n", profile->gc_runs, PLURAL(profile->gc_runs),
			 profile->gc_collected);
}

static void add_cost_row(cbox_text *out, double percent, uint64_t ns, const cbox_tree *tree, uint32_t frame)
{
	cbox_text_printf(out, "  %5.1f%%  %9s  ", percent, cbox_format_duration(ns).text);
	cbox_stack_add_frame(out, cbox_format_name, tree, frame);
	cbox_text_puts(out, "\n");
}

static void add_top_functions(cbox_text *out, const cbox_record *record)
{
	cbox_rank top[CBOX_TOP_COUNT];
	const size_t count = cbox_profile_top_functions(&record->tree, top);

	cbox_text_puts(out, count > 0 ? "\nTop functions, by their own CPU time\n" : "");
	for (size_t i = 0; i < count; i++) {
		add_cost_row(out, cbox_format_percent(top[i].cost, record->profile->sample_count),
			     top[i].cost * record->profile->period_ns, &record->tree, top[i].frame);
	}
}

static void add_top_waits(cbox_text *out, const cbox_record *record)
{
	cbox_wait top[CBOX_TOP_COUNT];
	const size_t count = cbox_profile_top_waits(&record->tree, top);

	cbox_text_puts(out, count > 0 ? "\nWaits, each with its nearest caller outside vendor/\n" : "");
	for (size_t i = 0; i < count; i++) {
		add_cost_row(out, cbox_format_percent(top[i].wait_ns, record->profile->wait_ns), top[i].wait_ns,
			     &record->tree, top[i].frame);
		if (top[i].caller != CBOX_NO_FRAME) {
			cbox_text_printf(out, "%23sfrom ", "");
			cbox_stack_add_frame(out, cbox_format_name, &record->tree, top[i].caller);
			cbox_text_puts(out, "\n");
		}
	}
}

static void add_drivers(cbox_text *out, uint32_t drivers)
{
	const char *separator = " (";

	for (unsigned driver = 0; driver < sizeof(drivers) * CHAR_BIT; driver++) {
		if (drivers & 1U << driver) {
			cbox_text_printf(out, "%s%s", separator, cbox_driver_name(driver));
			separator = ", ";
		}
	}
	cbox_text_puts(out, drivers != 0 ? ")" : "");
}

static void add_operation(cbox_text *out, const cbox_operation *operation)
{
	static const char *const phases[CBOX_PHASE_END] = {
		[CBOX_PHASE_DNS] = "DNS", [CBOX_PHASE_TCP] = "TCP", [CBOX_PHASE_TLS] = "TLS"};
	const char *separator = "; ";

	cbox_text_printf(out, "  %9s  ", cbox_format_duration(operation->total_ns).text);
	cbox_text_add_printable(out, CBOX_TEXT_GET(operation->name));
	add_drivers(out, operation->drivers);
	cbox_text_printf(out, ": %" PRIu64 " call%s", operation->count, PLURAL(operation->count));
	if (operation->count > 1) {
		cbox_text_printf(out, ", longest %s", cbox_format_duration(operation->max_ns).text);
	}
	for (unsigned phase = 0; phase < CBOX_PHASE_END; phase++) {
		if (operation->known_phases & 1U << phase) {
			cbox_text_printf(out, "%s%s %s", separator, phases[phase],
					 cbox_format_duration(operation->phase_ns[phase]).text);
			separator = ", ";
		}
	}
	cbox_text_puts(out, "\n");
}

void cbox_view_profile(cbox_text *out, const cbox_record *record)
{
	cbox_operation *operations = cbox_profile_operations(record);

	add_fields(out, record);
	add_top_functions(out, record);
	add_top_waits(out, record);
	cbox_text_puts(out, record->operation_count > 0 ? "\nOperations\n" : "");
	for (uint32_t i = 0; i < record->operation_count; i++) {
		add_operation(out, &operations[i]);
	}
	free(operations);
}
