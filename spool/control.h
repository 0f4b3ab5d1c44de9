/*
 * The control file: limits and counters that all processes of one user map and
 * change with atomics. All zeros is a valid state, so creating it needs no lock.
 */
#ifndef CBOX_CONTROL_H
#define CBOX_CONTROL_H

#include <stdatomic.h>

#include "format.h"

#define CBOX_DEFAULT_MAX_RECORDS 10000
#define CBOX_DEFAULT_MAX_BYTES (INT64_C(128) << 20)
#define CBOX_DEFAULT_HISTORY_DAYS 7
#define CBOX_DEFAULT_HISTORY_RECORDS 10000
#define CBOX_HISTORY_MAX_BYTES (INT64_C(256) << 20)

/* Each holds for every kind on its own. */
typedef enum {
	CBOX_LIMIT_RECORDS,
	CBOX_LIMIT_BYTES,
	CBOX_LIMIT_HISTORY_DAYS,
	CBOX_LIMIT_HISTORY_RECORDS,
	CBOX_LIMIT_END
} cbox_limit;

/* An estimate between recounts. */
typedef struct {
	_Atomic int64_t records;
	_Atomic int64_t bytes;
} cbox_usage;

typedef struct {
	cbox_usage pending;
	cbox_usage history;
	_Atomic int64_t recounted_ns;
	_Atomic uint64_t dropped; /* Ever. */

	/* Under the pending lock: how much of `dropped` is in records, and the record being made. */
	uint64_t reported;
	_Atomic uint64_t reporting;
	uint64_t report_time_ns;
	uint8_t report_id[CBOX_ID_SIZE];
	uint8_t reserved[40];
} cbox_ledger;
CBOX_AT(cbox_ledger, pending, 0);
CBOX_AT(cbox_ledger, history, 16);
CBOX_AT(cbox_ledger, recounted_ns, 32);
CBOX_AT(cbox_ledger, dropped, 40);
CBOX_AT(cbox_ledger, reported, 48);
CBOX_AT(cbox_ledger, reporting, 56);
CBOX_AT(cbox_ledger, report_time_ns, 64);
CBOX_AT(cbox_ledger, report_id, 72);
CBOX_SIZE(cbox_ledger, 128);

typedef struct {
	_Atomic uint64_t magic;
	_Atomic int64_t limits[CBOX_LIMIT_END]; /* The limit plus one; 0 is the default. */
	_Atomic int64_t trimmed_ns;
	_Atomic uint32_t slot_hint; /* The slot last claimed. */
	uint32_t reserved;
	_Atomic int64_t drained_ns; /* Unix time when a drain last ran. */
	uint8_t reserved2[64];
	cbox_ledger ledgers[31]; /* By kind. */
} cbox_control;
CBOX_AT(cbox_control, magic, 0);
CBOX_AT(cbox_control, limits, 8);
CBOX_AT(cbox_control, trimmed_ns, 40);
CBOX_AT(cbox_control, slot_hint, 48);
CBOX_AT(cbox_control, drained_ns, 56);
CBOX_AT(cbox_control, ledgers, 128);
CBOX_SIZE(cbox_control, 4096);

/* Maps the control file of the directory `dir_fd`, making it if need be. Returns 0 or -errno. */
CBOX_MUST_CHECK int cbox_control_map(int dir_fd, cbox_control **out);

void cbox_control_unmap(cbox_control *control);

int64_t cbox_limit_get(const cbox_control *control, cbox_limit limit);

/* Holds for every process of this user until it is set again. 0 <= value < INT64_MAX. */
void cbox_limit_set(cbox_control *control, cbox_limit limit, int64_t value);

void cbox_usage_add(cbox_usage *usage, int64_t records, int64_t bytes);

/* True for one caller in each `interval_ns`: stores the time in *last_ns and lets it go ahead. */
bool cbox_control_take_turn(_Atomic int64_t *last_ns, int64_t interval_ns);

#endif
