/* Which records the options choose. */
#ifndef CBOX_DRAIN_FILTER_H
#define CBOX_DRAIN_FILTER_H

#include "core/text.h"

/* All zeros chooses everything. */
typedef struct {
	cbox_kind kind;
	cbox_str service;
	cbox_text roots[2]; /* As given, and with its symlinks resolved. */
	size_t root_count;
	cbox_text name;			     /* A part of the unit's name, in lower case. */
	char trace_id[2 * CBOX_ID_SIZE + 1]; /* Its first digits, in lower case. */
	uint64_t since_ns;
	uint64_t before_ns; /* 0 for no limit. */
} cbox_filter;

/* Borrows `name`. */
void cbox_filter_set_service(cbox_filter *filter, const char *name);

/* False, with errno set, for a relative path that leads nowhere. An absolute one need not exist here. */
CBOX_MUST_CHECK bool cbox_filter_set_root(cbox_filter *filter, const char *path);

void cbox_filter_set_name(cbox_filter *filter, const char *part);

/* False unless `text` is a trace id, its first digits, or a traceparent header. */
CBOX_MUST_CHECK bool cbox_filter_set_trace_id(cbox_filter *filter, const char *text);

void cbox_filter_free(cbox_filter *filter);

/* False if the file's name alone rules the record out. */
bool cbox_filter_may_take(const cbox_filter *filter, const cbox_entry *entry);

bool cbox_filter_takes(const cbox_filter *filter, const cbox_record *record);

#endif
