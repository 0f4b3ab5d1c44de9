#include "ticker_thread.h"

#include "ext/globals.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "ext/process/thread_id.h"

#define STACK_BYTES ((size_t)512 * 1024)

/* Marks the signals of our timers, which can outlive both the timer and its thread. No address starts like this. */
#define TAG 0xcb0c0000u

/* What a timer's signal carries. */
typedef union {
	union sigval value;
	struct {
		pid_t thread_id;
		uint32_t tagged_index;
	};
} label;

typedef struct {
	timer_t *timers;
	pid_t thread_id;
	int error;
} order;

/* Changed only with cbox_threads_lock() held. */
static struct {
	unsigned users;
	pthread_t handle;
	pid_t id;
	sem_t started;
	_Atomic bool quit;
} ticker;

static void dispatch(const siginfo_t *info)
{
	const label from = {info->si_value};
	const uint32_t index = from.tagged_index - TAG;
	cbox_thread *thread;

	if (info->si_code == SI_TIMER && index < CBOX_TIMERS) {
		if ((thread = cbox_threads_find_sigsafe(from.thread_id)) != NULL) {
			cbox_ticker_on_timer(thread, index > 0);
		}
	} else if ((thread = cbox_threads_next_sigsafe(NULL)) != NULL) {
		/* Sent to the process: the program uses this signal too. */
		syscall(SYS_tgkill, getpid(), thread->member.id, CBOX_TICK_SIGNAL);
	}
}

static void serve(void)
{
	sigset_t signals;
	siginfo_t info;

	sigemptyset(&signals);
	sigaddset(&signals, CBOX_TICK_SIGNAL);
	while (!ticker.quit) {
		if (sigwaitinfo(&signals, &info) >= 0) {
			cbox_threads_begin_visit_sigsafe();
			dispatch(&info);
			cbox_threads_end_visit_sigsafe();
		}
	}
}

/* On PHP's own CPU the ticker would wait until PHP blocks, and never see it work. A shorter slice goes first
 * (Linux 6.12). */
static void ask_for_short_slices(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = {0};

	/* A filter such as systemd's ~@resources would kill the process for asking. */
	if (prctl(PR_GET_SECCOMP) == 0 && syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0 &&
	    attributes.policy == SCHED_OTHER) {
		attributes.runtime = 100 * CBOX_US;
		syscall(SYS_sched_setattr, 0, &attributes, 0);
	}
}

static void delete_timers(timer_t *timers, uint32_t count)
{
	while (count > 0) {
		timer_delete(timers[--count]);
	}
}

static int create_timers(const order *wanted)
{
	struct sigevent event = cbox_thread_event_sigsafe(ticker.id, CBOX_TICK_SIGNAL);

	for (uint32_t i = 0; i < CBOX_TIMERS; i++) {
		event.sigev_value = (label){.thread_id = wanted->thread_id, .tagged_index = TAG + i}.value;
		if (timer_create(CLOCK_MONOTONIC, &event, &wanted->timers[i]) < 0) {
			const int error = errno;

			delete_timers(wanted->timers, i);
			return error;
		}
	}
	return 0;
}

/* It makes the first timers itself: if there are none to be had, nothing could wake it again. */
static void *run(void *argument)
{
	order *first = argument;

	ticker.id = cbox_thread_id_sigsafe();
	pthread_setname_np(pthread_self(), "cbox-ticker");

	const int error = first->error = create_timers(first);
	ask_for_short_slices();
	sem_post(&ticker.started);
	if (error == 0) {
		serve();
	}
	return NULL;
}

static void join_thread(void)
{
	pthread_join(ticker.handle, NULL);

	/* The join returns a moment before the thread leaves the process, and unshare(2) minds that moment. */
	const int64_t deadline_ns = cbox_clock_ns(CLOCK_MONOTONIC) + CBOX_HEARTBEAT_NS;
	while (syscall(SYS_tgkill, getpid(), ticker.id, 0) == 0 && cbox_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		sched_yield();
	}
}

/* The thread inherits a mask that blocks everything, so none of the program's handlers ever runs on it. */
static int create_thread(order *first)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t old;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	const int error = pthread_create(&ticker.handle, &attributes, run, first);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	return error;
}

static int start_thread(order *first)
{
	ticker.quit = false;
	sem_init(&ticker.started, 0, 0);

	const int error = create_thread(first);
	if (error != 0) {
		return error;
	}
	while (sem_wait(&ticker.started) < 0) {
	}
	if (first->error != 0) {
		join_thread();
	}
	return first->error;
}

int cbox_ticker_thread_attach(timer_t timers[CBOX_TIMERS])
{
	order wanted = {timers, cbox_thread_id_sigsafe(), 0};

	cbox_threads_lock();
	const int error = ticker.users == 0 ? start_thread(&wanted) : create_timers(&wanted);
	ticker.users += error == 0;
	cbox_threads_unlock();
	return error;
}

void cbox_ticker_thread_detach(timer_t timers[CBOX_TIMERS])
{
	const struct itimerspec long_ago = {.it_value.tv_nsec = 1};

	cbox_threads_lock();
	if (--ticker.users == 0) {
		ticker.quit = true;
		/* A timer wakes it: unlike a signal that is sent, a timer's cannot be refused for a full queue. */
		timer_settime(timers[0], TIMER_ABSTIME, &long_ago, NULL);
		join_thread();
	}
	delete_timers(timers, CBOX_TIMERS);
	cbox_threads_unlock();
}

void cbox_ticker_thread_forget(void)
{
	ticker.users = 0;
}
