#include "delivery/round.h"

#include <errno.h>
#include <stdlib.h>

#include "core/message.h"
#include "core/progress.h"
#include "core/spools.h"
#include "spool/pending.h"
#include "spool/summary.h"

/*
 * While nothing is taken: after this many refusals the newest records get their
 * turn, in case only the oldest are bad, and after that many the round ends.
 */
#define REFUSALS_TO_TURN 24
#define REFUSALS_TO_END 32

/* A record that was refused on its own. */
struct cbox_suspect {
	cbox_suspect *next;
	cbox_spool *spool;
	cbox_entry entry;
	char problem[];
};

/* One spool's pending records, as listed once. */
typedef struct {
	cbox_spool *spool;
	cbox_entries entries;
	size_t next;	    /* The first that is not settled. */
	size_t limit;	    /* Records in a batch. */
	size_t refused_end; /* The limit does not grow before here: a bad record lies ahead. */
	bool is_turned;
	bool is_passing_over; /* Another application's backlog is not worth reading whole. */
	bool is_stuck;	      /* Records cannot be moved, so the rest would all be sent again. */
} queue;

static bool keeps(const cbox_round *round)
{
	return round->options->given & CBOX_WITH(KEEP);
}

/* Another drain may have taken it. Any other failure to load has been reported. */
static bool load_if_wanted(cbox_round *round, queue *pending, cbox_entry *entry, cbox_record *record)
{
	const cbox_filter *filter = &round->options->filter;

	if (pending->is_passing_over &&
	    cbox_summary_read(pending->spool, CBOX_PENDING, entry, &round->buffer, record) &&
	    !cbox_filter_takes(filter, record)) {
		return false;
	}
	pending->is_passing_over = cbox_store_load(pending->spool, CBOX_PENDING, entry, &round->buffer, record) < 0 ||
				   !cbox_filter_takes(filter, record);
	return !pending->is_passing_over;
}

/* Afterwards the batch's entries are the first at `next`: those passed over have left the queue. */
static void fill_batch(cbox_round *round, queue *pending, size_t limit, bool move_late_times)
{
	const cbox_filter *filter = &round->options->filter;
	cbox_entry *entries = pending->entries.items;
	cbox_batch *batch = &round->batch;
	size_t at = pending->next;

	cbox_batch_reset(batch);
	batch->with_stacks = round->options->given & CBOX_WITH(STACKS);
	batch->moves_late_times = move_late_times;
	for (; at < pending->entries.count && batch->count < limit; at++) {
		cbox_record record;

		if (!cbox_kind_is_delivered(entries[at].kind) || !cbox_filter_may_take(filter, &entries[at]) ||
		    !load_if_wanted(round, pending, &entries[at], &record)) {
			continue;
		}
		if (!cbox_batch_add(batch, &record)) {
			break;
		}
		entries[pending->next + batch->count - 1] = entries[at];
	}
	memmove(&entries[at - batch->count], &entries[pending->next], batch->count * sizeof(*entries));
	pending->next = at - batch->count;
}

static cbox_outcome send_batch(cbox_round *round)
{
	const cbox_outcome outcome = round->sink->send(round->sink, cbox_batch_finish(&round->batch));

	round->refusals += outcome == CBOX_SEND_REFUSED;
	return outcome;
}

/* Loki refuses a time that is long past. The record is worth more than its place on the time line. */
static cbox_outcome send_with_moved_time(cbox_round *round, queue *pending)
{
	fill_batch(round, pending, 1, true);
	if (round->batch.count == 0) {
		return CBOX_SEND_TAKEN;
	}

	const cbox_outcome outcome = send_batch(round);
	if (outcome == CBOX_SEND_TAKEN) {
		round->moves_late_times = true;
		cbox_note("the receiver refuses old times: late records go with the present time, and their own in "
			  "cbox.original_time_ns");
	}
	return outcome;
}

static void deliver_batch(cbox_round *round, queue *pending)
{
	const size_t count = round->batch.count;
	const bool all_discarded = round->sink->discarded >= (int64_t)count;
	int error = 0;

	for (size_t i = 0; i < count && !keeps(round); i++) {
		const cbox_entry *entry = &pending->entries.items[pending->next + i];
		const int rc = (all_discarded ? cbox_pending_reject : cbox_pending_deliver)(pending->spool, entry);

		error = rc < 0 ? rc : error;
	}
	pending->is_stuck =
		!cbox_spool_check(pending->spool, error, "move records to history/, so they will be sent again");
	pending->next += count;
	round->taken += (int64_t)count;
	if (pending->next >= pending->refused_end) {
		pending->limit = 2 * CBOX_MIN(pending->limit, pending->entries.count);
	}
}

