/* Operations: calls that reach outside the process. They are totalled per unit, and named in the slot while in flight.
 */
#ifndef CBOX_OPERATION_H
#define CBOX_OPERATION_H

#include "ext/settings.h"
#include "spool/format.h"

#define CBOX_MAX_IN_FLIGHT 8

typedef struct {
	uint64_t serial;
	int64_t began_ns;
	const zend_execute_data *frame; /* Only ever compared. */
	cbox_op op;
} cbox_flight;

typedef struct {
	/* The open unit's, in order of first use. */
	cbox_operation totals[CBOX_OP_END];
	cbox_op ops[CBOX_OP_END];
	uint8_t places[CBOX_OP_END]; /* By op: its index in `totals` plus one, or 0. */
	uint32_t count;
	uint64_t overflow;

	/* Oldest first. Fibers make calls end in any order. */
	cbox_flight flights[CBOX_MAX_IN_FLIGHT];
	uint32_t flight_count;
	uint64_t serial;
	cbox_flight unlisted; /* The newest call that `flights` had no room for. */
	int64_t last_ns;      /* How long the call that ended last took. */

	HashTable transfers; /* See curl.c. */
	bool has_transfers;
} cbox_operations;

cbox_group cbox_operation_group(cbox_op op);
bool cbox_operation_is_on(cbox_op op);

/*
 * Runs `call` as one operation, with its breadcrumbs. Returns the totals that
 * it went into, or NULL if it was in no unit or outlived its own. A fatal
 * error in it is counted too, and goes on its way.
 */
cbox_operation *cbox_operation_run(cbox_op op, void (*call)(void *), void *argument);

/* The same, but it only names the operation as in flight. */
void cbox_operation_wait(cbox_op op, void (*call)(void *), void *argument);

/* The operation that the running function is in the middle of, or CBOX_OP_END. */
cbox_op cbox_operation_current(void);

/* The open unit's totals for `op`, made if need be. NULL if no unit is open. */
cbox_operation *cbox_operation_totals(cbox_op op);

/* These accept NULL. */
void cbox_operation_count(cbox_operation *totals, int64_t duration_ns);
void cbox_operation_add_phase(cbox_operation *totals, cbox_phase phase, int64_t duration_ns);

void cbox_operation_crumb(cbox_crumb_type type, cbox_op op, int64_t now_ns);

void cbox_operations_begin_unit(void);
void cbox_operations_end_unit(void);

/* A fiber that never resumed can have left a call in flight. */
void cbox_operations_end_request(void);

#endif
