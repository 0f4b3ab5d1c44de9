/* Masking. An input is any text: it is searched as it is, and then used as the name and the value of a secret. */
#include <stdlib.h>

#include "ext/capture/mask.h"
#include "fuzz.h"

#define SECRET "hunter2hunter2"

/* Replaces what the masker finds, as a capture does. */
static cbox_text mask(cbox_str text, bool is_form)
{
	char *copy = memcpy(cbox_allocate(text.size, 1), text.bytes, text.size); /* Ends where the text does. */
	cbox_masker masker = {.text = {copy, text.size}, .is_form = is_form};
	cbox_text out = {0};
	size_t at = 0;

	for (cbox_span span; cbox_masker_next(&masker, &span); at = span.end) {
		require(at <= span.start && span.start < span.end && span.end <= text.size);
		cbox_text_add(&out, (cbox_str){copy + at, span.start - at});
		cbox_text_puts(&out, span.is_number ? "\"" CBOX_MASKED "\"" : CBOX_MASKED);
	}
	cbox_text_add(&out, (cbox_str){copy + at, text.size - at});
	free(copy);
	return out;
}

/* Whole, and cut off anywhere. */
static void require_hidden(const cbox_text *text, bool is_form, size_t cut)
{
	for (int is_cut = 0; is_cut < 2; is_cut++) {
		cbox_text out = mask((cbox_str){text->bytes, is_cut ? cut % text->size : text->size}, is_form);

		require(cbox_str_find(cbox_text_str(&out), "hunter2") == NULL);
		cbox_text_free(&out);
	}
}

static void add_encoded(cbox_text *out, cbox_str bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		const unsigned char byte = (unsigned char)bytes.bytes[i];

		cbox_text_printf(out, (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z' ? "%c" : "%%%02X", byte);
	}
}

/* No field before it, and nothing in its own value, keeps a password from being masked. */
static void require_in_form(cbox_str name, cbox_str value, size_t cut)
{
	cbox_text text = {0};

	add_encoded(&text, name);
	cbox_text_puts(&text, "=");
	add_encoded(&text, value);
	cbox_text_puts(&text, "&password=");
	add_encoded(&text, value);
	cbox_text_puts(&text, SECRET);
	require_hidden(&text, true, cut);
	require_hidden(&text, false, cut);
	cbox_text_free(&text);
}

/* The same in JSON, where the secret may be nested. */
static void require_in_json(cbox_str name, cbox_str value, size_t cut)
{
	json_t *secret = json_pack("[o{so}s]", cbox_json_text(value), "inner", cbox_json_text(name), SECRET);
	json_t *document = json_object();
	json_t *key = cbox_json_text(name);
	cbox_text text = {0};

	json_object_setn_new(document, json_string_value(key), json_string_length(key), cbox_json_text(value));
	json_object_set_new(document, "password", cut % 2 == 0 ? json_incref(secret) : json_string(SECRET));
	cbox_json_dump(&text, document, 0);
	require_hidden(&text, false, cut);
	cbox_text_free(&text);
	json_decref(document);
	json_decref(secret);
	json_decref(key);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	fuzz_start();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cbox_str input = {(const char *)data, size};
	const uint8_t cut = take_byte(&input);
	cbox_text out = mask(input, cut % 2 == 0);

	cbox_text_free(&out);
	if (cbox_str_find(input, "hunter2") == NULL) {
		const cbox_str name = take_until(&input, '\n');

		require_in_form(name, input, cut);
		require_in_json(name, input, cut);
	}
	return 0;
}
