#include "core/filter.h"

#include <ctype.h>
#include <stdlib.h>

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

/* Takes the first part off a path. Empty at the end. */
static cbox_str take_part(cbox_str *path)
{
	while (path->size > 0 && path->bytes[0] == '/') {
		*path = (cbox_str){path->bytes + 1, path->size - 1};
	}

	const char *slash = memchr(path->bytes, '/', path->size);
	const cbox_str part = {path->bytes, slash != NULL ? (size_t)(slash - path->bytes) : path->size};
	*path = (cbox_str){path->bytes + part.size, path->size - part.size};
	return part;
}

/* A number, time, version or commit. releases/shop and releases/blog are two applications. */
static bool names_a_release(cbox_str part)
{
	bool has_digit = false;
	bool is_hex = part.size >= 7;

	for (size_t i = 0; i < part.size; i++) {
		has_digit |= isdigit((unsigned char)part.bytes[i]) != 0;
		is_hex &= isxdigit((unsigned char)part.bytes[i]) != 0;
	}

	const size_t first = part.size > 1 && part.bytes[0] == 'v' ? 1 : 0;
	return has_digit && (is_hex || isdigit((unsigned char)part.bytes[first]));
}

/* Takes "releases/<release>", or the "current" that links to one, off the start of a path. */
static bool take_release(cbox_str *path)
{
	const cbox_str part = take_part(path);

	return cbox_str_equals(part, CBOX_LITERAL("current")) ||
	       (cbox_str_equals(part, CBOX_LITERAL("releases")) && names_a_release(take_part(path)));
}

static bool is_under(cbox_str script, cbox_str root)
{
	if (!cbox_str_starts_with(script, CBOX_LITERAL("/"))) {
		return false;
	}
	for (;;) {
		cbox_str script_rest = script;
		cbox_str root_rest = root;

		if (take_release(&script_rest) && take_release(&root_rest)) {
			script = script_rest;
			root = root_rest;
			continue;
		}

		const cbox_str part = take_part(&root);
		if (part.size == 0 || !cbox_str_equals(part, take_part(&script))) {
			return part.size == 0;
		}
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
		if (is_under(CBOX_TEXT_GET(record->stamp->script), cbox_text_str(&filter->roots[i]))) {
			return true;
		}
	}
	return filter->service.size == 0 && filter->root_count == 0;
}
