#include "operation.h"

#include "ext/attempt.h"
#include "ext/globals.h"

static const cbox_group groups[CBOX_OP_END] = {
	[CBOX_OP_PDO_CONNECT] = CBOX_GROUP_PDO,	      [CBOX_OP_MYSQLI_CONNECT] = CBOX_GROUP_MYSQLI,
	[CBOX_OP_PGSQL_CONNECT] = CBOX_GROUP_PGSQL,   [CBOX_OP_REDIS_CONNECT] = CBOX_GROUP_REDIS,
	[CBOX_OP_REDIS_PCONNECT] = CBOX_GROUP_REDIS,  [CBOX_OP_CURL_EXEC] = CBOX_GROUP_CURL,
	[CBOX_OP_CURL_MULTI] = CBOX_GROUP_CURL,	      [CBOX_OP_STREAM_CONNECT] = CBOX_GROUP_STREAMS,
	[CBOX_OP_STREAM_CRYPTO] = CBOX_GROUP_STREAMS,
};

cbox_group cbox_operation_group(cbox_op op)
{
	return groups[op];
}

bool cbox_operation_is_on(cbox_op op)
{
	return CBOX_G(settings).enabled && CBOX_G(settings).hooks[groups[op]];
}

cbox_operation *cbox_operation_totals(cbox_op op)
{
	cbox_operations *state = &CBOX_G(operations);

	if (CBOX_G(unit).handle == 0) {
		return NULL;
	}
	if (state->places[op] == 0) {
		cbox_operation *totals = memset(&state->totals[state->count], 0, sizeof(*totals));

		CBOX_TEXT_SET(totals->name, cbox_op_name(op));
		state->ops[state->count] = op;
		state->places[op] = (uint8_t)++state->count;
	}
	return &state->totals[state->places[op] - 1];
}

void cbox_operation_count(cbox_operation *totals, int64_t duration_ns)
{
	if (totals != NULL) {
		totals->count++;
		totals->total_ns += (uint64_t)duration_ns;
		totals->max_ns = MAX(totals->max_ns, (uint64_t)duration_ns);
	}
}

void cbox_operation_add_phase(cbox_operation *totals, cbox_phase phase, int64_t duration_ns)
{
	if (totals != NULL && duration_ns >= 0) {
		totals->phase_ns[phase] += (uint64_t)duration_ns;
		totals->known_phases |= 1U << phase;
	}
}

void cbox_operation_crumb(cbox_crumb_type type, cbox_op op, int64_t now_ns)
{
	cbox_journal_crumb(type, cbox_op_name(op), now_ns);
}

static void name_innermost(const cbox_operations *state)
{
	if (state->flight_count == 0) {
		cbox_journal_operation(CBOX_LITERAL(""), 0);
	} else {
		const cbox_flight *flight = &state->flights[state->flight_count - 1];

		cbox_journal_operation(cbox_op_name(flight->op), flight->began_ns);
	}
}

static cbox_flight take_off(cbox_op op, int64_t now_ns)
{
	cbox_operations *state = &CBOX_G(operations);
	const cbox_flight flight = {++state->serial, now_ns, EG(current_execute_data), op};

	if (state->flight_count == CBOX_MAX_IN_FLIGHT) {
		state->overflow += CBOX_G(unit).handle != 0;
		state->unlisted = flight;
	} else {
		state->flights[state->flight_count++] = flight;
		name_innermost(state);
	}
	return flight;
}

static void land(uint64_t serial)
{
	cbox_operations *state = &CBOX_G(operations);
	uint32_t kept = 0;

	for (uint32_t i = 0; i < state->flight_count; i++) {
		if (state->flights[i].serial != serial) {
			state->flights[kept++] = state->flights[i];
		}
	}
	state->flight_count = kept;
	if (state->unlisted.serial == serial) {
		state->unlisted.frame = NULL;
	}
	name_innermost(state);
}

/* By its frame, since the newest call may be another fiber's. */
cbox_op cbox_operation_current(void)
{
	const cbox_operations *state = &CBOX_G(operations);
	const zend_execute_data *frame = EG(current_execute_data);

	if (frame == NULL) {
		return CBOX_OP_END;
	}
	for (uint32_t i = 0; i < state->flight_count; i++) {
		if (state->flights[i].frame == frame) {
			return state->flights[i].op;
		}
	}
	return state->unlisted.frame == frame ? state->unlisted.op : CBOX_OP_END;
}

cbox_operation *cbox_operation_run(cbox_op op, void (*call)(void *), void *argument)
{
	const zend_long unit = CBOX_G(unit).handle;
	const cbox_flight flight = take_off(op, cbox_clock_ns(CLOCK_MONOTONIC));

	cbox_operation_crumb(CBOX_CRUMB_OP_BEGIN, op, flight.began_ns);
	const bool returned = cbox_attempt(call, argument);

	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	cbox_operation *totals = unit == CBOX_G(unit).handle ? cbox_operation_totals(op) : NULL;

	CBOX_G(operations).last_ns = now_ns - flight.began_ns;
	cbox_operation_count(totals, CBOX_G(operations).last_ns);
	cbox_operation_crumb(CBOX_CRUMB_OP_END, op, now_ns);
	land(flight.serial);
	if (!returned) {
		zend_bailout();
	}
	return totals;
}

void cbox_operation_wait(cbox_op op, void (*call)(void *), void *argument)
{
	const cbox_flight flight = take_off(op, cbox_clock_ns(CLOCK_MONOTONIC));
	const bool returned = cbox_attempt(call, argument);

	land(flight.serial);
	if (!returned) {
		zend_bailout();
	}
}

void cbox_operations_begin_unit(void)
{
	cbox_operations *state = &CBOX_G(operations);

	memset(state->places, 0, sizeof(state->places));
	state->count = 0;
	state->overflow = 0;
	if (state->has_transfers) {
		zend_hash_destroy(&state->transfers);
		state->has_transfers = false;
	}
}

void cbox_operations_end_unit(void)
{
	cbox_operations *state = &CBOX_G(operations);
	uint32_t kept = 0;

	/* A call that is still going on can have a phase and no count. */
	for (uint32_t i = 0; i < state->count; i++) {
		if (state->totals[i].count > 0) {
			state->ops[kept] = state->ops[i];
			state->totals[kept++] = state->totals[i];
		}
	}
	state->count = kept;
}

void cbox_operations_end_request(void)
{
	cbox_operations *state = &CBOX_G(operations);

	cbox_operations_begin_unit();
	state->unlisted.frame = NULL;
	if (state->flight_count > 0) {
		state->flight_count = 0;
		name_innermost(state);
	}
}
