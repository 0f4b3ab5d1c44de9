#include "witness.h"

#include "ext/crash/guard.h"
#include "ext/crash/handler.h"
#include "ext/globals.h"
#include "ext/process/hazard.h"
#include "ext/process/thread_id.h"
#include "ext/stack/snapshot.h"

/* A tick unanswered for this long means one long call, in which the stack stands still. */
#define STUCK_NS (CBOX_HEARTBEAT_NS / 2)
/* So that a tick a little early on its grid is not put off to the next. */
#define INTERVAL_NS (CBOX_HEARTBEAT_NS * 9 / 10)

static uint32_t spare_stack(const cbox_slot *slot)
{
	return slot->head.stack == 1 ? 1 : 0;
}

static bool start_writing(cbox_witness *witness, const cbox_slot *slot)
{
	if (atomic_exchange(&witness->is_writing, true)) {
		return false;
	}
	if (slot->head.crash_stage != CBOX_STAGE_NONE) {
		witness->is_writing = false;
		return false;
	}
	return true;
}

void cbox_witness_expire(void)
{
	CBOX_G(witness).stack_due_ns = 0;
}

void cbox_witness_note(cbox_site site, int64_t now_ns)
{
	cbox_witness *witness = &CBOX_G(witness);
	cbox_slot *slot = CBOX_G(journal).claim.slot;

	if (slot != NULL && start_writing(witness, slot)) {
		const uint32_t spare = spare_stack(slot);

		cbox_snapshot_take_sigsafe(&slot->stacks[spare], site, cbox_peek_direct, now_ns);
		slot->head.stack = spare + 1;
		cbox_journal_vitals_sigsafe(&slot->head, now_ns);
		witness->stack_due_ns = now_ns + INTERVAL_NS;
		witness->is_writing = false;
	}
}

void cbox_witness_on_answer(const cbox_tick *tick, cbox_site site, const zend_execute_data *frame, int64_t now_ns)
{
	if (now_ns - tick->wall_ns >= STUCK_NS) {
		/* The long call is over, and must not be blamed for what comes next. */
		cbox_witness_note((cbox_site){site.leaf != NULL ? site.frame : frame, NULL}, now_ns);
		cbox_witness_expire();
	} else if (now_ns >= CBOX_G(witness).stack_due_ns) {
		cbox_witness_note(site, now_ns);
	}
}

typedef struct {
	cbox_thread *thread;
	cbox_slot *slot;
	int64_t now_ns;
} visit;

static bool is_stuck(const cbox_ticker *ticker, int64_t now_ns)
{
	const cbox_tick *tick = cbox_ticker_pending(ticker);

	return tick != NULL && now_ns - tick->wall_ns >= STUCK_NS;
}

/*
 * PHP's thread may wake at any moment. It cannot get past a call or a jump
 * without answering the tick, so a copy is good if the tick is still pending after it.
 * Where PHP must not be interrupted it never answers, and may be running: then
 * every visit copies anew, and the same innermost frame afterwards has to do.
 */
static void copy_stack(void *argument)
{
	const visit *at = argument;
	const cbox_ticker *ticker = &at->thread->ticker;
	cbox_witness *witness = &at->thread->witness;
	const zend_execute_data *frame = cbox_threads_frame_sigsafe(&at->thread->member);
	const uint32_t spare = spare_stack(at->slot);

	if (witness->copied_tick_ns == ticker->tick.wall_ns && witness->copied_frame == frame &&
	    cbox_hazard_sigsafe() == NULL) {
		at->slot->stacks[1 - spare].seen_ns = at->now_ns;
		return;
	}

	cbox_snapshot_take_sigsafe(&at->slot->stacks[spare], (cbox_site){frame, NULL}, cbox_peek_probing_sigsafe,
				   at->now_ns);
	if (is_stuck(ticker, at->now_ns) && cbox_threads_frame_sigsafe(&at->thread->member) == frame) {
		at->slot->head.stack = spare + 1;
		witness->copied_tick_ns = ticker->tick.wall_ns;
		witness->copied_frame = frame;
	}
}

void cbox_witness_on_tick(cbox_thread *thread, int64_t now_ns)
{
	cbox_witness *witness = &thread->witness;
	visit at = {thread, cbox_journal_visit_sigsafe(&thread->journal), now_ns};
	sigset_t faults;
	sigset_t blocked;

	/* A thread that answers its ticks keeps the slot up to date itself. */
	if (at.slot == NULL || !is_stuck(&thread->ticker, now_ns)) {
		return;
	}

	/* A fault with its signal blocked would end the process. */
	sigemptyset(&faults);
	sigaddset(&faults, SIGSEGV);
	sigaddset(&faults, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &faults, &blocked);
	if (start_writing(witness, at.slot)) {
		if (cbox_crash_catches_faults()) {
			cbox_guard_try(copy_stack, &at);
		}
		cbox_journal_vitals_sigsafe(&at.slot->head, now_ns);
		witness->is_writing = false;
	}
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

void cbox_witness_await_sigsafe(const cbox_witness *witness)
{
	for (int64_t waited_ns = 0; witness->is_writing && waited_ns < STUCK_NS; waited_ns += CBOX_MS) {
		cbox_pause_sigsafe(CBOX_MS);
	}
}
