/* Times PHP's own calls of getaddrinfo(), by redirecting its import. Other libraries' calls are untouched. */
#ifndef CBOX_RESOLVER_H
#define CBOX_RESOLVER_H

#include <stdbool.h>
#include <stdint.h>

/* Running totals: the difference of two readings is what happened between them. */
typedef struct {
	int64_t ns;
	uint32_t calls;
	uint32_t failures;
} cbox_lookups;

/* The first call makes the redirection. If that cannot be done, `calls` never moves. */
cbox_lookups cbox_resolver_read(void);

void cbox_resolver_restore(void);

#endif
