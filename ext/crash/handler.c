/*
 * Rules for on_signal() and all that it calls: the heap may be what broke and
 * any lock may be held, so it calls only *_sigsafe functions and system calls.
 * Whatever cannot keep to that runs inside cbox_guard_run_sigsafe().
 */
#include "handler.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "ext/crash/guard.h"
#include "ext/crash/native.h"
#include "ext/crash/recorder.h"
#include "ext/globals.h"
#include "ext/process/process.h"
#include "ext/process/thread.h"

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

#define STACK_BYTES ((size_t)256 * 1024)
/* Longer than the recorder can take. */
#define PATIENCE_NS (1500 * CBOX_MS)
/* Another thread's crash may be with a slow handler of the program's while PHP runs on. */
#define OTHER_THREAD_GRACE_NS (10 * CBOX_SECOND)

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

static struct {
	bool armed;
	pid_t process_id;
	pid_t php_thread_id;
	struct sigaction previous[CBOX_COUNT(signals)];
	stack_t stack; /* If it is ours. */

	_Atomic pid_t recording_thread;
	_Atomic int64_t recorded_ns; /* 0 if the slot holds no crash. */
	_Atomic bool by_other_thread;
	_Atomic bool dying;
} handler;

static struct sigaction *previous_action_sigsafe(int signal)
{
	size_t i = 0;

	while (i + 1 < CBOX_COUNT(signals) && signals[i] != signal) {
		i++;
	}
	return &handler.previous[i];
}

static bool is_function(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Everything but the fatal signals, which the guard needs. */
static void fill_mask_sigsafe(sigset_t *mask)
{
	sigfillset(mask);
	for (size_t i = 0; i < CBOX_COUNT(signals); i++) {
		sigdelset(mask, signals[i]);
	}
}

static void pause_briefly_sigsafe(void)
{
	const struct timespec moment = cbox_timespec(CBOX_MS);

	nanosleep(&moment, NULL);
}

/* False if this thread has the turn already, or another keeps it. */
static bool take_turn_sigsafe(pid_t thread_id)
{
	const int64_t deadline_ns = cbox_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	pid_t holder = 0;

	while (!atomic_compare_exchange_strong(&handler.recording_thread, &holder, thread_id)) {
		if (holder == thread_id || cbox_clock_ns(CLOCK_MONOTONIC) > deadline_ns) {
			return false;
		}
		holder = 0;
		pause_briefly_sigsafe();
	}
	return true;
}

/* An earlier handler that calls abort(), or abort() trying harder, is still the first crash. */
static bool is_aftermath_sigsafe(const ucontext_t *context)
{
	const uint64_t depth = cbox_native_stack_pointer_sigsafe(context) - (uintptr_t)context->uc_stack.ss_sp;

	return handler.recorded_ns != 0 && (handler.dying || depth < context->uc_stack.ss_size);
}

/* Returns true if the slot now holds this signal. */
static bool record_sigsafe(const siginfo_t *info, ucontext_t *context, const struct sigaction *previous)
{
	const pid_t thread_id = cbox_thread_id_sigsafe();
	sigset_t mask;

	/* A vfork() child shares our memory, and a bare clone() child does not have the slot. */
	if (getpid() != handler.process_id || !take_turn_sigsafe(thread_id)) {
		return false;
	}

	const bool is_new = !is_aftermath_sigsafe(context);
	if (is_new) {
		cbox_crash crash = {
			.info = info,
			.context = context,
			.on_php_thread = thread_id == handler.php_thread_id,
			.is_fatal = previous->sa_handler == SIG_DFL && (handler.process_id != 1 || info->si_code > 0),
		};

		/* A later handler that passes the signal on to us has its own mask. */
		fill_mask_sigsafe(&mask);
		pthread_sigmask(SIG_SETMASK, &mask, NULL);

		handler.by_other_thread = !crash.on_php_thread;
		handler.recorded_ns = cbox_clock_ns(CLOCK_MONOTONIC);
		cbox_recorder_write_sigsafe(&crash);
		cbox_process_interrupt_sigsafe();
	}
	handler.dying = handler.dying || !is_function(previous);
	handler.recording_thread = 0;
	return is_new;
}

static void retract_sigsafe(void)
{
	cbox_recorder_retract_sigsafe();
	handler.dying = false;
	handler.recorded_ns = 0;
}

/*
 * Queued again with its own siginfo, the signal arrives as the handler returns:
 * the wait status and the core show the real fault, which raise() would lose.
 */
static void die_sigsafe(int signal, siginfo_t *info, const struct sigaction *previous)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	sigaction(signal, previous, NULL);
	if (previous->sa_handler == SIG_DFL &&
	    syscall(SYS_rt_tgsigqueueinfo, getpid(), cbox_thread_id_sigsafe(), signal, info) < 0) {
		syscall(SYS_tgkill, getpid(), cbox_thread_id_sigsafe(), signal);
	}
}

