#include "base.h"

#include <stdatomic.h>
#include <sys/random.h>
#include <unistd.h>

cbox_str cbox_str_cut(cbox_str text, size_t limit)
{
	if (text.size <= limit) {
		return text;
	}

	/* A character has at most three continuation bytes; more than that is not UTF-8. */
	for (size_t back = 0; back <= 3 && back <= limit; back++) {
		if (((unsigned char)text.bytes[limit - back] & 0xc0) != 0x80) {
			return (cbox_str){text.bytes, limit - back};
		}
	}
	return (cbox_str){text.bytes, limit};
}

static bool is_space(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

cbox_str cbox_str_trim(cbox_str text)
{
	while (text.size > 0 && is_space(text.bytes[0])) {
		text = (cbox_str){text.bytes + 1, text.size - 1};
	}
	while (text.size > 0 && is_space(text.bytes[text.size - 1])) {
		text.size--;
	}
	return text;
}

void cbox_text_store(uint16_t *size, char *bytes, size_t capacity, cbox_str text)
{
	const size_t old_size = CBOX_MIN(*size, capacity);

	text = cbox_str_cut(text, capacity);
	memmove(bytes, text.bytes, text.size);
	if (old_size > text.size) {
		memset(bytes + text.size, 0, old_size - text.size);
	}
	*size = (uint16_t)text.size;
}

void cbox_hex_encode(char *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		*out++ = digits[bytes[i] >> 4];
		*out++ = digits[bytes[i] & 15];
	}
	*out = '\0';
}

static int hex_value(char digit)
{
	if (digit >= '0' && digit <= '9') {
		return digit - '0';
	}
	const int lower = digit | 0x20;
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool cbox_hex_decode(uint8_t *out, size_t size, cbox_str text)
{
	if (text.size != 2 * size) {
		return false;
	}
	for (size_t i = 0; i < size; i++) {
		const int high = hex_value(text.bytes[2 * i]);
		const int low = hex_value(text.bytes[2 * i + 1]);

		if (high < 0 || low < 0) {
			return false;
		}
		out[i] = (uint8_t)(high << 4 | low);
	}
	return true;
}

bool cbox_id_is_set(const uint8_t *id, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (id[i] != 0) {
			return true;
		}
	}
	return false;
}

void cbox_id_generate(uint8_t id[CBOX_ID_SIZE])
{
	static _Atomic uint32_t serial;

	if (getrandom(id, CBOX_ID_SIZE, GRND_NONBLOCK) == CBOX_ID_SIZE) {
		return;
	}

	/* Early in boot the kernel has no randomness yet. An id has to be unique, not secret. */
	const uint64_t parts[] = {(uint64_t)cbox_clock_ns(CLOCK_REALTIME), (uint64_t)getpid() << 32 | ++serial};
	memcpy(id, parts, CBOX_ID_SIZE);
}
