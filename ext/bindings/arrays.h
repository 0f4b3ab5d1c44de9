/* Builds result arrays without allocating or hashing their keys. */
#ifndef CBOX_ARRAYS_H
#define CBOX_ARRAYS_H

#include <php.h>

#include "spool/base.h"

/* Clang folds a bare address into an array's initializer as a constant, and then leaves the string itself zeroed. */
static inline zend_string *cbox_key_at_run_time(zend_string *key)
{
	return key;
}

/* A literal as an interned string that lives in our own data. The engine fills in its hash on first use. */
#define CBOX_KEY(literal) \
	__extension__({ \
		static union { \
			struct { \
				zend_refcounted_h gc; \
				zend_ulong h; \
				size_t len; \
				char val[ZEND_MM_ALIGNED_SIZE(sizeof(literal))]; \
			} data; \
			zend_string string; \
		} key = {{{2, {GC_STRING | IS_STR_INTERNED | IS_STR_PERSISTENT | IS_STR_PERMANENT}}, \
			  0, \
			  sizeof(literal) - 1, \
			  literal}}; \
		cbox_key_at_run_time(&key.string); \
	})

/* Each key must be new to the array. */
void cbox_put(zval *array, zend_string *key, zval *value);
void cbox_put_int(zval *array, zend_string *key, uint64_t value);
void cbox_put_bool(zval *array, zend_string *key, bool value);
void cbox_put_null(zval *array, zend_string *key);
void cbox_put_str(zval *array, zend_string *key, cbox_str value);

/* These put null for an empty string and for NULL. */
void cbox_put_optional(zval *array, zend_string *key, cbox_str value);
void cbox_put_text(zval *array, zend_string *key, const char *value);

/* Adds an empty array with room for `size` items, and returns it to be filled. */
zval cbox_put_array(zval *array, zend_string *key, uint32_t size);
zval cbox_push_array(zval *list, uint32_t size);

#define PUT_INT(array, key, value) cbox_put_int(array, CBOX_KEY(key), (uint64_t)(value))
#define PUT_BOOL(array, key, value) cbox_put_bool(array, CBOX_KEY(key), value)
#define PUT_NULL(array, key) cbox_put_null(array, CBOX_KEY(key))
#define PUT_STR(array, key, value) cbox_put_str(array, CBOX_KEY(key), value)
#define PUT_OPTIONAL(array, key, value) cbox_put_optional(array, CBOX_KEY(key), value)
#define PUT_TEXT(array, key, value) cbox_put_text(array, CBOX_KEY(key), value)
#define PUT_ARRAY(array, key, size) cbox_put_array(array, CBOX_KEY(key), size)

#endif
