#include "arrays.h"

void cbox_put(zval *array, zend_string *key, zval *value)
{
	zend_hash_add_new(Z_ARRVAL_P(array), key, value);
}

void cbox_put_int(zval *array, zend_string *key, uint64_t value)
{
	zval item;

	ZVAL_LONG(&item, (zend_long)value);
	cbox_put(array, key, &item);
}

void cbox_put_bool(zval *array, zend_string *key, bool value)
{
	zval item;

	ZVAL_BOOL(&item, value);
	cbox_put(array, key, &item);
}

void cbox_put_null(zval *array, zend_string *key)
{
	cbox_put(array, key, &EG(uninitialized_zval));
}

void cbox_put_str(zval *array, zend_string *key, cbox_str value)
{
	zval item;

	ZVAL_STRINGL(&item, value.bytes, value.size);
	cbox_put(array, key, &item);
}

void cbox_put_optional(zval *array, zend_string *key, cbox_str value)
{
	if (value.size > 0) {
		cbox_put_str(array, key, value);
	} else {
		cbox_put_null(array, key);
	}
}

void cbox_put_text(zval *array, zend_string *key, const char *value)
{
	cbox_put_optional(array, key, cbox_str_of(value));
}

zval cbox_put_array(zval *array, zend_string *key, uint32_t size)
{
	zval item;

	array_init_size(&item, size);
	cbox_put(array, key, &item);
	return item;
}

zval cbox_push_array(zval *list, uint32_t size)
{
	zval item;

	array_init_size(&item, size);
	zend_hash_next_index_insert_new(Z_ARRVAL_P(list), &item);
	return item;
}
