#include "analysis/fingerprint.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/stack.h"

#define INNERMOST_FRAMES 3
#define HASH_LIKE_DIGITS 16

/* 64-bit FNV-1a. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

static uint64_t mix(uint64_t hash, cbox_str bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		hash = (hash ^ (unsigned char)bytes.bytes[i]) * HASH_PRIME;
	}
	return hash;
}

static uint64_t mix_number(uint64_t hash, uint64_t number)
{
	return mix(hash, (cbox_str){(const char *)&number, sizeof(number)});
}

/* The text up to `needle`, or all of it. */
static cbox_str before(cbox_str text, const char *needle)
{
	const char *found = cbox_str_find(text, needle);

	return found != NULL ? (cbox_str){text.bytes, (size_t)(found - text.bytes)} : text;
}

/* Compiled templates are named after a hash of their path, which holds the release folder. */
static bool is_hash_like(cbox_str name)
{
	size_t run = 0;

	for (size_t i = 0; i < name.size && run < HASH_LIKE_DIGITS; i++) {
		run = isxdigit((unsigned char)name.bytes[i]) ? run + 1 : 0;
	}
	return run == HASH_LIKE_DIGITS;
}

static uint64_t hash_frame(const cbox_tree *stack, uint32_t frame)
{
	const cbox_str name = cbox_frame_name(stack, frame);
	/* From PHP 8.4, a path and a line follow this. */
	const cbox_str scope = before(name, "{closure");
	const bool is_closure = scope.size < name.size;
	const cbox_name_parts parts = cbox_name_split(scope);
	uint64_t hash = mix(mix(HASH_START, parts.head), parts.tail);

	if (is_closure) {
		hash = mix(hash, CBOX_LITERAL("{closure}"));
	}
	if (is_closure || cbox_str_equals(name, CBOX_LITERAL("{main}"))) {
		/* The file of evaluated code is "file.php(12) : eval()'d code". */
		const cbox_str file = before(cbox_str_basename(cbox_frame_file(stack, frame)), "(");

		hash = is_hash_like(file) ? hash : mix(hash, file);
	}
	return hash;
}

static int compare_hashes(const void *a, const void *b)
{
	const uint64_t *left = a;
	const uint64_t *right = b;

	return (*left > *right) - (*left < *right);
}

/* An overflow lands anywhere in a cycle, so the cycle counts as a set. False if no name repeats. */
static bool mix_repeated_frames(uint64_t *hash, const cbox_tree *stack)
{
	uint64_t *names = cbox_allocate(stack->frame_count, sizeof(*names));
	bool found = false;

	for (uint32_t i = 0; i < stack->frame_count; i++) {
		names[i] = hash_frame(stack, i);
	}
	qsort(names, stack->frame_count, sizeof(*names), compare_hashes);
	for (uint32_t i = 1; i < stack->frame_count; i++) {
		if (names[i] == names[i - 1] && (i == 1 || names[i] != names[i - 2])) {
			*hash = mix_number(*hash, names[i]);
			found = true;
		}
	}
	free(names);
	return found;
}

/* These pick their memcpy by the CPU, and every abort() ends in them. */
static bool is_system_library(cbox_str name)
{
	static const char *const prefixes[] = {"libc.",	      "libc-", "ld-",	      "ld64.",
					       "libpthread.", "ld.so", "libpthread-", "linux-vdso"};

	for (size_t i = 0; i < CBOX_COUNT(prefixes); i++) {
		if (cbox_str_starts_with(name, cbox_str_of(prefixes[i]))) {
			return true;
		}
	}
	return false;
}

static uint64_t mix_native_frame(uint64_t hash, const cbox_record *record)
{
	for (uint32_t i = 0; i < record->native_frame_count; i++) {
		const cbox_native_frame *frame = &record->native_frames[i];

		/* An address in no module differs from process to process. */
		if (frame->module == CBOX_NO_MODULE) {
			continue;
		}

		const cbox_module *module = &record->modules[frame->module];
		const cbox_str name = cbox_str_basename(CBOX_TEXT_GET(module->path));
		if (!is_system_library(name)) {
			return mix_number(mix(hash, name), frame->address - module->bias);
		}
	}
	return hash;
}

cbox_fingerprint cbox_fingerprint_of(const cbox_record *record)
{
	const cbox_fault *fault = record->fault;
	const bool is_overflow = fault != NULL && fault->flags & CBOX_FAULT_STACK_OVERFLOW;
	uint64_t hash = mix_number(mix_number(HASH_START, fault != NULL ? (uint64_t)fault->signal : 0), is_overflow);
	cbox_fingerprint fingerprint;

	if (!is_overflow || !mix_repeated_frames(&hash, &record->tree)) {
		for (uint32_t i = 0; i < CBOX_MIN(record->tree.frame_count, INNERMOST_FRAMES); i++) {
			hash = mix_number(hash, hash_frame(&record->tree, i));
		}
	}
	if (!is_overflow) {
		hash = mix_native_frame(hash, record);
	}
	(void)snprintf(fingerprint.hex, sizeof(fingerprint.hex), "%016" PRIx64, hash);
	return fingerprint;
}
