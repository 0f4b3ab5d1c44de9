/* What a slow unit's record says, for events and for people alike. */
#ifndef CBOX_DRAIN_PROFILE_H
#define CBOX_DRAIN_PROFILE_H

#include "spool/record.h"

#define CBOX_TOP_COUNT 20
#define CBOX_NO_FRAME UINT32_MAX

/* The share of CPU ticks that were seen where they happened: 0 to 1, with four decimals. */
double cbox_profile_confidence(const cbox_profile *profile);

/* The functions with the most ticks of their own. Returns how many. */
size_t cbox_profile_top_functions(const cbox_tree *tree, cbox_rank top[CBOX_TOP_COUNT]);

/* True for a file outside vendor/. */
bool cbox_is_application_code(cbox_str file);

typedef struct {
	uint32_t frame;
	uint32_t caller; /* The nearest one with a file outside vendor/, or CBOX_NO_FRAME. */
	uint64_t wait_ns;
} cbox_wait;

/* The longest waits. A function is listed once for each caller. Returns how many. */
size_t cbox_profile_top_waits(const cbox_tree *tree, cbox_wait top[CBOX_TOP_COUNT]);

/* A copy of the record's operations, longest first, which the caller frees. */
cbox_operation *cbox_profile_operations(const cbox_record *record);

#endif
