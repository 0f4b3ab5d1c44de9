/* Records as `list` and `show` print them. Nothing in a record can steer the terminal. */
#ifndef CBOX_DRAIN_VIEW_H
#define CBOX_DRAIN_VIEW_H

#include "analysis/groups.h"
#include "core/json.h"
#include "core/options.h"

/* Writes `out` to stdout and empties it. */
void cbox_view_print(cbox_text *out);

/* The same, once there is enough to be worth a system call. */
void cbox_view_print_if_full(cbox_text *out);

/* For people. */
void cbox_view_heading_row(cbox_text *out);
void cbox_view_row(cbox_text *out, const cbox_record *record, const char *state);
void cbox_view_group_heading_row(cbox_text *out);
void cbox_view_group_row(cbox_text *out, const cbox_group *group, const cbox_record *newest);
void cbox_view_record(cbox_text *out, const cbox_record *record, const char *state, size_t max_rows);

/* How much of a function table to print. */
size_t cbox_view_max_rows(const cbox_options *options);

/* For programs: what a row says, and that with the event's resource and attributes. */
json_t *cbox_view_summary(const cbox_record *record, const char *state);
json_t *cbox_view_details(const cbox_record *record, const char *state, size_t max_rows);
json_t *cbox_view_group_summary(const cbox_group *group, const cbox_record *newest);

/* Takes `value`, and adds it as printable ASCII. `flags` are jansson's. */
void cbox_view_json(cbox_text *out, json_t *value, size_t flags);

/* The parts of cbox_view_record() that depend on the kind: more fields, then sections. */
void cbox_view_death(cbox_text *out, const cbox_record *record);
void cbox_view_profile(cbox_text *out, const cbox_record *record);
void cbox_view_operations(cbox_text *out, const cbox_record *record);

/* The operations for programs, longest first. */
json_t *cbox_view_operation_list(const cbox_record *record);

/* "SIGSEGV in md5", "1.20 s, 85% waiting". `add` takes the record's own text. */
void cbox_view_gist(cbox_text *out, cbox_text_adder add, const cbox_record *record);

#endif
