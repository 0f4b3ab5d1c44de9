/* The drain: pending records to a sink, a line at a time, and then to history. */
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "core/message.h"
#include "otlp/batch.h"
#include "sinks/sink.h"
#include "spool/history.h"
#include "spool/pending.h"

typedef struct {
	const cbox_options *options;
	cbox_sink sink;
	cbox_batch batch;
	cbox_buffer buffer;
	int64_t allowance; /* What is left of --max. */
	bool sink_failed;
} drain;

/* One spool's pending records, as listed once. Those in the batch are moved to the front. */
typedef struct {
	cbox_spool *spool;
	cbox_entries entries;
	size_t next;
} queue;

static void fill_batch(drain *state, queue *pending)
{
	const cbox_filter *filter = &state->options->filter;

	cbox_batch_reset(&state->batch);
	for (; pending->next < pending->entries.count && state->allowance > 0; pending->next++) {
		cbox_entry *entry = &pending->entries.items[pending->next];
		cbox_record record;

		/* Another drain may have taken it. Any other failure to load has been reported. */
		if (!cbox_filter_may_take(filter, entry) ||
		    cbox_store_load(pending->spool, CBOX_PENDING, entry, &state->buffer, &record) < 0 ||
		    !cbox_filter_takes(filter, &record)) {
			continue;
		}
		if (!cbox_batch_add(&state->batch, &record, state->options->given & CBOX_WITH(STACKS))) {
			return;
		}
		pending->entries.items[state->batch.count - 1] = *entry;
		state->allowance--;
	}
}

/* False if the rest of this spool should wait: records that cannot be moved would all be sent again. */
static bool send_batch(drain *state, const queue *pending)
{
	int error = 0;

	if (state->batch.count == 0) {
		return true;
	}
	if (state->sink.send(&state->sink, cbox_batch_finish(&state->batch)) != CBOX_SEND_TAKEN) {
		cbox_fail("%s; the records that were not delivered stay pending", state->sink.problem);
		state->sink_failed = true;
		return false;
	}
	for (size_t i = 0; i < state->batch.count && !(state->options->given & CBOX_WITH(KEEP)); i++) {
		const int rc = cbox_pending_deliver(pending->spool, &pending->entries.items[i]);

		error = rc < 0 ? rc : error;
	}
	return cbox_spool_check(pending->spool, error, "move records to history/, so they will be sent again");
}

static void drain_spool(drain *state, cbox_spool *spool)
{
	queue pending = {.spool = spool};

	if (!cbox_spool_lock(spool)) {
		return;
	}
	cbox_spool_check(spool, cbox_pending_recount(spool, CBOX_KIND_ANY), "count pending/");
	cbox_spool_check(spool, cbox_pending_report_drops(spool), "report dropped records");
	cbox_pending_unlock(spool);

	bool going = cbox_spool_check(spool, cbox_store_list(spool, CBOX_PENDING, CBOX_KIND_ANY, &pending.entries),
				      "list pending/");
	while (going && pending.next < pending.entries.count && state->allowance > 0 && cbox_spool_lock(spool)) {
		fill_batch(state, &pending);
		going = send_batch(state, &pending);
		cbox_pending_unlock(spool);
	}
	free(pending.entries.items);
}

static void drain_spools(const cbox_options *options, cbox_spools *spools)
{
	drain state = {.options = options, .allowance = options->max};

	state.sink = options->given & CBOX_WITH(ACK) ? cbox_sink_acknowledged() : cbox_sink_stdout();
	for (size_t i = 0; i < spools->count && !state.sink_failed; i++) {
		drain_spool(&state, &spools->open[i]);
	}
	cbox_batch_free(&state.batch);
	free(state.buffer.bytes);
}

static void bound_history(const cbox_options *options, cbox_spool *spool)
{
	if (options->given & CBOX_WITH(HISTORY_DAYS)) {
		cbox_limit_set(spool->control, CBOX_LIMIT_HISTORY_DAYS, options->history_days);
	}
	if (options->given & CBOX_WITH(HISTORY_RECORDS)) {
		cbox_limit_set(spool->control, CBOX_LIMIT_HISTORY_RECORDS, options->history_records);
	}
	cbox_spool_check(spool, cbox_history_trim(spool), "trim history/");
}

void cbox_command_drain(const cbox_options *options, cbox_spools *spools)
{
	if (isatty(STDOUT_FILENO)) {
		cbox_command_list(options, spools);
		cbox_note("nothing is delivered to a terminal: pipe or redirect the output, or try 'cbox-drain show'");
	} else {
		drain_spools(options, spools);
	}
	for (size_t i = 0; i < spools->count; i++) {
		bound_history(options, &spools->open[i]);
	}
}
