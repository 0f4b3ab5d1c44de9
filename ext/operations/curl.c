#include "curl.h"

#include "ext/globals.h"
#include "ext/operations/curl_info.h"

/*
 * `transfers` has the open unit's transfers, by the object id of the easy handle.
 * It holds no reference, so no handle lives longer because of us: while the multi
 * handle lives, it keeps the easy one alive. The value is the multi handle's id,
 * and above it the stage.
 */
typedef enum {
	ADDED, /* It still has the times of its previous transfer. */
	RAN,
	COUNTED, /* But it made no connection, and its message may yet say why. */
} stage;

#define MULTI_OF(transfer) ((uint32_t)Z_LVAL_P(transfer))
#define STAGE_OF(transfer) ((stage)(Z_LVAL_P(transfer) >> 32))

static void set_transfer(zval *transfer, uint32_t multi, stage reached)
{
	ZVAL_LONG(transfer, (zend_long)reached << 32 | multi);
}

static zend_object *handle_in(const zval *value)
{
	return value != NULL && Z_TYPE_P(value) == IS_OBJECT && cbox_curl_is_handle(Z_OBJ_P(value)) ? Z_OBJ_P(value)
												    : NULL;
}

static bool returned_ok(const cbox_invocation *call)
{
	return Z_TYPE_P(call->result) == IS_LONG && Z_LVAL_P(call->result) == 0;
}

void cbox_curl_exec(cbox_invocation *call)
{
	cbox_operation *totals = cbox_operation_run(call->op, cbox_invocation_proceed, call);
	zend_object *handle = handle_in(cbox_invocation_argument(call, 1, IS_OBJECT));
	const int64_t took_ns = CBOX_G(operations).last_ns;

	/* A call that was refused leaves the times of the previous transfer, which was much longer. */
	if (totals != NULL && handle != NULL && cbox_curl_total_ns(handle) / 2 <= took_ns &&
	    !cbox_curl_add_phases(handle, totals)) {
		cbox_curl_add_failure(handle, totals, took_ns, false);
	}
}

static void forget(zend_ulong id, zval *transfer)
{
	if (STAGE_OF(transfer) != COUNTED) {
		cbox_operation_crumb(CBOX_CRUMB_OP_END, CBOX_OP_CURL_MULTI, cbox_clock_ns(CLOCK_MONOTONIC));
	}
	zend_hash_index_del(&CBOX_G(operations).transfers, id);
}

/* Counts it if it ran. True if its phases are still to be learnt. */
static bool count(zend_ulong id, zval *transfer)
{
	zend_object *handle = EG(objects_store).object_buckets[id];

	if (STAGE_OF(transfer) != RAN || !IS_OBJ_VALID(handle) || (OBJ_FLAGS(handle) & IS_OBJ_FREE_CALLED) ||
	    !cbox_curl_is_handle(handle)) {
		return STAGE_OF(transfer) == COUNTED;
	}

	cbox_operation *totals = cbox_operation_totals(CBOX_OP_CURL_MULTI);

	cbox_operation_crumb(CBOX_CRUMB_OP_END, CBOX_OP_CURL_MULTI, cbox_clock_ns(CLOCK_MONOTONIC));
	cbox_operation_count(totals, cbox_curl_total_ns(handle));
	set_transfer(transfer, MULTI_OF(transfer), COUNTED);
	return !cbox_curl_add_phases(handle, totals);
}

static void note_run(zend_ulong id, zval *transfer)
{
	(void)id;
	if (STAGE_OF(transfer) == ADDED) {
		set_transfer(transfer, MULTI_OF(transfer), RAN);
	}
}

static void note_end(zend_ulong id, zval *transfer)
{
	if (!count(id, transfer)) {
		forget(id, transfer);
	}
}

static void note_removal(zend_ulong id, zval *transfer)
{
	count(id, transfer);
	forget(id, transfer);
}

/* There is none outside a unit, when `transfers` is still the last one's. */
static HashTable *transfers_for(const zval *multi)
{
	cbox_operations *state = &CBOX_G(operations);

	return multi != NULL && state->has_transfers && CBOX_G(unit).handle != 0 ? &state->transfers : NULL;
}

