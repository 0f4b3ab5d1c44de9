#include "core/text.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

void *cbox_need(void *memory)
{
	if (memory == NULL) {
		(void)fputs("cbox-drain: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *cbox_allocate(size_t count, size_t size)
{
	return cbox_need(calloc(CBOX_MAX(count, 1), size));
}

void cbox_text_free(cbox_text *text)
{
	free(text->bytes);
	*text = (cbox_text){0};
}

void cbox_text_grow(cbox_text *text, size_t size)
{
	text->capacity = 2 * (text->size + size) + 256;
	text->bytes = cbox_need(realloc(text->bytes, text->capacity));
}

void cbox_text_vprintf(cbox_text *text, const char *format, va_list arguments)
{
	char *formatted = NULL;
	const int size = vasprintf(&formatted, format, arguments);

	cbox_text_add(text, (cbox_str){cbox_need(size < 0 ? NULL : formatted), (size_t)size});
	free(formatted);
}

void cbox_text_printf(cbox_text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cbox_text_vprintf(text, format, arguments);
	va_end(arguments);
}

void cbox_text_add_number(cbox_text *text, uint64_t number, unsigned base)
{
	char digits[20];
	size_t at = sizeof(digits);

	do {
		digits[--at] = "0123456789abcdef"[base == 16 ? number % 16 : number % 10];
		number = base == 16 ? number / 16 : number / 10;
	} while (number > 0);
	cbox_text_add(text, (cbox_str){digits + at, sizeof(digits) - at});
}

/* Returns the size of the character at `at`, or 0 if it is not well-formed UTF-8. */
static size_t decode(cbox_str text, size_t at, uint32_t *code)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text.bytes + at;

	*code = bytes[0];
	if (*code < 0x80) {
		return 1;
	}

	const size_t size = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
	if (*code < 0xc2 || *code > 0xf4 || size > text.size - at) {
		return 0;
	}
	*code &= 0x7fU >> size;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80) {
			return 0;
		}
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	return *code >= smallest[size] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? size : 0;
}

bool cbox_str_is_ascii(cbox_str text)
{
	uint64_t seen = 0;
	size_t at = 0;

	for (uint64_t word; at + sizeof(word) <= text.size; at += sizeof(word)) {
		memcpy(&word, text.bytes + at, sizeof(word));
		seen |= word;
	}
	for (; at < text.size; at++) {
		seen |= (unsigned char)text.bytes[at];
	}
	return (seen & UINT64_C(0x8080808080808080)) == 0;
}

void cbox_text_add_utf8(cbox_text *text, cbox_str bytes)
{
	if (cbox_str_is_ascii(bytes)) {
		cbox_text_add(text, bytes);
		return;
	}
	for (size_t at = 0; at < bytes.size;) {
		uint32_t code;
		const size_t size = decode(bytes, at, &code);

		cbox_text_add(text, size > 0 ? (cbox_str){bytes.bytes + at, size} : CBOX_LITERAL("\uFFFD"));
		at += CBOX_MAX(size, 1);
	}
}

/* C0, DEL and C1; the marks, overrides and isolates that reorder a line; the line and paragraph separators; the two
 * that XML forbids. */
static bool steers_a_terminal(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0xfffe ||
	       code == 0xffff;
}

void cbox_text_add_printable(cbox_text *text, cbox_str bytes)
{
	size_t plain = 0;

	while (plain < bytes.size && bytes.bytes[plain] >= ' ' && bytes.bytes[plain] <= '~') {
		plain++;
	}
	cbox_text_add(text, (cbox_str){bytes.bytes, plain});

	for (size_t at = plain; at < bytes.size;) {
		uint32_t code;
		const size_t size = decode(bytes, at, &code);

		if (size > 0 && !steers_a_terminal(code)) {
			cbox_text_add(text, (cbox_str){bytes.bytes + at, size});
		} else if (size > 1) {
			cbox_text_printf(text, "\\u{%x}", code);
		} else {
			cbox_text_printf(text, "\\x%02x", (unsigned char)bytes.bytes[at]);
		}
		at += CBOX_MAX(size, 1);
	}
}

void cbox_text_add_replacing(cbox_text *text, cbox_str bytes, char byte, const char *with)
{
	for (const char *found; (found = memchr(bytes.bytes, byte, bytes.size)) != NULL;) {
		const size_t size = (size_t)(found - bytes.bytes);

		cbox_text_add(text, (cbox_str){bytes.bytes, size});
		cbox_text_puts(text, with);
		bytes = (cbox_str){found + 1, bytes.size - size - 1};
	}
	cbox_text_add(text, bytes);
}

void cbox_text_add_lowercase(cbox_text *text, cbox_str bytes)
{
	static locale_t unicode;

	/* Where the system lacks this locale, the result is null, which leaves the C locale and its ASCII. */
	unicode = unicode != (locale_t)0 ? unicode : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	const locale_t before = uselocale(unicode);

	for (size_t at = 0; at < bytes.size;) {
		uint32_t code;
		const size_t size = decode(bytes, at, &code);
		char lower[MB_LEN_MAX] = {(char)tolower((unsigned char)bytes.bytes[at])};
		const size_t lower_size = size > 1 ? wcrtomb(lower, (wchar_t)towlower(code), NULL) : 1;

		cbox_text_add(text, lower_size != (size_t)-1 ? (cbox_str){lower, lower_size}
							     : (cbox_str){bytes.bytes + at, size});
		at += CBOX_MAX(size, 1);
	}
	uselocale(before);
}

void cbox_text_add_cut(cbox_text *text, cbox_text_adder add, cbox_str bytes, size_t limit)
{
	add(text, cbox_str_cut(bytes, limit));
	if (bytes.size > limit) {
		cbox_text_puts(text, "…");
	}
}

const char *cbox_str_find(cbox_str text, const char *needle)
{
	return memmem(text.bytes, text.size, needle, strlen(needle));
}

cbox_str cbox_str_basename(cbox_str path)
{
	const char *slash = memrchr(path.bytes, '/', path.size);

	return slash != NULL ? (cbox_str){slash + 1, (size_t)(path.bytes + path.size - slash - 1)} : path;
}

bool cbox_str_is_word(cbox_str text, const char *word)
{
	return text.size == strlen(word) && strncasecmp(text.bytes, word, text.size) == 0;
}
