/* A slow unit, for people. */
#include <inttypes.h>

#include "analysis/profile.h"
#include "analysis/stack.h"
#include "views/format.h"
#include "views/view.h"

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
			 cbox_profile_confidence(profile), profile->sample_count, CBOX_PLURAL(profile->sample_count),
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
	cbox_text_printf(out, "%" PRIu64 " run%s, %" PRIu64 " collected\n", profile->gc_runs,
			 CBOX_PLURAL(profile->gc_runs), profile->gc_collected);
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

void cbox_view_profile(cbox_text *out, const cbox_record *record)
{
	add_fields(out, record);
	add_top_functions(out, record);
	add_top_waits(out, record);
	cbox_view_operations(out, record);
}
