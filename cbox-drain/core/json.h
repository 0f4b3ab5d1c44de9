/* jansson, for anyone's bytes and for 64-bit counters. Every value returned is a new reference. */
#ifndef CBOX_DRAIN_JSON_H
#define CBOX_DRAIN_JSON_H

#include <jansson.h>

#include "core/text.h"

/* Call first. From then on jansson exits as cbox_need() does, so its calls cannot fail for lack of memory. */
void cbox_json_init(void);

/* Repairs what is not UTF-8. Of more than `limit` bytes, the rest becomes an ellipsis. */
json_t *cbox_json_text_cut(cbox_str bytes, size_t limit);
json_t *cbox_json_text(cbox_str bytes);

/* Held to INT64_MAX. */
json_t *cbox_json_count(uint64_t count);

/* Milliseconds, with three decimals. */
json_t *cbox_json_ms(uint64_t ns);

/* "0x7f00" */
json_t *cbox_json_address(uint64_t address);

/* Lowercase hex of at most 64 bytes. */
json_t *cbox_json_hex(const uint8_t *bytes, size_t size);

/* Takes `value`. `key` is UTF-8. */
void cbox_json_set(json_t *object, const char *key, json_t *value);

/* Adds the compact encoding of any value. `flags` are jansson's. */
void cbox_json_dump(cbox_text *out, const json_t *value, size_t flags);

/* The size of that encoding. */
size_t cbox_json_size(const json_t *value);

#endif
