/* The process's one ticker thread. It runs while any of PHP's threads has timers aimed at it. */
#ifndef CBOX_TICKER_THREAD_H
#define CBOX_TICKER_THREAD_H

#include <signal.h>
#include <time.h>

/* Not SIGPROF or SIGRTMIN, which PHP's time limit owns. */
#define CBOX_TICK_SIGNAL (SIGRTMAX - 3)

#define CBOX_TIMERS 2

/*
 * Makes timers for the calling thread, at whose expiry the ticker calls
 * cbox_ticker_on_timer(). Starts the ticker if need be. Returns 0 or an errno.
 */
int cbox_ticker_thread_attach(timer_t timers[CBOX_TIMERS]);

/* Deletes the timers. After the last ones it ends the ticker, and returns once the kernel has let go of it. */
void cbox_ticker_thread_detach(timer_t timers[CBOX_TIMERS]);

/* For a forked child, which has neither the thread nor any timer. */
void cbox_ticker_thread_forget(void);

#endif
