/* The engine's hooks that we chain into. None of them slows a call or turns the JIT off. */
#ifndef CBOX_ENGINE_H
#define CBOX_ENGINE_H

#include <stdbool.h>

/* Functions are wrapped only if the module was loaded at start-up, and not by dl(). */
void cbox_engine_hook(bool at_startup);
void cbox_engine_unhook(void);

#endif
