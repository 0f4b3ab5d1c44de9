/* The native stack, through libunwind. */
#ifndef CBOX_NATIVE_H
#define CBOX_NATIVE_H

#include <ucontext.h>

#include "spool/slot.h"

/* Opens libunwind, once. Without it a native stack has only the faulting frame. */
void cbox_native_load(void);
void cbox_native_unload(void);

/* Fills in where the extension is loaded. */
void cbox_native_locate_extension_sigsafe(cbox_fault *fault);

uint64_t cbox_native_program_counter_sigsafe(const ucontext_t *context);
uint64_t cbox_native_stack_pointer_sigsafe(const ucontext_t *context);

/*
 * Unwinds from a signal's context; `out` is sound after each frame. Returns
 * false if the stack is deeper than `out` holds.
 *
 * Not async-signal-safe: it takes the loader's lock, needs two free
 * descriptors, and can fault. The caller guards it.
 */
bool cbox_native_unwind(ucontext_t *context, cbox_native_stack *out);

#endif
