#include "guard.h"

#include <setjmp.h>
#include <stdatomic.h>

#include "ext/process/thread.h"
#include "spool/base.h"

#define DEADLINE_NS (700 * CBOX_MS)

static _Atomic pid_t guarded_thread;
static sigjmp_buf escape;

void cbox_guard_escape_sigsafe(void)
{
	if (guarded_thread == cbox_thread_id_sigsafe()) {
		siglongjmp(escape, 1);
	}
}

/* The system calls themselves, since a C library's timer_create() may allocate. */
bool cbox_guard_run_sigsafe(void (*step)(void *), void *argument, int signal)
{
	const struct itimerspec deadline = {.it_value = cbox_timespec(DEADLINE_NS)};
	struct sigevent event = cbox_thread_event_sigsafe(cbox_thread_id_sigsafe(), signal);
	volatile bool finished = false;
	int timer;

	if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) < 0) {
		return false;
	}
	if (sigsetjmp(escape, 1) == 0) {
		guarded_thread = cbox_thread_id_sigsafe();
		syscall(SYS_timer_settime, timer, 0, &deadline, NULL);
		step(argument);
		finished = true;
	}
	/* In this order, a deadline that passes just now still lands above. */
	syscall(SYS_timer_delete, timer);
	guarded_thread = 0;
	return finished;
}
