/* A captured request, for people and for programs. Its details may be missing, invalid or of any shape. */
#ifndef CBOX_DRAIN_CAPTURE_VIEW_H
#define CBOX_DRAIN_CAPTURE_VIEW_H

#include "core/json.h"

/* "GET https://shop.test/cart gave 200 in 12.0 ms" */
void cbox_view_capture_gist(cbox_text *out, cbox_text_adder add, const cbox_record *record);

/* Its fields, function table, operations, errors and tabs. No table has more than `max_rows`. */
void cbox_view_capture(cbox_text *out, const cbox_record *record, size_t max_rows);

/* Each sets keys of `object`: what a list says, and what only the whole record does. */
void cbox_view_capture_summary(json_t *object, const cbox_record *record);
void cbox_view_capture_details(json_t *object, const cbox_record *record);

#endif
