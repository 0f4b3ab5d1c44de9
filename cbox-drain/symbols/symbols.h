/* Names for native addresses, from this machine's files and only where the build id matches. */
#ifndef CBOX_DRAIN_SYMBOLS_H
#define CBOX_DRAIN_SYMBOLS_H

#include "spool/format.h"

/*
 * The function that holds `offset`, an address in the module's ELF file, or
 * NULL. The name is anyone's bytes, and holds until the next call.
 */
const char *cbox_symbols_find(const cbox_module *module, uint64_t offset);

/* Empties the cache and closes its files. */
void cbox_symbols_forget(void);

#endif
