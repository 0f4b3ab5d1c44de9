/* A stack for the crash handler, so that it can run when a thread's own is used up. Each thread needs one. */
#ifndef CBOX_SIGNAL_STACK_H
#define CBOX_SIGNAL_STACK_H

#include <signal.h>

/* Gives the calling thread one and notes it in `ours`, unless it has one: a host's own stays. */
void cbox_signal_stack_provide(stack_t *ours);

/* Only the thread that has it can take it away. For any other it stays mapped. */
void cbox_signal_stack_remove(stack_t *ours);

#endif
