/*
 * Rules for on_signal() and all that it calls: the heap may be what broke and
 * any lock may be held, so it calls only *_sigsafe functions and system calls.
 * Whatever cannot keep to that runs inside cbox_guard_run_sigsafe().
 */
#include "handler.h"

#include "ext/crash/guard.h"
#include "ext/globals.h"
#include "ext/process/thread_id.h"

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

static struct {
	_Atomic bool armed;
	pid_t process_id;
	struct sigaction previous[CBOX_COUNT(signals)];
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

/* Returns true if a slot now holds this signal. */
static bool record_sigsafe(const siginfo_t *info, ucontext_t *context, const struct sigaction *previous)
{
	cbox_crash crash = {
		.info = info,
		.context = context,
		.is_fatal = previous->sa_handler == SIG_DFL && (handler.process_id != 1 || info->si_code > 0),
	};
	sigset_t mask;

	/* A vfork() child shares our memory, and a bare clone() child does not have the slot. */
	if (getpid() != handler.process_id) {
		return false;
	}

	/* A later handler that passes the signal on to us has its own mask. */
	fill_mask_sigsafe(&mask);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return cbox_incident_record_sigsafe(&crash, !is_function(previous));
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
	if (signal == SIGBUS && info->si_code > 0 && cbox_process_absorb_fault_sigsafe(info->si_addr)) {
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
			cbox_incident_retract_sigsafe();
		}
	} else {
		die_sigsafe(signal, info, previous);
	}
	errno = saved_errno;
}

void cbox_crash_adopt_child(void)
{
	cbox_guard_forget();
	cbox_incident_forget();
	handler.process_id = getpid();
}

void cbox_crash_arm(void)
{
	struct sigaction ours = {.sa_sigaction = on_signal,
				 .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};

	cbox_threads_lock();
	if (!handler.armed) {
		handler.process_id = getpid();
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
	cbox_threads_unlock();
}

void cbox_crash_disarm(void)
{
	for (size_t i = 0; handler.armed && i < CBOX_COUNT(signals); i++) {
		if (is_installed_sigsafe(signals[i])) {
			sigaction(signals[i], &handler.previous[i], NULL);
		}
	}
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
	if (cbox_incident_expire()) {
		cbox_crash_arm();
	}
}
