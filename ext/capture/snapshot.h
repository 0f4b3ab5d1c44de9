/*
 * Bounded copies of PHP values, made of arrays and scalars alone. Making one
 * runs none of the program's code, and it keeps none of its values alive.
 */
#ifndef CBOX_CAPTURE_SNAPSHOT_H
#define CBOX_CAPTURE_SNAPSHOT_H

#include <php.h>

#include "ext/capture/mask.h"

#define CBOX_MAX_STRING (16 << 10)

static inline cbox_str cbox_str_from(const zend_string *text)
{
	return (cbox_str){ZSTR_VAL(text), ZSTR_LEN(text)};
}

/* In any letter case. */
static inline bool cbox_str_is(cbox_str text, const char *wanted)
{
	return zend_binary_strcasecmp(text.bytes, text.size, wanted, strlen(wanted)) == 0;
}

/* An array that the program's garbage collector never sees. */
void cbox_snapshot_array(zval *out);

/* `text` is the start of one of `full_size` bytes. */
void cbox_snapshot_text(zval *out, cbox_str text, size_t full_size, size_t limit);

/* Returns about how many bytes the copy takes, which is about `budget` at most. What has a secret name is masked. */
size_t cbox_snapshot_value(zval *out, cbox_str name, zval *value, size_t budget);

/* Adds or replaces an item under a copy of `key`, and takes `value`. */
void cbox_snapshot_set(zval *array, cbox_str key, zval *value);

/* Ends a list or a map with a note that `count` items are missing. */
void cbox_snapshot_note_cut(zval *array, size_t count);

#endif
