#include "scrub.h"

#include <ext/json/php_json.h>
#include <ext/standard/html.h>
#include <ext/standard/url.h>
#include <zend_smart_str.h>

#include "ext/bindings/arrays.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

/* A longer value is cut wherever a capture shows it. */
#define MAX_LEARNED (256 << 10)

void cbox_scrub_learn_text(cbox_str value)
{
	if (value.size >= CBOX_MIN_SECRET) {
		zend_hash_str_add_empty_element(&CBOX_G(capture).learned, value.bytes, MIN(value.size, MAX_LEARNED));
	}
}

void cbox_scrub_learn(zval *value)
{
	/* Since PHP 8.5, making a string of it warns. */
	if (Z_TYPE_P(value) == IS_DOUBLE && zend_isnan(Z_DVAL_P(value))) {
		return;
	}

	zend_string *text = zval_get_string(value);

	cbox_scrub_learn_text(cbox_str_from(text));
	zend_string_release(text);
}

void cbox_scrub_study(cbox_str text, bool is_form)
{
	cbox_masker masker = {.text = text, .is_form = is_form};
	cbox_span span;

	while (CBOX_G(settings).mask && cbox_masker_next(&masker, &span)) {
		cbox_scrub_learn_text((cbox_str){text.bytes + span.start, span.end - span.start});
	}
}

static void study(zval *value, const zend_string *form)
{
	zval *item;

	if (Z_TYPE_P(value) == IS_STRING) {
		cbox_scrub_study(cbox_str_from(Z_STR_P(value)), Z_STR_P(value) == form);
	} else if (Z_TYPE_P(value) == IS_ARRAY) {
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(value), item)
		{
			study(item, form);
		}
		ZEND_HASH_FOREACH_END();
	}
}

/* Takes `other`, and adds it unless it is just `value` again. `margin` bytes at each end are no part of it. */
static void add_form(cbox_secrets *secrets, cbox_str value, zend_string *other, size_t margin)
{
	const cbox_str text = {ZSTR_VAL(other) + margin, ZSTR_LEN(other) - 2 * margin};

	if (!cbox_str_equals(text, value)) {
		cbox_secrets_add(secrets, text);
	}
	zend_string_release(other);
}

static bool is_plain(cbox_str value)
{
	for (size_t i = 0; i < value.size; i++) {
		const char byte = value.bytes[i];

		if ((byte < '0' || byte > '9') && ((byte | 0x20) < 'a' || (byte | 0x20) > 'z') && byte != '-' &&
		    byte != '_') {
			return false;
		}
	}
	return true;
}

/* The value, and how it reads in a URL, in JSON and in a page. */
static void add_encodings(cbox_secrets *secrets, cbox_str value)
{
	static const int json_styles[] = {0, PHP_JSON_UNESCAPED_SLASHES | PHP_JSON_UNESCAPED_UNICODE,
					  PHP_JSON_HEX_TAG | PHP_JSON_HEX_AMP | PHP_JSON_HEX_APOS | PHP_JSON_HEX_QUOT};

	cbox_secrets_add(secrets, value);
	if (value.size < CBOX_MIN_SECRET || is_plain(value)) {
		return;
	}
	add_form(secrets, value, php_url_encode(value.bytes, value.size), 0);
	add_form(secrets, value, php_raw_url_encode(value.bytes, value.size), 0);
	add_form(secrets, value,
		 php_escape_html_entities((const unsigned char *)value.bytes, value.size, false,
					  ENT_QUOTES | ENT_SUBSTITUTE, "UTF-8"),
		 0);
	for (size_t i = 0; i < CBOX_COUNT(json_styles); i++) {
		add_form(secrets, value,
			 php_json_encode_string(value.bytes, value.size,
						json_styles[i] | PHP_JSON_INVALID_UTF8_SUBSTITUTE),
			 1);
	}
}

static void add_url_decoded(cbox_secrets *secrets, cbox_str value, size_t (*decode)(char *, size_t))
{
	char *bytes = estrndup(value.bytes, value.size);
	const cbox_str decoded = {bytes, decode(bytes, value.size)};

	if (!cbox_str_equals(decoded, value)) {
		add_encodings(secrets, decoded);
	}
	efree(bytes);
}

/* It may have been found in a URL or in JSON, or be "Bearer TOKEN". */
static void add_learned(cbox_secrets *secrets, cbox_str value)
{
	const char *space = memchr(value.bytes, ' ', value.size);

	add_encodings(secrets, value);
	if (is_plain(value)) {
		return;
	}
	add_url_decoded(secrets, value, php_url_decode);
	add_url_decoded(secrets, value, php_raw_url_decode);
	if (space != NULL && space == memrchr(value.bytes, ' ', value.size)) {
		add_encodings(secrets, (cbox_str){space + 1, value.size - (size_t)(space + 1 - value.bytes)});
	}
	if (memchr(value.bytes, '\\', value.size) != NULL) {
		zend_string *json = zend_string_concat3("\"", 1, value.bytes, value.size, "\"", 1);
		zval decoded;

		if (php_json_decode_ex(&decoded, ZSTR_VAL(json), ZSTR_LEN(json), 0, 1) == SUCCESS) {
			add_encodings(secrets, cbox_str_from(Z_STR(decoded)));
			zval_ptr_dtor(&decoded);
		}
		zend_string_release(json);
	}
}

