#include "core/filter.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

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

void cbox_filter_set_name(cbox_filter *filter, const char *part)
{
	cbox_text_add_lowercase(&filter->name, cbox_str_of(part));
}

bool cbox_filter_set_trace_id(cbox_filter *filter, const char *text)
{
	const cbox_str header = CBOX_LITERAL("traceparent:");
	const size_t digits = sizeof(filter->trace_id) - 1;
	const size_t start = strncasecmp(text, header.bytes, header.size) == 0 ? header.size : 0;
	cbox_str id = cbox_str_trim(cbox_str_of(text + start));

	/* "00-<trace id>-<span id>-<flags>" */
	if (id.size > 3 + digits && id.bytes[2] == '-' && id.bytes[3 + digits] == '-') {
		id = (cbox_str){id.bytes + 3, digits};
	}
	if (id.size == 0 || id.size > digits || strspn(id.bytes, "0123456789abcdefABCDEF") != id.size) {
		return false;
	}
	for (size_t i = 0; i < id.size; i++) {
		filter->trace_id[i] = (char)tolower((unsigned char)id.bytes[i]);
	}
	return true;
}

void cbox_filter_free(cbox_filter *filter)
{
	cbox_text_free(&filter->name);
	for (size_t i = 0; i < filter->root_count; i++) {
		cbox_text_free(&filter->roots[i]);
	}
}

static bool takes_time(const cbox_filter *filter, uint64_t time_ns)
{
	return time_ns >= filter->since_ns && (filter->before_ns == 0 || time_ns < filter->before_ns);
}

static bool takes_name(const cbox_filter *filter, const cbox_record *record)
{
	cbox_text name = {0};

	if (filter->name.size == 0) {
		return true;
	}
	cbox_text_add_lowercase(&name, cbox_record_unit_name(record));
	if (record->kind == CBOX_KIND_CAPTURE) {
		cbox_text_puts(&name, "\n");
		cbox_text_add_lowercase(&name, CBOX_TEXT_GET(record->capture->url));
	}
	const bool is_found =
		memmem(cbox_text_str(&name).bytes, name.size, filter->name.bytes, filter->name.size) != NULL;
	cbox_text_free(&name);
	return is_found;
}

static bool takes_trace(const cbox_filter *filter, const cbox_unit *unit)
{
	char id[sizeof(filter->trace_id)];

	if (filter->trace_id[0] == '\0') {
		return true;
	}
	cbox_hex_encode(id, unit->trace_id, sizeof(unit->trace_id));
	return cbox_id_is_set(unit->trace_id, sizeof(unit->trace_id)) &&
	       cbox_str_starts_with(cbox_str_of(id), cbox_str_of(filter->trace_id));
}

bool cbox_filter_may_take(const cbox_filter *filter, const cbox_entry *entry)
{
	if (!takes_time(filter, entry->time_ns)) {
		return false;
	}
	return filter->kind == CBOX_KIND_ANY || entry->kind == filter->kind || entry->kind == CBOX_KIND_DROPPED;
}

bool cbox_filter_takes(const cbox_filter *filter, const cbox_record *record)
{
	const cbox_str service = CBOX_TEXT_GET(record->stamp->service);
	const bool is_of_kind = filter->kind == CBOX_KIND_ANY || filter->kind == record->kind;

	if (!takes_time(filter, record->time_ns) || !takes_trace(filter, record->unit) || !takes_name(filter, record)) {
		return false;
	}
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
