/* Copies PHP's stack, as text, into a slot. */
#ifndef CBOX_SNAPSHOT_H
#define CBOX_SNAPSHOT_H

#include "ext/stack/walk.h"

/* Fills `out` with the stack at `site`, with executing lines. `out` is sound after each frame. */
void cbox_snapshot_take_sigsafe(cbox_stack *out, cbox_site site, cbox_peek peek, int64_t now_ns);

#endif
