/* The inspector's state, and the calls that the page makes. */
#ifndef CBOX_DRAIN_API_H
#define CBOX_DRAIN_API_H

#include "exports/merge.h"
#include "inspector/rows.h"

typedef struct {
	const char *dir;
	cbox_spools *spools;
	cbox_str secret;
	cbox_rows rows;
	uint64_t live_since_ns; /* The start of the last session seen, so that Live outlasts "stop". 0 if none. */

	/* Several views show the same tree. Its count is 0 if there is none. */
	cbox_merge merge;
	uint8_t merged_id[CBOX_ID_SIZE];
} cbox_inspector;

/* Borrows everything. `spools` are those of `dir`, which may be NULL; they are reopened from time to time. */
void cbox_inspector_open(cbox_inspector *inspector, const char *dir, cbox_spools *spools, cbox_str secret);
void cbox_inspector_close(cbox_inspector *inspector);

/* Returns NULL after cbox_fail(). *record holds until the next call. */
const cbox_item *cbox_inspector_load(cbox_inspector *inspector, const char *id, cbox_record *record);

typedef struct {
	char ids[100][2 * CBOX_ID_SIZE + 1];
	size_t id_count;
	uint64_t number;
} cbox_api_arguments;

/* Adds its answer to `out`, or calls cbox_fail(). */
typedef void cbox_api_call(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out);

/* In api.c. */
cbox_api_call cbox_api_updates, cbox_api_start, cbox_api_stop, cbox_api_dismiss;
cbox_api_call cbox_api_record, cbox_api_details, cbox_api_diff;

/* In trees.c. */
cbox_api_call cbox_api_functions, cbox_api_calls, cbox_api_flame;

#endif
