/* The list of records, kept ready for the page: a record is read once, and sent once. */
#ifndef CBOX_DRAIN_ROWS_H
#define CBOX_DRAIN_ROWS_H

#include "core/catalog.h"

typedef struct {
	cbox_item item;
	cbox_text json;	   /* Empty if the record cannot be read. */
	uint64_t serial;   /* Of the last change. */
	bool is_dismissed; /* From Live. */
} cbox_row;

/* Start with zeros. */
typedef struct {
	cbox_catalog catalog;
	cbox_row *items; /* One for each item of the catalog, in its order. */
	uint64_t serial;
	uint64_t settled_state; /* Of the directories when they were listed, or 0 if they had only just changed. */
} cbox_rows;

/* Catches up with the spools, which may have been reopened. */
void cbox_rows_refresh(cbox_rows *rows, cbox_spools *spools);

/* Fails with cbox_fail() if there is no such record. */
void cbox_rows_dismiss(cbox_rows *rows, const char *id);

/* Adds the members "serial", "count", "fields" and, for those that changed after the serial `after`, "rows". */
void cbox_rows_add_json(const cbox_rows *rows, uint64_t after, cbox_text *out);

void cbox_rows_free(cbox_rows *rows);

#endif
