/*
 * The threads that run PHP: one, or in a thread-safe build any number. The ticker and the
 * crash handler have no module globals of their own, and find a thread's through this list.
 */
#ifndef CBOX_THREADS_H
#define CBOX_THREADS_H

#include <php.h>

#include <pthread.h>
#include <stdatomic.h>

/* One thread's module globals. */
typedef struct _zend_cbox_telemetry_globals cbox_thread; /* NOLINT(*-reserved-identifier,cert-dcl*): PHP's name. */

typedef struct {
	cbox_thread *_Atomic next;
	_Atomic bool is_listed;
	pid_t id; /* The kernel's. */
	pthread_t handle;
	zend_atomic_bool *vm_interrupt;
	zend_execute_data *const *current_frame;
} cbox_member;

/* Where the thread stands, for any other to read while it runs on: the frame may be gone at once. */
static inline const zend_execute_data *cbox_threads_frame_sigsafe(const cbox_member *member)
{
	return __atomic_load_n(member->current_frame, __ATOMIC_RELAXED);
}

/*
 * `on_exit` is called, with the lock held, for a thread that ends while it is
 * listed, as Apache's do. `on_fork` is called in a child, inside fork().
 */
void cbox_threads_startup(void (*on_exit)(cbox_thread *thread), void (*on_fork)(void));
void cbox_threads_shutdown(void);

/* Guards all changes to the list and to what the process has once. It nests, and holds forks back. */
void cbox_threads_lock(void);
void cbox_threads_unlock(void);

/*
 * Until the release, another thread's fork() waits, though not for long. For code that has a
 * locked file open: the child would keep the lock, and know nothing of it.
 */
void cbox_forks_hold(void);
void cbox_forks_release(void);

/* With the lock held. Adding is for the calling thread. After the removal, no other thread is looking at it. */
bool cbox_threads_add(cbox_thread *thread);
void cbox_threads_remove(cbox_thread *thread);

/* For a forked child: empties the list, and calls `forget` for each that was on it. */
void cbox_threads_forget(void (*forget)(cbox_thread *thread));

/* The calling thread's if it is listed, or NULL. Unlike CBOX_G(), this is safe on a thread that is not PHP's. */
cbox_thread *cbox_threads_current(void);

/* A visit never waits. During one, or with the lock held, what the next two return stays valid. */
void cbox_threads_begin_visit_sigsafe(void);
void cbox_threads_end_visit_sigsafe(void);

/* The one after `thread`, or after NULL the first. NULL at the end. */
cbox_thread *cbox_threads_next_sigsafe(const cbox_thread *thread);
cbox_thread *cbox_threads_find_sigsafe(pid_t id);

/* Returns once the visits that are under way have ended. */
void cbox_threads_await_visits(void);

#endif
