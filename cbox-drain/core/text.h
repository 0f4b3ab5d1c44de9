/* Text that grows, and the two safe ways to put anyone's bytes into it. */
#ifndef CBOX_DRAIN_TEXT_H
#define CBOX_DRAIN_TEXT_H

#include <stdarg.h>

#include "spool/store.h"

#define CBOX_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Start with zeros. Not terminated. Setting `size` back takes away what was added since. */
typedef struct {
	char *bytes;
	size_t size;
	size_t capacity;
} cbox_text;

/* Returns `memory`, or exits with status 1 if it is NULL: records that were not delivered stay pending. */
void *cbox_need(void *memory) __attribute__((returns_nonnull));

/* Zeroed, and never NULL. */
void *cbox_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

void cbox_text_free(cbox_text *text);

static inline cbox_str cbox_text_str(const cbox_text *text)
{
	return (cbox_str){text->bytes != NULL ? text->bytes : "", text->size};
}

/* Makes room for more than `size` further bytes. */
void cbox_text_grow(cbox_text *text, size_t size);

/* Inline, since JSON arrives a few bytes at a time. */
static inline void cbox_text_add(cbox_text *text, cbox_str bytes)
{
	if (text->bytes == NULL || bytes.size >= text->capacity - text->size) {
		cbox_text_grow(text, bytes.size);
	}
	if (bytes.size == 1) {
		text->bytes[text->size] = bytes.bytes[0];
	} else {
		memcpy(text->bytes + text->size, bytes.bytes, bytes.size);
	}
	text->size += bytes.size;
}

static inline void cbox_text_puts(cbox_text *text, const char *string)
{
	cbox_text_add(text, cbox_str_of(string));
}

void cbox_text_printf(cbox_text *text, const char *format, ...) CBOX_PRINTF(2);
void cbox_text_vprintf(cbox_text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

/* In base 10 or 16. Several times as fast as printf, for what a drain does for every frame. */
void cbox_text_add_number(cbox_text *text, uint64_t number, unsigned base);

/* For programs: each byte that is not UTF-8 becomes U+FFFD. Control characters stay. */
void cbox_text_add_utf8(cbox_text *text, cbox_str bytes);

/* For people: what is not UTF-8, or could steer a terminal, is spelled out as \x1b or \u{202e}. */
void cbox_text_add_printable(cbox_text *text, cbox_str bytes);

/* One of the two above. */
typedef void (*cbox_text_adder)(cbox_text *text, cbox_str bytes);

/* Puts `with` in the place of every `byte`. */
void cbox_text_add_replacing(cbox_text *text, cbox_str bytes, char byte, const char *with);

/* For comparing texts in any letter case, and in any script. */
void cbox_text_add_lowercase(cbox_text *text, cbox_str bytes);

/* Adds at most `limit` of the bytes, cut between characters, and an ellipsis if there were more. */
void cbox_text_add_cut(cbox_text *text, cbox_text_adder add, cbox_str bytes, size_t limit);

bool cbox_str_is_ascii(cbox_str text);

/* The first place of `needle`, or NULL. */
const char *cbox_str_find(cbox_str text, const char *needle);

/* Equal, in any letter case. */
bool cbox_str_is_word(cbox_str text, const char *word);

/* What follows the last slash. */
cbox_str cbox_str_basename(cbox_str path);

#endif