static void narrow_down(cbox_round *round, queue *pending)
{
	pending->limit = (round->batch.count + 1) / 2;
	pending->refused_end = pending->next + round->batch.count;
	if (round->batch.count > 1) {
		return;
	}

	const size_t size = strlen(round->sink->problem) + 1;
	cbox_suspect *suspect = cbox_allocate(1, sizeof(*suspect) + size);

	suspect->next = round->suspects;
	suspect->spool = pending->spool;
	suspect->entry = pending->entries.items[pending->next++];
	memcpy(suspect->problem, round->sink->problem, size);
	round->suspects = suspect;
}

/* Under the lock. */
static void take_step(cbox_round *round, queue *pending)
{
	const size_t allowance = (size_t)(round->options->max - round->taken);

	fill_batch(round, pending, CBOX_MIN(pending->limit, allowance), round->moves_late_times);
	if (round->batch.count == 0) {
		return;
	}

	cbox_outcome outcome = send_batch(round);
	if (outcome == CBOX_SEND_REFUSED && round->batch.count == 1 && !round->moves_late_times &&
	    cbox_time_is_late(pending->entries.items[pending->next].time_ns)) {
		outcome = send_with_moved_time(round, pending);
	}
	if (outcome == CBOX_SEND_TAKEN) {
		deliver_batch(round, pending);
	} else if (outcome == CBOX_SEND_REFUSED) {
		narrow_down(round, pending);
	} else {
		round->outcome = outcome;
	}
}

static int newest_first(const void *a, const void *b)
{
	return cbox_entry_compare(b, a);
}

static void choose_order(const cbox_round *round, queue *pending)
{
	const bool turn = round->taken == 0 && round->refusals >= REFUSALS_TO_TURN;

	if (turn != pending->is_turned) {
		qsort(&pending->entries.items[pending->next], pending->entries.count - pending->next,
		      sizeof(cbox_entry), turn ? newest_first : cbox_entry_compare);
		pending->is_turned = turn;
		pending->limit = 1;
		pending->refused_end = 0;
	}
}

static bool may_go_on(const cbox_round *round)
{
	return round->outcome == CBOX_SEND_TAKEN && round->taken < round->options->max &&
	       (round->taken > 0 || round->refusals < REFUSALS_TO_END);
}

bool cbox_round_drain(cbox_round *round, cbox_spool *spool)
{
	queue pending = {.spool = spool, .limit = SIZE_MAX};

	/* Each spool has its own share, so that bad records in one do not block the other. */
	round->refusals = 0;
	if (!cbox_spool_check(spool, cbox_store_list(spool, CBOX_PENDING, CBOX_KIND_ANY, &pending.entries),
			      "list pending/")) {
		return false;
	}

	cbox_progress progress =
		round->sink->is_piped ? (cbox_progress){0} : cbox_progress_start("draining", pending.entries.count);
	while (pending.next < pending.entries.count && !pending.is_stuck && may_go_on(round) &&
	       cbox_spool_lock(spool)) {
		choose_order(round, &pending);
		cbox_progress_show(&progress, pending.next);
		take_step(round, &pending);
		cbox_pending_unlock(spool);
	}
	cbox_progress_clear();
	free(pending.entries.items);
	return pending.next == pending.entries.count && !pending.is_stuck;
}

static void reject(const cbox_round *round, const cbox_suspect *suspect)
{
	char id[2 * CBOX_ID_SIZE + 1];

	cbox_hex_encode(id, suspect->entry.id, CBOX_ID_SIZE);
	if (keeps(round)) {
		cbox_note("record %s is refused: %s", id, suspect->problem);
	} else if (cbox_spool_lock(suspect->spool)) {
		const int rc = cbox_pending_reject(suspect->spool, &suspect->entry);

		cbox_pending_unlock(suspect->spool);
		/* If it has gone, another drain has settled it. */
		if (rc != -ENOENT && cbox_spool_check(suspect->spool, rc, "move a rejected record to history/")) {
			cbox_note("record %s moved to history as rejected: %s", id, suspect->problem);
		}
	}
}

cbox_outcome cbox_round_finish(cbox_round *round)
{
	if (round->outcome == CBOX_SEND_TAKEN && round->taken == 0 && round->suspects != NULL) {
		round->outcome = CBOX_SEND_REFUSED;
	}
	while (round->suspects != NULL) {
		cbox_suspect *suspect = round->suspects;

		if (round->taken > 0) {
			reject(round, suspect);
		}
		round->suspects = suspect->next;
		free(suspect);
	}
	if (round->outcome != CBOX_SEND_TAKEN) {
		cbox_fail("%s; the records that were not delivered stay pending", round->sink->problem);
	}
	cbox_batch_free(&round->batch);
	free(round->buffer.bytes);
	return round->outcome;
}
