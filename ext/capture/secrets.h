/* The values that are known to be secret, and a search for them. No PHP in here. */
#ifndef CBOX_SECRETS_H
#define CBOX_SECRETS_H

#include "ext/capture/mask.h"
#include "spool/store.h"

/* A shorter value would be found all over by chance. */
#define CBOX_MIN_SECRET 8

/* How what we cut ends. */
#define CBOX_CUT "[cut: "

/* Start with zeros. */
typedef struct {
	cbox_buffer pieces;
	size_t count;
	bool is_incomplete; /* Some did not fit, so any text might be one. */
	uint8_t grams[1 << 13];
} cbox_secrets;

void cbox_secrets_add(cbox_secrets *secrets, cbox_str value);

/* Between the last addition and the first search. */
void cbox_secrets_sort(cbox_secrets *secrets);

/*
 * The first run of secrets that starts at or after `from`. The start of one
 * counts too if "..." or CBOX_CUT follows, as in PHP's stack traces.
 */
bool cbox_secrets_find(const cbox_secrets *secrets, cbox_str text, size_t from, cbox_span *out);

/* Overwrites each with asterisks, for text whose size is fixed. */
void cbox_secrets_erase(const cbox_secrets *secrets, char *bytes, size_t size);

void cbox_secrets_free(cbox_secrets *secrets);

#endif
