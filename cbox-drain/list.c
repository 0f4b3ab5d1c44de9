/* cbox-drain list: a row for each record, oldest first, or for each cause of death, most frequent first. */
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "core/catalog.h"
#include "core/message.h"
#include "core/progress.h"
#include "views/view.h"

typedef struct {
	cbox_catalog catalog;
	const cbox_options *options;
	bool as_json;
	cbox_text out;
	size_t rows;
} listing;

static bool peek(listing *list, size_t index, cbox_record *record)
{
	return cbox_catalog_peek(&list->catalog, &list->catalog.items[index], &list->options->filter, record);
}

static void start_row(listing *list, void (*add_heading)(cbox_text *out))
{
	cbox_view_print_if_full(&list->out);
	if (list->as_json) {
		cbox_text_puts(&list->out, list->rows == 0 ? "[\n" : ",\n");
	} else if (list->rows == 0) {
		add_heading(&list->out);
	}
	list->rows++;
}

/* Where the newest --max records begin. */
static size_t find_start(listing *list)
{
	size_t start = list->options->given & CBOX_WITH(MAX) ? list->catalog.count : 0;
	cbox_progress progress = cbox_progress_start("searching records", start);

	for (int64_t found = 0; start > 0 && found < list->options->max;) {
		cbox_record record;

		cbox_progress_show(&progress, list->catalog.count - start);
		found += peek(list, --start, &record);
	}
	return start;
}

static void list_records(listing *list)
{
	cbox_progress progress = cbox_progress_start("reading records", list->catalog.count);

	for (size_t i = find_start(list); i < list->catalog.count && !ferror(stdout); i++) {
		cbox_record record;

		cbox_progress_show(&progress, i);
		if (!peek(list, i, &record)) {
			continue;
		}

		const char *state = cbox_item_state(&list->catalog.items[i]);
		start_row(list, cbox_view_heading_row);
		if (list->as_json) {
			cbox_view_json(&list->out, cbox_view_summary(&record, state), 0);
		} else {
			cbox_view_row(&list->out, &record, state);
		}
	}
}

/* Returns how many. `groups` has room for every record. */
static size_t find_groups(listing *list, cbox_group *groups)
{
	cbox_progress progress = cbox_progress_start("reading records", list->catalog.count);
	size_t count = 0;

	for (size_t i = 0; i < list->catalog.count; i++) {
		const cbox_kind kind = list->catalog.items[i].entry.kind;
		cbox_record record;

		cbox_progress_show(&progress, i);
		if ((kind == CBOX_KIND_CRASH || kind == CBOX_KIND_KILLED) && peek(list, i, &record) &&
		    record.death != NULL) {
			groups[count++] = cbox_group_of(&record, i);
		}
	}
	return cbox_groups_join(groups, count);
}

static void list_groups(listing *list)
{
	cbox_group *groups = cbox_allocate(list->catalog.count, sizeof(*groups));
	const size_t count = find_groups(list, groups);

	for (size_t i = 0; i < count && list->rows < (uint64_t)list->options->max; i++) {
		cbox_record newest;

		if (!peek(list, groups[i].newest, &newest)) {
			continue;
		}
		start_row(list, cbox_view_group_heading_row);
		if (list->as_json) {
			cbox_view_json(&list->out, cbox_view_group_summary(&groups[i], &newest), 0);
		} else {
			cbox_view_group_row(&list->out, &groups[i], &newest);
		}
	}
	free(groups);
}

void cbox_command_list(const cbox_options *options, cbox_spools *spools)
{
	const bool is_grouped = options->given & CBOX_WITH(GROUP);
	listing list = {.options = options, .as_json = options->given & CBOX_WITH(JSON)};

	if (is_grouped && options->filter.kind > CBOX_KIND_KILLED) {
		cbox_usage_error("--group is for crash and killed records, not %s",
				 cbox_kind_name(options->filter.kind));
	}
	cbox_catalog_open(&list.catalog, spools);
	(is_grouped ? list_groups : list_records)(&list);

	if (list.as_json) {
		cbox_text_puts(&list.out, list.rows > 0 ? "\n]\n" : "[]\n");
	} else if (list.rows == 0) {
		const char *missing = is_grouped ? "no matching crashes or kills" : "no matching records";

		cbox_catalog_report(&list.catalog, cbox_note, list.catalog.count > 0 ? missing : "no records");
	}
	cbox_view_print(&list.out);
	cbox_text_free(&list.out);
	cbox_catalog_close(&list.catalog);
}
