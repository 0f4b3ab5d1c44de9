/* Small things that every part uses: clocks, byte strings, ids. */
#ifndef CBOX_BASE_H
#define CBOX_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define CBOX_VERSION "0.1.0"

#define CBOX_MUST_CHECK __attribute__((warn_unused_result))
#define CBOX_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CBOX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CBOX_MAX(a, b) ((a) > (b) ? (a) : (b))

#define CBOX_US INT64_C(1000)
#define CBOX_MS INT64_C(1000000)
#define CBOX_SECOND INT64_C(1000000000)

/* Async-signal-safe. Returns 0 if the clock cannot be read. */
static inline int64_t cbox_clock_ns(clockid_t clock)
{
	struct timespec now = {0, 0};

	clock_gettime(clock, &now);
	return now.tv_sec * CBOX_SECOND + now.tv_nsec;
}

static inline struct timespec cbox_timespec(int64_t ns)
{
	return (struct timespec){.tv_sec = ns / CBOX_SECOND, .tv_nsec = ns % CBOX_SECOND};
}

/* Borrowed bytes: any encoding, NULs included, not terminated. */
typedef struct {
	const char *bytes;
	size_t size;
} cbox_str;

#define CBOX_LITERAL(text) ((cbox_str){"" text, sizeof(text) - 1})

/* NULL gives the empty string. */
static inline cbox_str cbox_str_of(const char *text)
{
	return text != NULL ? (cbox_str){text, strlen(text)} : CBOX_LITERAL("");
}

static inline bool cbox_str_equals(cbox_str a, cbox_str b)
{
	return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static inline bool cbox_str_starts_with(cbox_str text, cbox_str start)
{
	return text.size >= start.size && memcmp(text.bytes, start.bytes, start.size) == 0;
}

/* At most `limit` bytes, ending between UTF-8 characters. Async-signal-safe. */
cbox_str cbox_str_cut(cbox_str text, size_t limit);

/* Without the ASCII white space at its ends. */
cbox_str cbox_str_trim(cbox_str text);

/* A string stored in place, in a field of `total` bytes. */
#define CBOX_TEXT(total) \
	struct { \
		uint16_t size; \
		char bytes[(total) - sizeof(uint16_t)]; \
	}

/* Reads a CBOX_TEXT field. Safe whatever its size says. */
#define CBOX_TEXT_GET(field) ((cbox_str){(field).bytes, CBOX_MIN((field).size, sizeof((field).bytes))})

/* Stores a cbox_str in a CBOX_TEXT field, cut to fit, and wipes what is left of the old value. */
#define CBOX_TEXT_SET(field, text) cbox_text_store(&(field).size, (field).bytes, sizeof((field).bytes), (text))
void cbox_text_store(uint16_t *size, char *bytes, size_t capacity, cbox_str text);

/* Writes 2 * size lowercase digits and a NUL. */
void cbox_hex_encode(char *out, const uint8_t *bytes, size_t size);

/* True if `text` is exactly 2 * size hex digits, in any case. Otherwise `out` is undefined. */
bool cbox_hex_decode(uint8_t *out, size_t size, cbox_str text);

/* An id of all zeros stands for no id. */
bool cbox_id_is_set(const uint8_t *id, size_t size);

#define CBOX_ID_SIZE 16

/* Makes a record id. Never blocks and never fails. */
void cbox_id_generate(uint8_t id[CBOX_ID_SIZE]);

#endif
