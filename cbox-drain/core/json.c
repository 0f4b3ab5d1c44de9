#include "core/json.h"

#include <stdlib.h>

#define DUMP_FLAGS (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* An event is hundreds of small values that all go together, so they come from a pool that then starts over. */
static struct {
	_Alignas(max_align_t) char bytes[256 << 10];
	size_t used;
	size_t live;
} pool;

static void *allocate(size_t size)
{
	if (size >= sizeof(pool.bytes) - pool.used) {
		return cbox_need(malloc(size));
	}

	void *memory = pool.bytes + pool.used;
	pool.used += (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
	pool.live++;
	return memory;
}

static void release(void *memory)
{
	if ((uintptr_t)memory - (uintptr_t)pool.bytes >= sizeof(pool.bytes)) {
		free(memory);
	} else if (--pool.live == 0) {
		pool.used = 0;
	}
}

void cbox_json_init(void)
{
	json_set_alloc_funcs(allocate, release);
}

static json_t *from_text(cbox_text *text)
{
	json_t *value = json_stringn_nocheck(cbox_text_str(text).bytes, text->size);

	cbox_text_free(text);
	return value;
}

json_t *cbox_json_text_cut(cbox_str bytes, size_t limit)
{
	cbox_text text = {0};

	if (bytes.size <= limit && cbox_str_is_ascii(bytes)) {
		return json_stringn_nocheck(bytes.bytes, bytes.size);
	}
	cbox_text_add_cut(&text, cbox_text_add_utf8, bytes, limit);
	return from_text(&text);
}

json_t *cbox_json_text(cbox_str bytes)
{
	return cbox_json_text_cut(bytes, SIZE_MAX);
}

json_t *cbox_json_count(uint64_t count)
{
	return json_integer((json_int_t)CBOX_MIN(count, INT64_MAX));
}

json_t *cbox_json_ms(uint64_t ns)
{
	const uint64_t us = ns / CBOX_US + (ns % CBOX_US >= CBOX_US / 2);

	return json_real((double)us / 1000);
}

json_t *cbox_json_address(uint64_t address)
{
	cbox_text text = {0};

	cbox_text_puts(&text, "0x");
	cbox_text_add_number(&text, address, 16);
	return from_text(&text);
}

json_t *cbox_json_hex(const uint8_t *bytes, size_t size)
{
	char hex[2 * 64 + 1];

	cbox_hex_encode(hex, bytes, CBOX_MIN(size, sizeof(hex) / 2));
	return json_string_nocheck(hex);
}

void cbox_json_set(json_t *object, const char *key, json_t *value)
{
	json_object_set_new_nocheck(object, key, value);
}

static int add_piece(const char *bytes, size_t size, void *out)
{
	cbox_text_add(out, (cbox_str){bytes, size});
	return 0;
}

void cbox_json_dump(cbox_text *out, const json_t *value, size_t flags)
{
	/* It refuses only cycles and bad UTF-8. Half a value must never pass for a delivered record. */
	if (json_dump_callback(value, add_piece, out, DUMP_FLAGS | flags) < 0) {
		abort();
	}
}

size_t cbox_json_size(const json_t *value)
{
	return json_dumpb(value, NULL, 0, DUMP_FLAGS);
}
