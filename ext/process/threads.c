#include "threads.h"

#include "ext/globals.h"
#include "ext/process/thread_id.h"

#define PAUSE_NS (50 * CBOX_US)
/* A visit outlasts this only if a signal handler of the program's has jumped out of it. */
#define MAX_PAUSES (10 * CBOX_SECOND / PAUSE_NS)

static struct {
	cbox_thread *_Atomic first;
	_Atomic unsigned visits;
	pthread_mutex_t lock;
	pthread_rwlock_t forks;
	_Atomic pid_t forking_thread;
	bool has_key;
	pthread_key_t key;
	void (*on_exit)(cbox_thread *thread);
	void (*on_fork)(void);
} threads;

static void make_locks(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&threads.lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_rwlock_init(&threads.forks, NULL);
}

/* With a limit, since the forking thread itself may be the holder, inside a signal handler. */
static void before_fork(void)
{
	const struct timespec deadline = cbox_timespec(cbox_clock_ns(CLOCK_REALTIME) + CBOX_SECOND);

	if (pthread_rwlock_timedwrlock(&threads.forks, &deadline) == 0) {
		threads.forking_thread = cbox_thread_id_sigsafe();
	}
}

static void after_fork_in_parent(void)
{
	if (threads.forking_thread == cbox_thread_id_sigsafe()) {
		threads.forking_thread = 0;
		pthread_rwlock_unlock(&threads.forks);
	}
}

static void after_fork_in_child(void)
{
	threads.visits = 0;
	threads.forking_thread = 0;
	make_locks();
	threads.on_fork();
}

/* Looked up anew, since PHP may be shutting down on another thread, and freeing it. */
static void on_thread_exit(void *unused)
{
	(void)unused;
	cbox_threads_lock();

	cbox_thread *thread = cbox_threads_find_sigsafe(cbox_thread_id_sigsafe());
	if (thread != NULL) {
		threads.on_exit(thread);
	}
	cbox_threads_unlock();
}

void cbox_threads_startup(void (*on_exit)(cbox_thread *thread), void (*on_fork)(void))
{
	/* PHP can start again without loading us anew: musl never unloads a library, nor drops its fork handlers. */
	if (threads.on_fork == NULL) {
		make_locks();
		threads.on_exit = on_exit;
		threads.on_fork = on_fork;
		pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	}
	threads.has_key = pthread_key_create(&threads.key, on_thread_exit) == 0;
}

void cbox_threads_shutdown(void)
{
	if (threads.has_key) {
		threads.has_key = false;
		pthread_key_delete(threads.key);
	}
}

void cbox_forks_hold(void)
{
	pthread_rwlock_rdlock(&threads.forks);
}

void cbox_forks_release(void)
{
	pthread_rwlock_unlock(&threads.forks);
}

void cbox_threads_lock(void)
{
	cbox_forks_hold();
	pthread_mutex_lock(&threads.lock);
}

void cbox_threads_unlock(void)
{
	pthread_mutex_unlock(&threads.lock);
	cbox_forks_release();
}

/* The link that points to `thread`. NULL finds the end. */
static cbox_thread *_Atomic *link_to(const cbox_thread *thread)
{
	cbox_thread *_Atomic *link = &threads.first;

	while (*link != thread) {
		link = &(*link)->member.next;
	}
	return link;
}

bool cbox_threads_add(cbox_thread *thread)
{
	if (!threads.has_key || pthread_setspecific(threads.key, thread) != 0) {
		return false;
	}
	thread->member = (cbox_member){
		.is_listed = true,
		.id = cbox_thread_id_sigsafe(),
		.handle = pthread_self(),
		.vm_interrupt = &EG(vm_interrupt),
		.current_frame = &EG(current_execute_data),
	};
	*link_to(NULL) = thread;
	return true;
}

void cbox_threads_remove(cbox_thread *thread)
{
	*link_to(thread) = thread->member.next;
	if (cbox_threads_current() == thread) {
		pthread_setspecific(threads.key, NULL);
	}
	cbox_threads_await_visits();
	thread->member.is_listed = false;
}

void cbox_threads_forget(void (*forget)(cbox_thread *thread))
{
	for (cbox_thread *thread = atomic_exchange(&threads.first, NULL); thread != NULL;
	     thread = thread->member.next) {
		forget(thread);
		thread->member.is_listed = false;
	}
}

cbox_thread *cbox_threads_current(void)
{
	cbox_thread *thread = threads.has_key ? pthread_getspecific(threads.key) : NULL;

	/* A PHP that is not thread-safe has one set of globals, which its host may hand from thread to thread. */
	return thread != NULL && thread->member.is_listed && pthread_equal(thread->member.handle, pthread_self())
		       ? thread
		       : NULL;
}

void cbox_threads_begin_visit_sigsafe(void)
{
	threads.visits++;
}

void cbox_threads_end_visit_sigsafe(void)
{
	threads.visits--;
}

cbox_thread *cbox_threads_next_sigsafe(const cbox_thread *thread)
{
	return thread != NULL ? thread->member.next : threads.first;
}

cbox_thread *cbox_threads_find_sigsafe(pid_t id)
{
	cbox_thread *thread = threads.first;

	while (thread != NULL && thread->member.id != id) {
		thread = thread->member.next;
	}
	return thread;
}

void cbox_threads_await_visits(void)
{
	for (int64_t pauses = 0; threads.visits != 0 && pauses < MAX_PAUSES; pauses++) {
		cbox_pause_sigsafe(PAUSE_NS);
	}
}
