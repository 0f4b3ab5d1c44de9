/* Adds each unit to its service's running totals in the spool. */
#ifndef CBOX_TOTALS_H
#define CBOX_TOTALS_H

#include "spool/metrics.h"

/* One pool can serve several applications in turn. */
#define CBOX_MAPPED_SERVICES 8

typedef struct {
	cbox_mapping *mappings; /* Allocated at first use. */
	uint32_t next;		/* The one to replace. */
	int64_t retry_ns;
} cbox_totals;

/* Adds the unit that has just closed. Only a service's first unit makes system calls. */
void cbox_totals_add(int64_t now_ns);

/* Lets go of files that are no longer in the spool, or of all. */
void cbox_totals_check(cbox_totals *totals, bool drop_all);
void cbox_totals_free(cbox_totals *totals);

bool cbox_totals_absorb_fault_sigsafe(const cbox_totals *totals, const void *address);

#endif