static void for_each_transfer(const zval *multi, void (*visit)(zend_ulong id, zval *transfer))
{
	HashTable *transfers = transfers_for(multi);
	zval *transfer;
	zend_ulong id;

	if (transfers == NULL) {
		return;
	}
	ZEND_HASH_FOREACH_NUM_KEY_VAL(transfers, id, transfer)
	{
		if (MULTI_OF(transfer) == Z_OBJ_HANDLE_P(multi)) {
			visit(id, transfer);
		}
	}
	ZEND_HASH_FOREACH_END();
}

/* The transfer of `handle` in the multi handle that the call was given, or NULL. */
static zval *find_transfer(const cbox_invocation *call, const zend_object *handle)
{
	const zval *multi = cbox_invocation_argument(call, 1, IS_OBJECT);
	const HashTable *transfers = transfers_for(multi);
	zval *transfer = transfers != NULL && handle != NULL ? zend_hash_index_find(transfers, handle->handle) : NULL;

	return transfer != NULL && MULTI_OF(transfer) == Z_OBJ_HANDLE_P(multi) ? transfer : NULL;
}

/* Its id may have been that of a multi handle that was dropped with transfers in it. */
void cbox_curl_multi_init(cbox_invocation *call)
{
	cbox_invocation_proceed(call);
	for_each_transfer(Z_TYPE_P(call->result) == IS_OBJECT ? call->result : NULL, forget);
}

void cbox_curl_multi_add(cbox_invocation *call)
{
	cbox_operations *state = &CBOX_G(operations);
	zval transfer;

	cbox_invocation_proceed(call);

	const zval *multi = cbox_invocation_argument(call, 1, IS_OBJECT);
	const zend_object *handle = handle_in(cbox_invocation_argument(call, 2, IS_OBJECT));
	if (!returned_ok(call) || multi == NULL || handle == NULL || CBOX_G(unit).handle == 0) {
		return;
	}

	if (!state->has_transfers) {
		/* Persistent, so that it takes nothing from memory_limit. Object ids are too sparse for a list. */
		zend_hash_init(&state->transfers, 8, NULL, NULL, true);
		zend_hash_real_init_mixed(&state->transfers);
		state->has_transfers = true;
	}
	set_transfer(&transfer, Z_OBJ_HANDLE_P(multi), ADDED);
	zend_hash_index_update(&state->transfers, handle->handle, &transfer);
	cbox_operation_crumb(CBOX_CRUMB_OP_BEGIN, call->op, cbox_clock_ns(CLOCK_MONOTONIC));
}

void cbox_curl_multi_exec(cbox_invocation *call)
{
	cbox_operation_wait(call->op, cbox_invocation_proceed, call);
	if (!returned_ok(call)) {
		return;
	}

	const zval *multi = cbox_invocation_argument(call, 1, IS_OBJECT);
	const zval *still_running = cbox_invocation_argument(call, 2, IS_LONG);

	for_each_transfer(multi, note_run);
	if (still_running != NULL && Z_LVAL_P(still_running) == 0) {
		for_each_transfer(multi, note_end);
	}
}

void cbox_curl_multi_select(cbox_invocation *call)
{
	cbox_operation_wait(call->op, cbox_invocation_proceed, call);
}

void cbox_curl_multi_info_read(cbox_invocation *call)
{
	cbox_invocation_proceed(call);

	zend_object *handle = Z_TYPE_P(call->result) == IS_ARRAY
				      ? handle_in(zend_hash_str_find(Z_ARRVAL_P(call->result), ZEND_STRL("handle")))
				      : NULL;
	zval *transfer = find_transfer(call, handle);

	if (transfer == NULL) {
		return;
	}
	/* The run that finished it may have ended in an exception. */
	note_run(handle->handle, transfer);
	if (count(handle->handle, transfer)) {
		cbox_curl_add_failure(handle, cbox_operation_totals(call->op), cbox_curl_total_ns(handle), true);
	}
	forget(handle->handle, transfer);
}

void cbox_curl_multi_remove(cbox_invocation *call)
{
	cbox_invocation_proceed(call);

	const zend_object *handle = handle_in(cbox_invocation_argument(call, 2, IS_OBJECT));
	zval *transfer = returned_ok(call) ? find_transfer(call, handle) : NULL;

	if (transfer != NULL) {
		note_removal(handle->handle, transfer);
	}
}

/* Before the call, which can free the handles. */
void cbox_curl_multi_close(cbox_invocation *call)
{
	for_each_transfer(cbox_invocation_argument(call, 1, IS_OBJECT), note_removal);
	cbox_invocation_proceed(call);
}
