#include "guard.h"

#include <setjmp.h>
#include <stdatomic.h>

#include "ext/process/thread_id.h"
#include "spool/base.h"

#define DEADLINE_NS (700 * CBOX_MS)

typedef struct {
	_Atomic pid_t thread; /* That is inside a step, or 0. */
	sigjmp_buf escape;
} guard;

static guard for_handler;
static guard for_ticker;

void cbox_guard_escape_sigsafe(const siginfo_t *info)
{
	const pid_t thread = cbox_thread_id_sigsafe();

	if (for_handler.thread == thread) {
		siglongjmp(for_handler.escape, 1);
	}
	if (for_ticker.thread == thread && info->si_code > 0) {
		siglongjmp(for_ticker.escape, 1);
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
	if (sigsetjmp(for_handler.escape, 1) == 0) {
		for_handler.thread = cbox_thread_id_sigsafe();
		syscall(SYS_timer_settime, timer, 0, &deadline, NULL);
		step(argument);
		finished = true;
	}
	/* In this order, a deadline that passes just now still lands above. */
	syscall(SYS_timer_delete, timer);
	for_handler.thread = 0;
	return finished;
}

void cbox_guard_try(void (*step)(void *), void *argument)
{
	if (sigsetjmp(for_ticker.escape, 1) == 0) {
		for_ticker.thread = cbox_thread_id_sigsafe();
		step(argument);
	}
	for_ticker.thread = 0;
}

void cbox_guard_forget(void)
{
	for_handler.thread = 0;
	for_ticker.thread = 0;
}
