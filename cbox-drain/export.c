/* cbox-drain export: one profile, or the sum of several, in a format that other tools read. */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "core/catalog.h"
#include "core/message.h"
#include "core/progress.h"
#include "exports/formats.h"

#define FORMAT_NAMES "folded, pprof, callgrind or svg"

typedef struct {
	const char *name;
	void (*write)(const cbox_merge *merge);
	bool is_binary;
} format;

static const format *choose_format(const char *name)
{
	static const format formats[] = {
		{"folded", cbox_export_folded, false},
		{"pprof", cbox_export_pprof, true},
		{"callgrind", cbox_export_callgrind, false},
		{"svg", cbox_export_svg, false},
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

static cbox_clock choose_clock(const char *name)
{
	if (name == NULL || strcasecmp(name, "wall") == 0) {
		return CBOX_CLOCK_WALL;
	}
	if (strcasecmp(name, "cpu") == 0) {
		return CBOX_CLOCK_CPU;
	}
	if (strcasecmp(name, "wait") == 0) {
		return CBOX_CLOCK_WAIT;
	}
	cbox_usage_error("unknown clock '%s': use wall, cpu or wait", name);
}

static bool has_tree(const cbox_record *record)
{
	return record->kind == CBOX_KIND_PROFILE && record->tree.node_count > 1;
}

static bool add(cbox_merge *merge, const cbox_record *record)
{
	char id[2 * CBOX_ID_SIZE + 1];

	if (cbox_merge_add(merge, record)) {
		return true;
	}
	cbox_hex_encode(id, record->id, sizeof(record->id));
	cbox_fail("record %s holds more time than an export can count", id);
	return false;
}

static bool add_named(cbox_merge *merge, const cbox_record *record, const char *id)
{
	if (record->kind != CBOX_KIND_PROFILE) {
		cbox_fail("record %s is a %s record, not a profile: read it with 'cbox-drain show %s'", id,
			  cbox_kind_name(record->kind), id);
		return false;
	}
	if (!has_tree(record)) {
		cbox_fail("record %s has no call tree: %s", id,
			  record->profile->flags & CBOX_PROFILE_SAMPLED ? "its unit ended before the first sample"
									: "its unit was not sampled");
		return false;
	}
	return add(merge, record);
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
			is_complete &= add_named(merge, &record, options->ids[i]);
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
		if (item->entry.kind != CBOX_KIND_PROFILE ||
		    !cbox_catalog_peek(catalog, item, &options->filter, &record) ||
		    !cbox_catalog_load(catalog, item, &options->filter, &record)) {
			continue;
		}
		if (!has_tree(&record)) {
			treeless++;
		} else if (!add(merge, &record)) {
			return false;
		}
	}

	if (treeless > 0) {
		cbox_note("left out %zu slow unit%s with no call tree (not sampled)", treeless,
			  treeless > 1 ? "s" : "");
	}
	if (merge->count == 0) {
		cbox_catalog_report(catalog, cbox_fail, takes_many ? "no matching profiles" : "no profiles");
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

	if (options->filter.kind != CBOX_KIND_ANY && options->filter.kind != CBOX_KIND_PROFILE) {
		cbox_usage_error("only profiles can be exported, not %s records", cbox_kind_name(options->filter.kind));
	}
	cbox_merge_start(&merge, choose_clock(options->values[CBOX_OPTION_CLOCK]));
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