/* NULL if there is nothing to mask. Both searches read the original, so that neither hides a secret from the other. */
static zend_string *scrub_text(const cbox_secrets *secrets, cbox_masker masker)
{
	const cbox_str text = masker.text;
	smart_str out = {0};
	cbox_span named;
	cbox_span known;
	size_t done = 0;
	bool has_named = CBOX_G(settings).mask && cbox_masker_next(&masker, &named);
	bool has_known = cbox_secrets_find(secrets, text, 0, &known);

	while (has_named || has_known) {
		const bool is_named = has_named && (!has_known || named.start <= known.start);
		const cbox_span span = is_named ? named : known;

		if (out.s == NULL || span.start > done) {
			smart_str_appendl(&out, text.bytes + done, span.start - done);
			smart_str_appends(&out, span.is_number ? "\"" CBOX_MASKED "\"" : CBOX_MASKED);
		}
		done = MAX(done, span.end);
		if (is_named) {
			has_named = cbox_masker_next(&masker, &named);
		} else {
			has_known = cbox_secrets_find(secrets, text, span.end, &known);
		}
	}
	if (out.s == NULL) {
		return NULL;
	}
	smart_str_appendl(&out, text.bytes + done, text.size - done);
	return smart_str_extract(&out);
}

/* The same for a string or a number. */
static zend_string *scrub_scalar(const cbox_secrets *secrets, zval *value, const zend_string *form)
{
	if (Z_TYPE_P(value) == IS_STRING
		    ? ZSTR_IS_INTERNED(Z_STR_P(value))
		    : Z_TYPE_P(value) != IS_LONG || (Z_LVAL_P(value) > -1000000 && Z_LVAL_P(value) < 1000000)) {
		return NULL;
	}

	zend_string *text = zval_get_string(value);
	zend_string *clean = scrub_text(secrets, (cbox_masker){.text = cbox_str_from(text), .is_form = text == form});
	zend_string_release(text);
	return clean;
}

/* NULL if the key can stay as it is. */
static zend_string *scrub_key(const cbox_secrets *secrets, zend_ulong index, zend_string *name)
{
	zval key;

	if (name == NULL) {
		ZVAL_LONG(&key, (zend_long)index);
	} else {
		ZVAL_STR(&key, name);
	}

	zend_string *clean = scrub_scalar(secrets, &key, NULL);
	if (clean == NULL && name != NULL && zend_str_has_nul_byte(name)) {
		clean = zend_string_dup(name, false);
	}
	/* JSON readers refuse a NUL in a key. */
	for (size_t i = 0; clean != NULL && i < ZSTR_LEN(clean); i++) {
		ZSTR_VAL(clean)[i] = (char)(ZSTR_VAL(clean)[i] != '\0' ? ZSTR_VAL(clean)[i] : '?');
	}
	return clean;
}

static void rename_items(const cbox_secrets *secrets, zval *array)
{
	zend_string *name;
	zend_ulong index;
	zval *item;
	zval renamed;

	cbox_snapshot_array(&renamed);
	ZEND_HASH_FOREACH_KEY_VAL(Z_ARRVAL_P(array), index, name, item)
	{
		zend_string *key = scrub_key(secrets, index, name);

		if (key == NULL) {
			key = name != NULL ? zend_string_copy(name) : zend_long_to_str((zend_long)index);
		}
		/* Masking can make two keys equal. */
		while (zend_hash_add(Z_ARRVAL(renamed), key, item) == NULL) {
			zend_string *numbered = zend_strpprintf(0, "%s %" PRIu32, ZSTR_VAL(key),
								zend_hash_num_elements(Z_ARRVAL(renamed)));

			zend_string_release(key);
			key = numbered;
		}
		Z_TRY_ADDREF_P(item);
		zend_string_release(key);
	}
	ZEND_HASH_FOREACH_END();
	zval_ptr_dtor(array);
	ZVAL_COPY_VALUE(array, &renamed);
}

static void scrub(const cbox_secrets *secrets, zval *value, const zend_string *form)
{
	zend_string *clean = scrub_scalar(secrets, value, form);
	bool has_unclean_key = false;
	zend_string *name;
	zend_ulong index;
	zval *item;

	if (clean != NULL) {
		zval_ptr_dtor(value);
		ZVAL_NEW_STR(value, clean);
	}
	if (Z_TYPE_P(value) != IS_ARRAY) {
		return;
	}
	ZEND_HASH_FOREACH_KEY_VAL(Z_ARRVAL_P(value), index, name, item)
	{
		scrub(secrets, item, form);
		if (!has_unclean_key && (clean = scrub_key(secrets, index, name)) != NULL) {
			has_unclean_key = true;
			zend_string_release(clean);
		}
	}
	ZEND_HASH_FOREACH_END();
	if (has_unclean_key) {
		rename_items(secrets, value);
	}
}

void cbox_scrub_snapshot(zval *snapshot, const zend_string *form, cbox_secrets *secrets)
{
	const zend_string *value;

	study(snapshot, form);
	ZEND_HASH_FOREACH_STR_KEY(&CBOX_G(capture).learned, value)
	{
		add_learned(secrets, cbox_str_from(value));
	}
	ZEND_HASH_FOREACH_END();
	cbox_secrets_sort(secrets);
	scrub(secrets, snapshot, form);
}