/* As the kernel would have called it. */
static void call_previous_sigsafe(int signal, siginfo_t *info, ucontext_t *context, struct sigaction *previous)
{
	const struct sigaction action = *previous;
	sigset_t mask = action.sa_mask;

	for (int each = 1; each < NSIG; each++) {
		if (sigismember(&context->uc_sigmask, each) == 1 ||
		    (each == signal && !(action.sa_flags & SA_NODEFER))) {
			sigaddset(&mask, each);
		}
	}
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (action.sa_flags & SA_RESETHAND) {
		previous->sa_handler = SIG_DFL;
		sigaction(signal, previous, NULL);
	}

	if (action.sa_flags & SA_SIGINFO) {
		action.sa_sigaction(signal, info, context);
	} else {
		action.sa_handler(signal);
	}
}

static void on_signal(int signal, siginfo_t *info, void *context);

static bool is_installed_sigsafe(int signal)
{
	struct sigaction current;

	return sigaction(signal, NULL, &current) == 0 && current.sa_sigaction == on_signal;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	const int saved_errno = errno;
	struct sigaction *previous = previous_action_sigsafe(signal);

	/* The program must outlive a spool file that someone cut. */
	if (signal == SIGBUS && info->si_code > 0 &&
	    (cbox_mapping_absorb_fault_sigsafe(&CBOX_G(journal).claim.mapping, info->si_addr) ||
	     cbox_totals_absorb_fault_sigsafe(info->si_addr))) {
		errno = saved_errno;
		return;
	}
	cbox_guard_escape_sigsafe(info);

	/* The record comes first, since an earlier handler may never return. */
	const bool recorded = record_sigsafe(info, context, previous);

	if (is_function(previous)) {
		errno = saved_errno;
		call_previous_sigsafe(signal, info, context, previous);
		/* It dealt with a fault, as Go does. One that means to die takes us out of the way first. */
		if (recorded && info->si_code > 0 && is_installed_sigsafe(signal)) {
			retract_sigsafe();
		}
	} else {
		die_sigsafe(signal, info, previous);
	}
	errno = saved_errno;
}

/* A host's own stack stays. Ours has a guard page below it. */
static void provide_stack(void)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t size = STACK_BYTES + (4 * getauxval(AT_MINSIGSTKSZ) / page + 2) * page;
	stack_t current;

	if (sigaltstack(NULL, &current) < 0 || !(current.ss_flags & SS_DISABLE)) {
		return;
	}
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (map != MAP_FAILED) {
		mprotect(map, page, PROT_NONE);
		handler.stack = (stack_t){.ss_sp = map, .ss_size = size};
		sigaltstack(&handler.stack, NULL);
	}
}

static void remove_stack(void)
{
	const stack_t none = {.ss_flags = SS_DISABLE};
	stack_t current;

	/* Whoever replaced it may put it back later, so then it has to stay mapped. */
	if (handler.stack.ss_sp != NULL && sigaltstack(NULL, &current) == 0 && current.ss_sp == handler.stack.ss_sp &&
	    sigaltstack(&none, NULL) == 0) {
		munmap(handler.stack.ss_sp, handler.stack.ss_size);
	}
	handler.stack.ss_sp = NULL;
}

void cbox_crash_adopt_child(void)
{
	cbox_guard_forget();
	handler.process_id = getpid();
	handler.php_thread_id = cbox_thread_id_sigsafe();
	handler.recording_thread = 0;
	handler.recorded_ns = 0;
	handler.dying = false;
}

void cbox_crash_arm(void)
{
	struct sigaction ours = {.sa_sigaction = on_signal,
				 .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};

	if (!handler.armed) {
		cbox_crash_adopt_child();
		provide_stack();
	}
	fill_mask_sigsafe(&ours.sa_mask);
	for (size_t i = 0; i < CBOX_COUNT(signals); i++) {
		struct sigaction current;

		/* A handler that came after ours may chain to us: going in front of it again would make a loop. */
		if (sigaction(signals[i], NULL, &current) == 0 && current.sa_sigaction != on_signal &&
		    (!handler.armed || !is_function(&current))) {
			handler.previous[i] = current;
			sigaction(signals[i], &ours, NULL);
		}
	}
	handler.armed = true;
}

void cbox_crash_disarm(void)
{
	if (!handler.armed) {
		return;
	}
	/* Without us, another thread's crash would have ended the process before it could exit. */
	while (handler.recorded_ns != 0 && handler.by_other_thread &&
	       cbox_clock_ns(CLOCK_MONOTONIC) - handler.recorded_ns < PATIENCE_NS) {
		pause_briefly_sigsafe();
	}

	for (size_t i = 0; i < CBOX_COUNT(signals); i++) {
		if (is_installed_sigsafe(signals[i])) {
			sigaction(signals[i], &handler.previous[i], NULL);
		}
	}
	remove_stack();
	retract_sigsafe();
	handler.armed = false;
}

bool cbox_crash_is_armed(void)
{
	return handler.armed;
}

bool cbox_crash_catches_faults(void)
{
	return is_installed_sigsafe(SIGSEGV) && is_installed_sigsafe(SIGBUS);
}

void cbox_crash_note_alive(void)
{
	const int64_t recorded_ns = handler.recorded_ns;

	if (recorded_ns != 0 &&
	    (!handler.by_other_thread || cbox_clock_ns(CLOCK_MONOTONIC) - recorded_ns > OTHER_THREAD_GRACE_NS)) {
		retract_sigsafe();
		cbox_crash_arm();
	}
}
