/* Ways to read the engine's memory, by how far it can be trusted. Each returns false if it cannot be read. */
#ifndef CBOX_PEEK_H
#define CBOX_PEEK_H

#include <stdbool.h>
#include <stddef.h>

typedef bool (*cbox_peek)(void *to, const void *from, size_t size);

/* For memory that is known to be sound. */
bool cbox_peek_direct(void *to, const void *from, size_t size);

/* For PHP's own thread, with a pointer that may be wild. It asks the kernel first. */
bool cbox_peek_probing_sigsafe(void *to, const void *from, size_t size);

#endif
