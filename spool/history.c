#include "history.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "store.h"

#define HOUR_SECONDS INT64_C(3600)
#define DAY_SECONDS (24 * HOUR_SECONDS)
#define MAX_DAYS INT64_C(100000)

typedef struct {
	cbox_area area;
	int64_t oldest_second; /* Anything from before this goes. */
	cbox_buffer kept;      /* Of cbox_entry. */
	size_t kept_count;
	int64_t records[CBOX_KIND_END];
	int64_t bytes[CBOX_KIND_END];
} sweep;

static void discard(cbox_spool *spool, cbox_area area, const char *name)
{
	cbox_path path;

	cbox_path_of(&path, area, name);
	if (unlinkat(spool->fd, path.path, 0) < 0) {
		unlinkat(spool->fd, path.path, AT_REMOVEDIR);
	}
}

static int sweep_record(cbox_spool *spool, const char *name, void *context)
{
	sweep *state = context;
	cbox_entry entry;
	struct stat st;

	if (!cbox_entry_parse(name, &entry) || cbox_store_stat(spool, CBOX_HISTORY, name, &st) < 0) {
		return 0;
	}
	if (st.st_mtime <= state->oldest_second) {
		discard(spool, CBOX_HISTORY, name);
		return 0;
	}

	const int rc = cbox_buffer_reserve(&state->kept, (state->kept_count + 1) * sizeof(entry));
	if (rc == 0) {
		entry.size = (uint32_t)CBOX_MIN(st.st_size, UINT32_MAX);
		((cbox_entry *)state->kept.bytes)[state->kept_count++] = entry;
		state->records[entry.kind]++;
		state->bytes[entry.kind] += entry.size;
	}
	return rc;
}

/* A rename sets the change time, so this is the time since the file came here. */
static int sweep_leftover(cbox_spool *spool, const char *name, void *context)
{
	const sweep *state = context;
	struct stat st;

	if (cbox_store_stat(spool, state->area, name, &st) == 0 && st.st_ctime < state->oldest_second) {
		discard(spool, state->area, name);
	}
	return 0;
}

/* What to trim down to: a limit that is passed leaves a margin, so that the next record does not start this again. */
static int64_t goal(int64_t used, int64_t limit)
{
	return used > limit ? limit - limit / 10 : limit;
}

static void trim_kind(cbox_spool *spool, sweep *state, cbox_kind kind)
{
	const cbox_entry *entries = state->kept.bytes;
	int64_t records = state->records[kind];
	int64_t bytes = state->bytes[kind];
	const int64_t max_records = goal(records, cbox_limit_get(spool->control, CBOX_LIMIT_HISTORY_RECORDS));
	const int64_t max_bytes = goal(bytes, CBOX_HISTORY_MAX_BYTES);

	for (size_t i = 0; i < state->kept_count && (records > max_records || bytes > max_bytes); i++) {
		if (entries[i].kind == kind) {
			cbox_path path;

			cbox_entry_path(&path, CBOX_HISTORY, &entries[i]);
			discard(spool, CBOX_HISTORY, path.name);
			records--;
			bytes -= entries[i].size;
		}
	}
	spool->control->ledgers[kind].history.records = records;
	spool->control->ledgers[kind].history.bytes = bytes;
}

static int trim_leftovers(cbox_spool *spool, cbox_area area, int64_t oldest_second)
{
	sweep state = {.area = area, .oldest_second = oldest_second};

	return cbox_store_visit(spool, area, sweep_leftover, &state);
}

int cbox_history_trim(cbox_spool *spool)
{
	const int64_t now_ns = cbox_clock_ns(CLOCK_REALTIME);
	const int64_t now = now_ns / CBOX_SECOND;
	const int64_t days = cbox_limit_get(spool->control, CBOX_LIMIT_HISTORY_DAYS);
	sweep state = {.oldest_second = now - CBOX_MIN(days, MAX_DAYS) * DAY_SECONDS};

	spool->control->trimmed_ns = now_ns;
	int rc = cbox_store_visit(spool, CBOX_HISTORY, sweep_record, &state);
	if (rc == 0 && state.kept_count > 0) {
		qsort(state.kept.bytes, state.kept_count, sizeof(cbox_entry), cbox_entry_compare);
	}
	for (cbox_kind kind = CBOX_KIND_ANY + 1; rc == 0 && kind < CBOX_KIND_END; kind++) {
		trim_kind(spool, &state, kind);
	}
	free(state.kept.bytes);

	if (rc == 0) {
		rc = trim_leftovers(spool, CBOX_DAMAGED, now - CBOX_DEFAULT_HISTORY_DAYS * DAY_SECONDS);
	}
	return rc == 0 ? trim_leftovers(spool, CBOX_TMP, now - HOUR_SECONDS) : rc;
}

int cbox_history_trim_if_due(cbox_spool *spool)
{
	cbox_control *control = spool->control;
	bool due = cbox_control_take_turn(&control->trimmed_ns, HOUR_SECONDS * CBOX_SECOND);

	for (cbox_kind kind = CBOX_KIND_ANY + 1; !due && kind < CBOX_KIND_END; kind++) {
		const cbox_usage *usage = &control->ledgers[kind].history;

		due = usage->records > cbox_limit_get(control, CBOX_LIMIT_HISTORY_RECORDS) ||
		      usage->bytes > CBOX_HISTORY_MAX_BYTES;
	}
	return due ? cbox_history_trim(spool) : 0;
}

int cbox_history_add(cbox_spool *spool, const cbox_record *record)
{
	const int rc = cbox_store_write(spool, CBOX_HISTORY, record);

	if (rc < 0) {
		return rc;
	}
	cbox_usage_add(&spool->control->ledgers[record->kind].history, 1, (int64_t)cbox_record_size(record));
	return cbox_history_trim_if_due(spool);
}
