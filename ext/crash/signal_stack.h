/* A stack for the crash handler, so that it can run when a thread's own is used up. Each thread needs one. */
#ifndef CBOX_SIGNAL_STACK_H
#define CBOX_SIGNAL_STACK_H

#include <signal.h>

/* Go's 32 KiB do for writing to a slot, but taking one needs this much. */
#define CBOX_ROOMY_STACK ((size_t)96 * 1024)

/* Gives the calling thread one and notes it in `ours`. A host's own stays, if it has at least `least_size` bytes. */
void cbox_signal_stack_provide(stack_t *ours, size_t least_size);

/* Only the thread that has it can take it away. For any other it stays mapped. */
void cbox_signal_stack_remove(stack_t *ours);

#endif
