/* A trace's function table, for people and for programs. */
#ifndef CBOX_DRAIN_TRACE_VIEW_H
#define CBOX_DRAIN_TRACE_VIEW_H

#include "analysis/functions.h"
#include "core/json.h"

void cbox_view_trace(cbox_text *out, const cbox_record *record, size_t max_rows);
void cbox_view_trace_details(json_t *details, const cbox_record *record, size_t max_rows);

/* "name at file:line" and a newline. */
void cbox_view_function_name(cbox_text *out, const cbox_function *function);

/* Says how many rows a table leaves out, if any. */
void cbox_view_rows_left(cbox_text *out, size_t count, size_t max_rows);

/* The name and place, and the costs: each sets keys of `object`. */
void cbox_view_function_place(json_t *object, const cbox_function *function);
void cbox_view_function_costs(json_t *object, const cbox_function *function, bool is_traced);

#endif
