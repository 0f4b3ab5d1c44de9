#include "core/filter.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/release.h"

void cbox_filter_set_service(cbox_filter *filter, const char *name)
{
	filter->service = cbox_str_cut(cbox_str_of(name), sizeof(((cbox_stamp *)NULL)->service.bytes));
}

bool cbox_filter_set_root(cbox_filter *filter, const char *path)
{
	char *resolved = realpath(path, NULL);

	if (path[0] == '/') {
		cbox_text_puts(&filter->roots[filter->root_count++], path);
	}
	if (resolved != NULL) {
		cbox_text_puts(&filter->roots[filter->root_count++], resolved);
		free(resolved);
	}
	return filter->root_count > 0;
}

void cbox_filter_free(cbox_filter *filter)
{
	for (size_t i = 0; i < filter->root_count; i++) {
		cbox_text_free(&filter->roots[i]);
	}
}

bool cbox_filter_may_take(const cbox_filter *filter, const cbox_entry *entry)
{
	return filter->kind == CBOX_KIND_ANY || entry->kind == filter->kind || entry->kind == CBOX_KIND_DROPPED;
}

bool cbox_filter_takes(const cbox_filter *filter, const cbox_record *record)
{
	const cbox_str service = CBOX_TEXT_GET(record->stamp->service);
	const bool is_of_kind = filter->kind == CBOX_KIND_ANY || filter->kind == record->kind;

	/* Nobody knows whose records were dropped, so whoever drains their kind hears of it. */
	if (record->kind == CBOX_KIND_DROPPED) {
		return is_of_kind || record->dropped->kind == filter->kind;
	}
	if (!is_of_kind) {
		return false;
	}
	if (filter->service.size > 0 && service.size > 0) {
		return cbox_str_equals(filter->service, service);
	}
	for (size_t i = 0; i < filter->root_count; i++) {
		if (cbox_release_is_under(CBOX_TEXT_GET(record->stamp->script), cbox_text_str(&filter->roots[i]))) {
			return true;
		}
	}
	return filter->service.size == 0 && filter->root_count == 0;
}
