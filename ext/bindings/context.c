/* begin(), annotate() and breadcrumb(): what the program tells us. A key of the wrong type is ignored. */
#include "ext/bindings/arrays.h"
#include "ext/globals.h"
#include "ext/process/stamp.h"

static cbox_str read_string(HashTable *context, zend_string *key)
{
	const zval *value = zend_hash_find_deref(context, key);

	return value != NULL && Z_TYPE_P(value) == IS_STRING ? (cbox_str){Z_STRVAL_P(value), Z_STRLEN_P(value)}
							     : CBOX_LITERAL("");
}

static void read_id(HashTable *context, zend_string *key, uint8_t *id, size_t size)
{
	if (!cbox_hex_decode(id, size, read_string(context, key))) {
		memset(id, 0, size);
	}
}

static bool is_switched_off(HashTable *context, zend_string *key)
{
	zval *value = zend_hash_find_deref(context, key);

	return value != NULL &&
	       (Z_TYPE_P(value) == IS_FALSE || Z_TYPE_P(value) == IS_LONG || Z_TYPE_P(value) == IS_STRING) &&
	       !zend_is_true(value);
}

/* 0 if it is not given. */
static zend_long read_clamped(HashTable *context, zend_string *key, zend_long min, zend_long max)
{
	const zval *value = zend_hash_find_deref(context, key);

	return value != NULL && Z_TYPE_P(value) == IS_LONG ? cbox_clamp(Z_LVAL_P(value), min, max) : 0;
}

static cbox_unit_type read_type(HashTable *context)
{
	const zval *value = zend_hash_find_deref(context, CBOX_KEY("unit"));

	if (value == NULL || Z_TYPE_P(value) != IS_STRING) {
		return CBOX_UNIT_NONE;
	}
	for (cbox_unit_type type = CBOX_UNIT_HTTP; type < CBOX_UNIT_END; type++) {
		if (cbox_str_equals((cbox_str){Z_STRVAL_P(value), Z_STRLEN_P(value)},
				    cbox_str_of(cbox_unit_type_name(type)))) {
			return type;
		}
	}
	return CBOX_UNIT_OTHER;
}

static cbox_context read_names(HashTable *context)
{
	cbox_context out = {.name = read_string(context, CBOX_KEY("name"))};

	read_id(context, CBOX_KEY("trace_id"), out.trace_id, sizeof(out.trace_id));
	read_id(context, CBOX_KEY("span_id"), out.span_id, sizeof(out.span_id));
	return out;
}

PHP_FUNCTION(cbox_telemetry_begin)
{
	HashTable *array = (HashTable *)&zend_empty_array;

	ZEND_PARSE_PARAMETERS_START(0, 1)
	Z_PARAM_OPTIONAL
	Z_PARAM_ARRAY_HT(array)
	ZEND_PARSE_PARAMETERS_END();

	if (!CBOX_G(settings).enabled) {
		RETURN_LONG(0);
	}

	cbox_context context = read_names(array);
	context.type = read_type(array);
	context.unsampled = is_switched_off(array, CBOX_KEY("sampled"));
	context.unprofiled = is_switched_off(array, CBOX_KEY("profile"));
	context.period_us = read_clamped(array, CBOX_KEY("period_us"), CBOX_MIN_PERIOD_US, CBOX_MAX_PERIOD_US);
	context.max_depth = read_clamped(array, CBOX_KEY("max_depth"), 1, CBOX_MAX_DEPTH);
	RETURN_LONG(cbox_unit_begin(&context));
}

PHP_FUNCTION(cbox_telemetry_annotate)
{
	HashTable *array;

	ZEND_PARSE_PARAMETERS_START(1, 1)
	Z_PARAM_ARRAY_HT(array)
	ZEND_PARSE_PARAMETERS_END();

	if (CBOX_G(settings).enabled) {
		const cbox_context context = read_names(array);

		cbox_unit_annotate(&context);
		cbox_stamp_name(read_string(array, CBOX_KEY("service")),
				read_string(array, CBOX_KEY("service_version")),
				read_string(array, CBOX_KEY("environment")));
	}
}

PHP_FUNCTION(cbox_telemetry_breadcrumb)
{
	zend_string *label;

	ZEND_PARSE_PARAMETERS_START(1, 1)
	Z_PARAM_STR(label)
	ZEND_PARSE_PARAMETERS_END();

	if (CBOX_G(settings).enabled) {
		cbox_journal_crumb(CBOX_CRUMB_USER, (cbox_str){ZSTR_VAL(label), ZSTR_LEN(label)},
				   cbox_clock_ns(CLOCK_MONOTONIC));
	}
}
