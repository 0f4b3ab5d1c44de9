/* Pausing one thread, and naming it to the kernel, which C libraries spell in different ways. */
#ifndef CBOX_THREAD_ID_H
#define CBOX_THREAD_ID_H

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spool/base.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static inline void cbox_pause_sigsafe(int64_t ns)
{
	const struct timespec moment = cbox_timespec(ns);

	nanosleep(&moment, NULL);
}

static inline pid_t cbox_thread_id_sigsafe(void)
{
	return (pid_t)syscall(SYS_gettid);
}

/* For a timer that signals one thread. */
static inline struct sigevent cbox_thread_event_sigsafe(pid_t thread_id, int signal)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal};

	event.sigev_notify_thread_id = thread_id;
	return event;
}

#endif
