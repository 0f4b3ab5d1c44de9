/* The drain: one round over the spools or, with --follow, one every second. */
#include <unistd.h>

#include "commands.h"
#include "core/message.h"
#include "core/stop.h"
#include "delivery/round.h"
#include "spool/history.h"
#include "spool/pending.h"
#include "symbols/symbols.h"

#define LONGEST_BACK_OFF_NS (30 * CBOX_SECOND)

/* File times are coarse: a directory that changed this recently may change again and keep its time. */
#define SETTLED_NS (2 * CBOX_SECOND)

typedef struct {
	const cbox_options *options;
	cbox_spools *spools;
	cbox_sink sink;
	bool is_repeat;
	struct stat emptied[2]; /* Each pending/ as it was when a round left nothing in it to send. */
} drain;

static int64_t changed_ns(const struct stat *st)
{
	return st->st_ctim.tv_sec * CBOX_SECOND + st->st_ctim.tv_nsec;
}

static void drain_spool(const drain *state, cbox_round *round, cbox_spool *spool, struct stat *emptied)
{
	struct stat st = {0};

	if (!cbox_spool_lock(spool)) {
		return;
	}
	if (!(state->options->given & CBOX_WITH(KEEP))) {
		spool->control->drained_ns = cbox_clock_ns(CLOCK_REALTIME);
	}
	cbox_spool_check(spool, cbox_pending_report_drops(spool), "report dropped records");

	const bool is_settled =
		fstat(spool->lock_fd, &st) == 0 && changed_ns(&st) < cbox_clock_ns(CLOCK_REALTIME) - SETTLED_NS;
	if (is_settled && st.st_ino == emptied->st_ino && changed_ns(&st) == changed_ns(emptied)) {
		cbox_pending_unlock(spool);
		return;
	}
	if (state->is_repeat) {
		cbox_spool_tidy(spool);
	}
	cbox_spool_check(spool, cbox_pending_recount(spool, CBOX_KIND_ANY), "count pending/");
	cbox_pending_unlock(spool);

	const bool is_done = cbox_round_drain(round, spool) && round->suspects == NULL;
	*emptied = is_done && is_settled ? st : (struct stat){0};
}

static void bound_history(const drain *state)
{
	const cbox_options *options = state->options;

	for (size_t i = 0; i < state->spools->count; i++) {
		cbox_spool *spool = &state->spools->open[i];

		if (options->given & CBOX_WITH(HISTORY_DAYS)) {
			cbox_limit_set(spool->control, CBOX_LIMIT_HISTORY_DAYS, options->history_days);
		}
		if (options->given & CBOX_WITH(HISTORY_RECORDS)) {
			cbox_limit_set(spool->control, CBOX_LIMIT_HISTORY_RECORDS, options->history_records);
		}
		cbox_spool_check(spool, state->is_repeat ? cbox_history_trim_if_due(spool) : cbox_history_trim(spool),
				 "trim history/");
	}
}

static cbox_outcome run_round(drain *state)
{
	cbox_round round = {.options = state->options, .sink = &state->sink};

	for (size_t i = 0; i < state->spools->count; i++) {
		drain_spool(state, &round, &state->spools->open[i], &state->emptied[i]);
	}

	const cbox_outcome outcome = cbox_round_finish(&round);
	bound_history(state);
	return outcome;
}

/* The exit status is that of the last round. */
static void follow(drain *state)
{
	unsigned failures = 0;

	for (bool is_last = false;; state->is_repeat = true) {
		const cbox_outcome outcome = run_round(state);

		if (is_last || outcome == CBOX_SEND_BROKEN) {
			return;
		}
		if (outcome == CBOX_SEND_TAKEN && failures > 0) {
			cbox_forget_messages();
			cbox_note("delivery works again");
		}
		failures = outcome == CBOX_SEND_TAKEN ? 0 : failures + 1;
		cbox_symbols_forget();
		cbox_pause(failures == 0 ? CBOX_ROUND_NS
					 : state->sink.pause_ns +
						   cbox_back_off_ns(failures, CBOX_ROUND_NS, LONGEST_BACK_OFF_NS));

		is_last = cbox_stop_take();
		cbox_forget_failure();
		cbox_spools_reopen(state->spools, state->options->dir);
	}
}

void cbox_command_drain(const cbox_options *options, cbox_spools *spools)
{
	const char *endpoint = options->values[CBOX_OPTION_ENDPOINT];
	drain state = {.options = options, .spools = spools};

	if (endpoint == NULL && isatty(STDOUT_FILENO)) {
		cbox_command_list(options, spools);
		cbox_note("nothing is delivered to a terminal: pipe or redirect the output, or try 'cbox-drain show'");
		bound_history(&state);
		return;
	}

	state.sink = endpoint != NULL		       ? cbox_sink_http(endpoint, &cbox_signal_logs)
		     : options->given & CBOX_WITH(ACK) ? cbox_sink_acknowledged()
						       : cbox_sink_stdout();
	if (options->given & CBOX_WITH(FOLLOW)) {
		follow(&state);
	} else {
		run_round(&state);
	}
	cbox_sink_close(&state.sink);
}
