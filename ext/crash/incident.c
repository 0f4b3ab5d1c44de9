/* What ends in _sigsafe here keeps to the rules in handler.c. */
#include "incident.h"

#include "ext/crash/native.h"
#include "ext/globals.h"
#include "ext/process/spare.h"
#include "ext/process/thread_id.h"

/* Longer than the recorder can take. */
#define PATIENCE_NS (1500 * CBOX_MS)
/* Another thread's crash may be with a slow handler of the program's while PHP runs on. */
#define OTHER_THREAD_GRACE_NS (10 * CBOX_SECOND)

/* How long the program's own handler gets to end the process, or to recover, before the next signal is recorded. */
#define VERDICT_NS (100 * CBOX_MS)

/* One thread at a time records or withdraws. */
static _Atomic pid_t thread_in_turn;

/* False if this thread has the turn already, or another keeps it. */
static bool take_turn_sigsafe(pid_t thread_id)
{
	const int64_t deadline_ns = cbox_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	pid_t holder = 0;

	while (!atomic_compare_exchange_strong(&thread_in_turn, &holder, thread_id)) {
		if (holder == thread_id || cbox_clock_ns(CLOCK_MONOTONIC) > deadline_ns) {
			return false;
		}
		holder = 0;
		cbox_pause_sigsafe(CBOX_MS);
	}
	return true;
}

static bool is_verdict_due_sigsafe(pid_t thread_id)
{
	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	bool is_due = false;

	cbox_threads_begin_visit_sigsafe();
	for (const cbox_thread *each = NULL; !is_due && (each = cbox_holders_next_sigsafe(each)) != NULL;) {
		const int64_t recorded_ns = each->incident.recorded_ns;

		is_due = recorded_ns != 0 && now_ns - recorded_ns < VERDICT_NS && each->incident.thread_id != thread_id;
	}
	cbox_threads_end_visit_sigsafe();
	return is_due;
}

/* Otherwise a fault that the host would recover from could replace a real crash, or be left standing beside it. */
static bool take_turn_after_verdict_sigsafe(pid_t thread_id)
{
	for (int64_t waited_ns = 0; take_turn_sigsafe(thread_id); waited_ns += CBOX_MS) {
		if (waited_ns >= VERDICT_NS || !is_verdict_due_sigsafe(thread_id)) {
			return true;
		}
		thread_in_turn = 0;
		cbox_pause_sigsafe(CBOX_MS);
	}
	return false;
}

/* A thread that is not PHP's takes the spare slot. Where PHP has but one thread there is none, and it takes that one's.
 */
static cbox_thread *find_holder_sigsafe(pid_t thread_id)
{
	cbox_thread *holder = cbox_threads_find_sigsafe(thread_id);

	if (holder != NULL) {
		return holder;
	}
	return cbox_journal_visit_sigsafe(&cbox_spare.journal) != NULL ? &cbox_spare : cbox_threads_next_sigsafe(NULL);
}

/*
 * An earlier handler that calls abort(), or abort() trying harder, is still the
 * first crash. So is what other threads run into while the process is going down.
 */
static bool is_aftermath_sigsafe(const cbox_thread *holder, const ucontext_t *context, pid_t thread_id)
{
	const uint64_t depth = cbox_native_stack_pointer_sigsafe(context) - (uintptr_t)context->uc_stack.ss_sp;

	for (const cbox_thread *each = NULL; (each = cbox_holders_next_sigsafe(each)) != NULL;) {
		if (each->incident.is_final) {
			return true;
		}
	}
	return holder->incident.thread_id == thread_id && depth < context->uc_stack.ss_size;
}

bool cbox_incident_record_sigsafe(cbox_crash *crash, bool is_final)
{
	const pid_t thread_id = cbox_thread_id_sigsafe();

	if (!take_turn_after_verdict_sigsafe(thread_id)) {
		return false;
	}
	cbox_threads_begin_visit_sigsafe();

	cbox_thread *holder = find_holder_sigsafe(thread_id);
	const bool is_new = holder != NULL && !is_aftermath_sigsafe(holder, crash->context, thread_id);
	if (is_new) {
		crash->holder = holder;
		crash->on_php_thread = holder->member.id == thread_id;
		holder->incident.thread_id = thread_id;
		holder->incident.recorded_ns = cbox_clock_ns(CLOCK_MONOTONIC);
		cbox_recorder_write_sigsafe(crash);
		holder->incident.recorded_ns = cbox_clock_ns(CLOCK_MONOTONIC); /* That can take most of a second. */
		cbox_process_interrupt_sigsafe(holder);
	}
	if (is_final && holder != NULL && holder->incident.recorded_ns != 0) {
		holder->incident.is_final = true;
	}

	cbox_threads_end_visit_sigsafe();
	thread_in_turn = 0;
	return is_new;
}

/* Withdraws the signal of that thread, unless another's has taken its place. */
static void retract_sigsafe(pid_t thread_id)
{
	const bool has_turn = take_turn_sigsafe(cbox_thread_id_sigsafe());

	cbox_threads_begin_visit_sigsafe();
	for (cbox_thread *each = NULL; (each = cbox_holders_next_sigsafe(each)) != NULL;) {
		if (each->incident.thread_id == thread_id) {
			cbox_recorder_retract_sigsafe(cbox_journal_visit_sigsafe(&each->journal));
			each->incident.is_final = false;
			each->incident.recorded_ns = 0;
			each->incident.thread_id = 0;
		}
	}
	cbox_threads_end_visit_sigsafe();
	if (has_turn) {
		thread_in_turn = 0;
	}
}

void cbox_incident_retract_sigsafe(void)
{
	retract_sigsafe(cbox_thread_id_sigsafe());
}

static bool expire(const cbox_incident *incident)
{
	const int64_t recorded_ns = incident->recorded_ns;
	const pid_t thread_id = incident->thread_id;

	if (recorded_ns == 0 ||
	    (thread_id != CBOX_G(member).id && cbox_clock_ns(CLOCK_MONOTONIC) - recorded_ns <= OTHER_THREAD_GRACE_NS)) {
		return false;
	}
	retract_sigsafe(thread_id);
	return true;
}

bool cbox_incident_expire(void)
{
	return expire(&CBOX_G(incident)) || expire(&cbox_spare.incident);
}

void cbox_incident_await(void)
{
	for (const cbox_thread *each = NULL; (each = cbox_holders_next_sigsafe(each)) != NULL;) {
		while (each->incident.recorded_ns != 0 && each->incident.thread_id != cbox_thread_id_sigsafe() &&
		       cbox_clock_ns(CLOCK_MONOTONIC) - each->incident.recorded_ns < PATIENCE_NS) {
			cbox_pause_sigsafe(CBOX_MS);
		}
	}
}

void cbox_incident_forget(void)
{
	thread_in_turn = 0;
}
