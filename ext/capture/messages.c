#include "messages.h"

#include <zend_smart_str.h>

#include "ext/bindings/arrays.h"
#include "ext/capture/scrub.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

/* Past what is kept, a request's body is still searched for secrets that turn up elsewhere. */
#define MAX_STUDIED (8 << 20)
#define VARIABLE_BUDGET (512 << 10)

/* Of a Set-Cookie header only the first pair is secret: its domain is not. */
static void learn_cookies(cbox_str header, bool only_first)
{
	for (size_t at = 0; at < header.size && (at == 0 || !only_first);) {
		const char *pair = header.bytes + at;
		const char *semicolon = memchr(pair, ';', header.size - at);
		const size_t size = semicolon != NULL ? (size_t)(semicolon - pair) : header.size - at;
		const char *equals = memchr(pair, '=', size);

		if (equals != NULL) {
			cbox_scrub_learn_text((cbox_str){equals + 1, size - (size_t)(equals + 1 - pair)});
		}
		at += size + 1;
	}
}

static void push_header(zval *headers, cbox_str name, cbox_str value)
{
	zval pair = cbox_push_array(headers, 2);
	zval text;
	zval copy;

	if (CBOX_G(settings).mask && (cbox_str_is(name, "Cookie") || cbox_str_is(name, "Set-Cookie"))) {
		learn_cookies(value, cbox_str_is(name, "Set-Cookie"));
		ZVAL_INTERNED_STR(&copy, CBOX_KEY(CBOX_MASKED));
	} else {
		ZVAL_STRINGL(&text, value.bytes, value.size);
		cbox_snapshot_value(&copy, name, &text, CBOX_MAX_STRING);
		zval_ptr_dtor(&text);
	}
	add_next_index_stringl(&pair, name.bytes, name.size);
	add_next_index_zval(&pair, &copy);
}

/* CONTENT_TYPE becomes Content-Type. Some servers give that one twice. */
static void push_request_header(zval *headers, cbox_str variable, cbox_str value)
{
	const size_t skipped = cbox_str_starts_with(variable, CBOX_LITERAL("HTTP_")) ? strlen("HTTP_") : 0;
	char *name = estrndup(variable.bytes + skipped, variable.size - skipped);
	const bool is_content = strcmp(name, "CONTENT_TYPE") == 0 || strcmp(name, "CONTENT_LENGTH") == 0;

	if (skipped > 0 ? !is_content || cbox_exchange_variable(name).size == 0 : is_content && value.size > 0) {
		for (char *at = name; *at != '\0'; at++) {
			*at = (char)(*at == '_' ? '-' : (at == name || at[-1] == '-' ? *at : zend_tolower_ascii(*at)));
		}
		push_header(headers, cbox_str_of(name), value);
	}
	efree(name);
}

static bool is_binary(cbox_str text)
{
	for (size_t i = 0; i < MIN(text.size, 4096); i++) {
		if ((unsigned char)text.bytes[i] < '\t') {
			return true;
		}
	}
	return memchr(text.bytes, '\0', text.size) != NULL;
}

/* What cannot be read cannot be searched for secrets, so it is left out. Returns the text, or NULL. */
static const zend_string *put_body(zval *message, cbox_str type, cbox_str encoding, cbox_str start, size_t size)
{
	zval body = PUT_ARRAY(message, "body", 4);
	zval text;

	PUT_STR(&body, "type", type);
	PUT_INT(&body, "size", size);
	if (size > 0 && cbox_str_is(cbox_str_cut(type, strlen("multipart/")), "multipart/")) {
		PUT_TEXT(&body, "omitted", "multipart");
	} else if (size > 0 && encoding.size > 0 && !cbox_str_is(encoding, "identity")) {
		PUT_TEXT(&body, "omitted", "compressed");
	} else if (is_binary(cbox_str_cut(start, CBOX_MAX_BODY))) {
		PUT_TEXT(&body, "omitted", "binary");
	} else {
		cbox_snapshot_text(&text, start, size, CBOX_MAX_BODY);
		cbox_put(&body, CBOX_KEY("text"), &text);
		PUT_BOOL(&body, "cut", size > MIN(start.size, CBOX_MAX_BODY));
		return Z_STR(text);
	}
	return NULL;
}

/* PHP keeps what the program has read, and would now read the rest to throw it away. */
static zend_string *read_request_body(void)
{
	php_stream *kept = SG(request_info).request_body;
	smart_str body = {0};
	char block[SAPI_POST_BLOCK_SIZE];
	ssize_t size;

	if (kept != NULL && php_stream_rewind(kept) == 0) {
		while (smart_str_get_len(&body) < MAX_STUDIED &&
		       (size = php_stream_read(kept, block, sizeof(block))) > 0) {
			smart_str_appendl(&body, block, (size_t)size);
		}
	}
	while (smart_str_get_len(&body) < MAX_STUDIED && !SG(post_read) && SG(request_info).content_length > 0 &&
	       (size = (ssize_t)sapi_read_post_block(block, sizeof(block))) > 0) {
		smart_str_appendl(&body, block, (size_t)size);
	}
	return smart_str_extract(&body);
}

