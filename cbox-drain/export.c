/* cbox-drain export: one profile or trace, or the sum of several, in a format that other tools read. */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "core/message.h"
#include "core/progress.h"
#include "exports/choice.h"
#include "exports/formats.h"

#define FORMAT_NAMES "folded, pprof, callgrind or svg"
/* For formats that spell out each stack: their size grows with the square of a recursion's depth. */
#define STACK_DEPTH 1000

typedef struct {
	const char *name;
	void (*write)(const cbox_merge *merge);
	bool is_binary;
	uint32_t max_depth;
} format;

static const format *choose_format(const char *name)
{
	static const format formats[] = {
		{"folded", cbox_export_folded, false, STACK_DEPTH},
		{"pprof", cbox_export_pprof, true, STACK_DEPTH},
		{"callgrind", cbox_export_callgrind, false, UINT32_MAX},
		{"svg", cbox_export_svg, false, STACK_DEPTH},
	};

	if (name == NULL) {
		cbox_usage_error("export needs --format " FORMAT_NAMES);
	}
	for (size_t i = 0; i < CBOX_COUNT(formats); i++) {
		if (strcasecmp(name, formats[i].name) != 0) {
			continue;
		}
		if (formats[i].is_binary && isatty(STDOUT_FILENO)) {
			cbox_usage_error("%s is binary: send it to a file or a pipe", formats[i].name);
		}
		return &formats[i];
	}
	cbox_usage_error("unknown format '%s': use " FORMAT_NAMES, name);
}

/* A record that is named twice counts once. */
static bool merge_named(cbox_merge *merge, cbox_catalog *catalog, const cbox_options *options)
{
	bool *is_added = cbox_allocate(catalog->count, sizeof(*is_added));
	cbox_progress progress = cbox_progress_start("merging profiles", options->id_count);
	bool is_complete = true;

	for (size_t i = 0; i < options->id_count; i++) {
		cbox_record record;
		const cbox_item *item = cbox_catalog_load_named(catalog, options->ids[i], &options->filter, &record);

		cbox_progress_show(&progress, i);
		if (item == NULL) {
			is_complete = false;
		} else if (!is_added[item - catalog->items]) {
			is_added[item - catalog->items] = true;
			is_complete &= cbox_choose_named(merge, &record, options->ids[i]);
		}
	}
	free(is_added);
	return is_complete;
}

static bool merge_newest(cbox_merge *merge, cbox_catalog *catalog, const cbox_options *options)
{
	const bool takes_many = options->given & (CBOX_FILTER_OPTIONS | CBOX_WITH(MAX));
	const uint64_t most = takes_many ? (uint64_t)options->max : 1;
	cbox_progress progress = cbox_progress_start("merging profiles", catalog->count);
	size_t treeless = 0;

	for (size_t i = catalog->count; i-- > 0 && merge->count < most;) {
		cbox_item *item = &catalog->items[i];
		cbox_record record;

		cbox_progress_show(&progress, catalog->count - i);
		/* The newest one decides between profiles and traces. */
		if (!cbox_kind_has_call_tree(item->entry.kind) ||
		    (merge->count > 0 && merge->is_traced != cbox_kind_is_traced(item->entry.kind)) ||
		    !cbox_catalog_peek(catalog, item, &options->filter, &record) ||
		    !cbox_catalog_load(catalog, item, &options->filter, &record)) {
			continue;
		}
		if (record.tree.node_count <= 1) {
			treeless++;
		} else if (!cbox_choose(merge, &record)) {
			return false;
		}
	}

	if (treeless > 0) {
		cbox_note("left out %zu slow unit%s with no call tree (not sampled)", treeless,
			  treeless > 1 ? "s" : "");
	}
	if (merge->count == 0) {
		cbox_catalog_report(catalog, cbox_fail,
				    takes_many ? "no matching profiles or traces" : "no profiles or traces");
	}
	return merge->count > 0;
}

static void report_empty_clock(const cbox_merge *merge)
{
	const char *subject = merge->count > 1 ? "these profiles have" : "this profile has";

	if (merge->clock == CBOX_CLOCK_WALL) {
		cbox_fail("%s neither CPU nor waiting time", subject);
	} else {
		cbox_fail("%s no %s time: try --clock wall", subject,
			  merge->clock == CBOX_CLOCK_CPU ? "CPU" : "waiting");
	}
}

void cbox_command_export(const cbox_options *options, cbox_spools *spools)
{
	const format *chosen = choose_format(options->values[CBOX_OPTION_FORMAT]);
	cbox_catalog catalog;
	cbox_merge merge;

	if (options->filter.kind != CBOX_KIND_ANY && !cbox_kind_has_call_tree(options->filter.kind)) {
		cbox_usage_error("only profiles and traces can be exported, not %s records",
				 cbox_kind_name(options->filter.kind));
	}
	cbox_merge_start(&merge, cbox_choose_clock(options), chosen->max_depth);
	cbox_catalog_open(&catalog, spools);
	const bool is_merged = options->id_count > 0 ? merge_named(&merge, &catalog, options)
						     : merge_newest(&merge, &catalog, options);
	cbox_catalog_close(&catalog);

	if (is_merged && merge.total_ns == 0) {
		report_empty_clock(&merge);
	} else if (is_merged) {
		cbox_merge_finish(&merge);
		chosen->write(&merge);
	}
	cbox_merge_free(&merge);
}
