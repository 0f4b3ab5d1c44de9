#include "process.h"

#include "ext/globals.h"

#include "ext/crash/handler.h"
#include "ext/crash/native.h"
#include "ext/crash/signal_stack.h"
#include "ext/process/hazard.h"
#include "ext/process/spare.h"
#include "ext/process/stamp.h"
#include "ext/process/thread_id.h"

/* The thread that started PHP, or forked this process. If any other runs PHP, the host has threads of its own. */
static pthread_t first_thread;

static bool wants_slot(void)
{
	return CBOX_G(settings).enabled && CBOX_G(settings).crash;
}

void cbox_process_interrupt_sigsafe(const cbox_thread *thread)
{
	if (thread->member.vm_interrupt != NULL && cbox_hazard_sigsafe() == NULL) {
		zend_atomic_bool_store_ex(thread->member.vm_interrupt, true);
	}
}

bool cbox_process_absorb_fault_sigsafe(const void *address)
{
	cbox_threads_begin_visit_sigsafe();

	const cbox_thread *self = cbox_threads_find_sigsafe(cbox_thread_id_sigsafe());
	bool is_ours = self != NULL && cbox_totals_absorb_fault_sigsafe(&self->totals, address);
	for (cbox_thread *each = NULL; !is_ours && (each = cbox_holders_next_sigsafe(each)) != NULL;) {
		is_ours = cbox_mapping_absorb_fault_sigsafe(&each->journal.claim.mapping, address);
	}

	cbox_threads_end_visit_sigsafe();
	return is_ours;
}

static void forget(cbox_thread *thread)
{
	memset(&thread->ticker, 0, sizeof(thread->ticker));
	memset(&thread->incident, 0, sizeof(thread->incident));
	cbox_journal_forget(&thread->journal);
	cbox_unit_forget(thread);
	thread->witness.is_writing = false;
	thread->sink.lost = 0;
	memset(thread->sink.uncounted, 0, sizeof(thread->sink.uncounted));
	thread->checks.forked = true;
	thread->checks.due_ns = 0;
}

/* Runs inside fork(), so it does little but forget. Of all the threads, the child has just this one. */
static void on_fork_in_child(void)
{
	cbox_thread *self = cbox_threads_current();

	first_thread = pthread_self();
	cbox_ticker_thread_forget();
	cbox_crash_adopt_child();
	cbox_threads_forget(forget);
	cbox_spare_forget();
	if (self == NULL || !cbox_threads_add(self)) {
		return;
	}
	/* Until its next safe point it has no slot, so the handler would have to take one. */
	if (cbox_crash_is_armed()) {
		cbox_signal_stack_provide(&self->signal_stack, CBOX_ROOMY_STACK);
	}
	cbox_process_interrupt_sigsafe(self);
}

void cbox_process_startup(void)
{
	first_thread = pthread_self();
	cbox_threads_startup(cbox_process_leave, on_fork_in_child);

	if (CBOX_G(settings).enabled) {
		cbox_sink_configure();
		/* Only root can make a base for all users, and an FPM master is root only now. Workers report a
		 * failure. */
		if (CBOX_G(sink).base[0] != '\0' && geteuid() == 0) {
			php_ignore_value(cbox_spool_make_base(CBOX_G(sink).base));
		}
	}
	if (wants_slot()) {
		cbox_native_load();
	}
}

void cbox_process_leave(cbox_thread *thread)
{
	/* PHP also frees the globals of a module that never started. */
	if (!thread->member.is_listed) {
		return;
	}
	cbox_threads_lock();
	if (thread->member.is_listed) {
		cbox_ticker_stop(&thread->ticker);
		cbox_journal_close(&thread->journal);
		cbox_threads_remove(thread);
		cbox_signal_stack_remove(&thread->signal_stack);
		cbox_totals_free(&thread->totals);
		cbox_paths_free(&thread->sampler.paths);
		memset(&thread->incident, 0, sizeof(thread->incident));
		thread->checks.due_ns = 0;
	}
	cbox_threads_unlock();
}

void cbox_process_shutdown(void)
{
	cbox_thread *thread;

	cbox_threads_lock();
	cbox_incident_await();
	while ((thread = cbox_threads_next_sigsafe(NULL)) != NULL) {
		cbox_process_leave(thread);
	}
	cbox_journal_close(&cbox_spare.journal);
	cbox_spare_forget();
	cbox_crash_disarm();
	cbox_native_unload();
	cbox_threads_shutdown();
	cbox_threads_unlock();
}

