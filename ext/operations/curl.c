#include "curl.h"

#include "ext/globals.h"
#include "ext/operations/curl_info.h"

/*
 * `transfers` has the open unit's uncounted transfers, by the object id of the
 * easy handle. It holds no reference, so no handle lives longer because of us.
 * The value is the multi handle's id, and above it `multi_runs` at the time of adding.
 */
#define MULTI_OF(transfer) ((uint32_t)Z_LVAL_P(transfer))
#define RUNS_OF(transfer) ((uint32_t)((zend_ulong)Z_LVAL_P(transfer) >> 32))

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
	cbox_operations *state = &CBOX_G(operations);
	cbox_operation *totals = cbox_operation_run(call->op, cbox_invocation_proceed, call);
	zend_object *handle = handle_in(cbox_invocation_argument(call, 1, IS_OBJECT));

	if (totals == NULL || handle == NULL) {
		return;
	}
	cbox_curl_add_phases(handle, totals);
	/* The id may have been an abandoned transfer's. */
	if (state->has_transfers && Z_TYPE_P(call->result) != IS_FALSE) {
		zend_hash_index_del(&state->transfers, handle->handle);
	}
}

static void count_transfer(zend_ulong id)
{
	cbox_operations *state = &CBOX_G(operations);
	const zval *transfer = state->has_transfers ? zend_hash_index_find(&state->transfers, id) : NULL;

	if (transfer == NULL) {
		return;
	}

	/* A handle that never ran still has the times of its previous transfer. */
	const bool ran = RUNS_OF(transfer) != state->multi_runs;
	zend_object *handle = EG(objects_store).object_buckets[id];

	zend_hash_index_del(&state->transfers, id);
	cbox_operation_crumb(CBOX_CRUMB_OP_END, CBOX_OP_CURL_MULTI, cbox_clock_ns(CLOCK_MONOTONIC));
	if (ran && IS_OBJ_VALID(handle) && !(OBJ_FLAGS(handle) & IS_OBJ_FREE_CALLED) && cbox_curl_is_handle(handle)) {
		cbox_operation *totals = cbox_operation_totals(CBOX_OP_CURL_MULTI);

		cbox_operation_count(totals, cbox_curl_total_ns(handle));
		cbox_curl_add_phases(handle, totals);
	}
}

static void count_all_transfers(const zval *multi)
{
	cbox_operations *state = &CBOX_G(operations);
	const zval *transfer;
	zend_ulong id;

	if (multi == NULL || !state->has_transfers || zend_hash_num_elements(&state->transfers) == 0) {
		return;
	}
	ZEND_HASH_FOREACH_NUM_KEY_VAL(&state->transfers, id, transfer)
	{
		if (MULTI_OF(transfer) == Z_OBJ_HANDLE_P(multi)) {
			count_transfer(id);
		}
	}
	ZEND_HASH_FOREACH_END();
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
	ZVAL_LONG(&transfer, (zend_long)((zend_ulong)state->multi_runs << 32 | Z_OBJ_HANDLE_P(multi)));
	zend_hash_index_update(&state->transfers, handle->handle, &transfer);
	cbox_operation_crumb(CBOX_CRUMB_OP_BEGIN, call->op, cbox_clock_ns(CLOCK_MONOTONIC));
}

void cbox_curl_multi_exec(cbox_invocation *call)
{
	CBOX_G(operations).multi_runs++;
	cbox_operation_wait(call->op, cbox_invocation_proceed, call);

	const zval *still_running = cbox_invocation_argument(call, 2, IS_LONG);
	if (returned_ok(call) && still_running != NULL && Z_LVAL_P(still_running) == 0) {
		count_all_transfers(cbox_invocation_argument(call, 1, IS_OBJECT));
	}
}

void cbox_curl_multi_select(cbox_invocation *call)
{
	cbox_operation_wait(call->op, cbox_invocation_proceed, call);
}

void cbox_curl_multi_info_read(cbox_invocation *call)
{
	cbox_invocation_proceed(call);

	if (Z_TYPE_P(call->result) == IS_ARRAY) {
		const zend_object *handle =
			handle_in(zend_hash_str_find(Z_ARRVAL_P(call->result), ZEND_STRL("handle")));

		if (handle != NULL) {
			count_transfer(handle->handle);
		}
	}
}

void cbox_curl_multi_remove(cbox_invocation *call)
{
	cbox_invocation_proceed(call);

	const zend_object *handle = handle_in(cbox_invocation_argument(call, 2, IS_OBJECT));
	if (returned_ok(call) && handle != NULL) {
		count_transfer(handle->handle);
	}
}

/* Before the call, which can free the handles. */
void cbox_curl_multi_close(cbox_invocation *call)
{
	count_all_transfers(cbox_invocation_argument(call, 1, IS_OBJECT));
	cbox_invocation_proceed(call);
}