static void put_request_body(zval *request)
{
	static const char form[] = "application/x-www-form-urlencoded";
	const cbox_str type = cbox_str_of(SG(request_info).content_type);
	zend_string *body = read_request_body();
	/* `curl -d` calls JSON a form. */
	const bool is_form = cbox_str_is(cbox_str_cut(type, strlen(form)), form) && ZSTR_VAL(body)[0] != '{';
	const zend_string *text =
		put_body(request, type, cbox_exchange_variable("HTTP_CONTENT_ENCODING"), cbox_str_from(body),
			 MAX(ZSTR_LEN(body), (size_t)MAX(SG(request_info).content_length, 0)));

	CBOX_G(capture).exchange.form = is_form ? text : NULL;
	if (text == NULL || ZSTR_LEN(body) > CBOX_MAX_BODY) {
		cbox_scrub_study(cbox_str_from(body), is_form);
	}
	zend_string_release(body);
}

static void put_url(zval *details)
{
	const cbox_str host = cbox_exchange_variable("HTTP_HOST");
	const cbox_str path = cbox_exchange_variable("REQUEST_URI");
	zend_string *url = zend_strpprintf(0, "%s://%s%s", cbox_exchange_is_https() ? "https" : "http",
					   host.size > 0 ? host.bytes : cbox_exchange_variable("SERVER_NAME").bytes,
					   path.size > 0 ? path.bytes : cbox_exchange_variable("SCRIPT_NAME").bytes);
	zval text;

	cbox_snapshot_text(&text, cbox_str_from(url), ZSTR_LEN(url), CBOX_MAX_STRING);
	cbox_put(details, CBOX_KEY("url"), &text);
	zend_string_release(url);
}

static void put_variable(zval *variables, zend_string *name, zval *value, bool is_secret)
{
	zval copy;

	if (value != NULL && !Z_ISUNDEF_P(value)) {
		cbox_snapshot_value(&copy, is_secret ? cbox_str_from(name) : CBOX_LITERAL(""), value, VARIABLE_BUDGET);
		cbox_put(variables, name, &copy);
	}
}

/* The input as it came. The others as the program left them, with what it loaded from a .env file. */
static void put_variables(zval *details)
{
	zend_string *const final_ones[] = {CBOX_KEY("_SERVER"), CBOX_KEY("_ENV"), CBOX_KEY("_SESSION")};
	zval variables = PUT_ARRAY(details, "variables", 8);

	put_variable(&variables, CBOX_KEY("_GET"), &PG(http_globals)[TRACK_VARS_GET], false);
	put_variable(&variables, CBOX_KEY("_POST"), &PG(http_globals)[TRACK_VARS_POST], false);
	put_variable(&variables, CBOX_KEY("_COOKIE"), &PG(http_globals)[TRACK_VARS_COOKIE], true);
	put_variable(&variables, CBOX_KEY("_FILES"), &PG(http_globals)[TRACK_VARS_FILES], false);
	for (size_t i = 0; i < CBOX_COUNT(final_ones); i++) {
		zend_is_auto_global(final_ones[i]);
		put_variable(&variables, final_ones[i], zend_hash_find_ind(&EG(symbol_table), final_ones[i]), false);
	}
}

void cbox_messages_put_request(zval *details)
{
	zval request = PUT_ARRAY(details, "request", 2);
	zval headers = PUT_ARRAY(&request, "headers", 16);
	const zend_string *name;
	zval *value;

	ZEND_HASH_FOREACH_STR_KEY_VAL(cbox_exchange_variables(), name, value)
	{
		if (name != NULL && Z_TYPE_P(value) == IS_STRING) {
			push_request_header(&headers, cbox_str_from(name), cbox_str_from(Z_STR_P(value)));
		}
	}
	ZEND_HASH_FOREACH_END();
	put_request_body(&request);
	put_url(details);
	put_variables(details);
}

void cbox_messages_put_response(zval *details)
{
	const cbox_exchange *exchange = &CBOX_G(capture).exchange;
	zval response = PUT_ARRAY(details, "response", 2);
	zval headers = PUT_ARRAY(&response, "headers", 8);
	cbox_str value;

	for (const zend_llist_element *item = SG(sapi_headers).headers.head; item != NULL; item = item->next) {
		const cbox_str name = cbox_header_split((const sapi_header_struct *)item->data, &value);

		push_header(&headers, name, value);
	}
	put_body(&response, cbox_exchange_response_header("Content-Type"),
		 cbox_exchange_response_header("Content-Encoding"),
		 exchange->body_kept > 0 ? (cbox_str){exchange->body.bytes, exchange->body_kept} : CBOX_LITERAL(""),
		 exchange->body_size);
}