/* Any slot that it holds stays until there is a better one. */
static void claim_slot(bool may_wait)
{
	const uint32_t crumb_capacity = (uint32_t)CBOX_G(settings).crumbs;
	cbox_claim claim;

	CBOX_G(checks).trouble = cbox_sink_claim(crumb_capacity, &claim);
	if (CBOX_G(checks).trouble == NULL) {
		if (may_wait) {
			cbox_journal_close(&CBOX_G(journal));
		}
		cbox_journal_open(&CBOX_G(journal), &claim, crumb_capacity, &CBOX_G(stamp));
	} else if (may_wait && CBOX_G(journal).claim.slot == NULL) {
		cbox_journal_take_marker();
	}
	cbox_journal_unit();
}

void cbox_process_claim_slot(void)
{
	if (wants_slot()) {
		cbox_stamp_identify();
		claim_slot(false);
	}
}

static void keep_slot(int64_t now_ns, bool moved)
{
	const cbox_claim *claim = &CBOX_G(journal).claim;

	cbox_threads_lock();
	cbox_native_load();
	cbox_signal_stack_provide(&CBOX_G(signal_stack), 0);
	cbox_crash_arm();
	cbox_threads_unlock();

	if (CBOX_THREADED && !pthread_equal(first_thread, pthread_self())) {
		cbox_spare_check();
	}
	if (moved || CBOX_G(checks).trouble != NULL || !cbox_mapping_is_intact(&claim->mapping)) {
		claim_slot(true);
	} else {
		cbox_journal_vitals_sigsafe(&claim->slot->head, now_ns);
	}
	cbox_journal_settings();
}

/* The handler is the whole process's, so it stays while there is a slot for it to write to. */
static void give_up_slot(void)
{
	const cbox_thread *holder = NULL;

	cbox_threads_lock();
	cbox_incident_await();
	cbox_journal_close(&CBOX_G(journal));
	cbox_signal_stack_remove(&CBOX_G(signal_stack));
	while ((holder = cbox_holders_next_sigsafe(holder)) != NULL &&
	       cbox_journal_visit_sigsafe(&holder->journal) == NULL) {
	}
	if (holder == NULL) {
		cbox_crash_disarm();
	}
	cbox_threads_unlock();
}

static void check_now(int64_t now_ns, bool moved)
{
	const int saved_errno = errno;

	CBOX_G(checks).due_ns = now_ns + CBOX_SECOND;
	CBOX_G(checks).forked = false;
	cbox_stamp_identify();
	cbox_totals_check(&CBOX_G(totals), moved);

	cbox_forks_hold();
	if (wants_slot()) {
		keep_slot(now_ns, moved);
	} else if (CBOX_G(journal).claim.slot != NULL || CBOX_G(journal).marker.fd != 0) {
		give_up_slot();
	}
	cbox_forks_release();
	errno = saved_errno;
}

void cbox_process_check(int64_t now_ns)
{
	if (cbox_process_is_active()) {
		const bool moved = geteuid() != CBOX_G(stamp).uid;

		cbox_crash_note_alive();
		if (moved || now_ns >= CBOX_G(checks).due_ns) {
			check_now(now_ns, moved);
		}
	}
}

static bool join(void)
{
	cbox_threads_lock();
	cbox_process_leave(CBOX_THIS_THREAD);
	const bool joined = cbox_threads_add(CBOX_THIS_THREAD);
	cbox_threads_unlock();
	return joined;
}

void cbox_process_begin_request(void)
{
	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);

	if (cbox_threads_current() == NULL && !join()) {
		return;
	}
	if (cbox_sink_configure()) {
		check_now(now_ns, true);
	} else {
		cbox_process_check(now_ns);
	}
}

void cbox_process_catch_up(void)
{
	if (CBOX_G(checks).forked && cbox_process_is_active()) {
		check_now(cbox_clock_ns(CLOCK_MONOTONIC), true);
	}
}

bool cbox_process_is_active(void)
{
	return CBOX_G(member).is_listed;
}

bool cbox_process_profiler_state(char out[CBOX_STATE_SIZE])
{
	const char *hazard = cbox_hazard_sigsafe();

	if (!CBOX_G(settings).enabled || !CBOX_G(settings).profiler) {
		strlcpy(out, "disabled by configuration", CBOX_STATE_SIZE);
	} else if (hazard != NULL) {
		(void)snprintf(out, CBOX_STATE_SIZE, "disabled: %s", hazard);
	} else if (CBOX_G(ticker).error != 0) {
		(void)snprintf(out, CBOX_STATE_SIZE, "unavailable: the ticker thread could not start: %s",
			       strerror(CBOX_G(ticker).error));
	} else {
		strlcpy(out, "ready", CBOX_STATE_SIZE);
		return true;
	}
	return false;
}

const char *cbox_process_recorder_state(void)
{
	if (!CBOX_G(settings).enabled || !CBOX_G(settings).crash || !cbox_process_is_active()) {
		return "off";
	}
	if (CBOX_G(checks).trouble != NULL) {
		return CBOX_G(checks).trouble;
	}
	return cbox_crash_is_armed() ? "armed" : "unavailable: handler";
}
