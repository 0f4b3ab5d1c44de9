#include "core/stop.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_bool requested;

static void request_sigsafe(int signal)
{
	(void)signal;
	requested = true;
}

void cbox_stop_catch(void)
{
	/* SIGTERM often comes twice: from a service manager, and passed on by a parent. */
	sigaction(SIGTERM, &(struct sigaction){.sa_handler = request_sigsafe, .sa_flags = SA_RESTART}, NULL);
	sigaction(SIGINT, &(struct sigaction){.sa_handler = request_sigsafe, .sa_flags = SA_RESTART | SA_RESETHAND},
		  NULL);
}

bool cbox_stop_take(void)
{
	return atomic_exchange(&requested, false);
}

bool cbox_pause(int64_t ns)
{
	const struct timespec span = cbox_timespec(ns);
	sigset_t all;
	sigset_t usual;

	/* Blocked until ppoll() waits, so that a signal just before it is not slept through. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	if (!requested) {
		ppoll(NULL, 0, &span, &usual);
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return !requested;
}

int64_t cbox_back_off_ns(unsigned failures, int64_t first_ns, int64_t longest_ns)
{
	const int64_t full_ns = CBOX_MIN(first_ns << CBOX_MIN(failures - 1, 16), longest_ns);
	uint8_t random[CBOX_ID_SIZE];

	cbox_id_generate(random);
	return full_ns - full_ns / 512 * random[0];
}
