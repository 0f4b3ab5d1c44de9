#include "analysis/stack.h"

#include "symbols/symbols.h"

#define MAX_CYCLE 32
#define MIN_ROUNDS 3
#define NOTES_BYTES 200 /* Room for the lines that end a stack. */

/* Either stack of a record. */
typedef struct {
	const cbox_record *record;
	const cbox_stack_style *style;
	uint32_t count;
	bool (*same)(const cbox_record *record, uint32_t a, uint32_t b);
	void (*add)(cbox_text *out, const cbox_record *record, uint32_t frame, const cbox_stack_style *style);
} stack;

/* `size` frames that occur `rounds` times in a row. */
typedef struct {
	uint32_t size;
	uint32_t rounds;
} cycle;

/* The cycle that covers the most frames from `start`, or that frame alone. */
static cycle find_cycle(const stack *frames, uint32_t start)
{
	cycle best = {1, 1};

	for (uint32_t size = 1; size <= MAX_CYCLE && start + size * MIN_ROUNDS <= frames->count; size++) {
		uint32_t end = start + size;

		while (end < frames->count && frames->same(frames->record, end - size, end)) {
			end++;
		}
		if (end - start >= size * MIN_ROUNDS && (end - start) / size * size > best.size * best.rounds) {
			best = (cycle){size, (end - start) / size};
		}
	}
	return best;
}

static void add_cycle(cbox_text *out, const stack *frames, uint32_t start, cycle found)
{
	for (uint32_t frame = start; frame < start + found.size; frame++) {
		cbox_text_puts(out, frames->style->indent);
		cbox_text_puts(out, "#");
		cbox_text_add_number(out, frame, 10);
		cbox_text_puts(out, " ");
		frames->add(out, frames->record, frame, frames->style);
		cbox_text_puts(out, "\n");
	}
	if (found.rounds > 1) {
		cbox_text_printf(out, "%s... #%u", frames->style->indent, start);
		if (found.size > 1) {
			cbox_text_printf(out, " to #%u", start + found.size - 1);
		}
		cbox_text_printf(out, " repeated %u more times\n", found.rounds - 1);
	}
}

static void add_frames(cbox_text *out, const stack *frames)
{
	const size_t began = out->size;

	for (uint32_t start = 0; start < frames->count;) {
		const cycle found = find_cycle(frames, start);
		const size_t fitted = out->size;

		add_cycle(out, frames, start, found);
		if (out->size - began > frames->style->limit - NOTES_BYTES) {
			out->size = fitted;
			cbox_text_printf(out, "%s... %u more frames\n", frames->style->indent, frames->count - start);
			return;
		}
		start += found.size * found.rounds;
	}
}

static void add_truncation_note(cbox_text *out, const cbox_stack_style *style)
{
	cbox_text_printf(out, "%s... truncated: the outer frames were not recorded\n", style->indent);
}

cbox_name_parts cbox_name_split(cbox_str name)
{
	static const char mark[] = "@anonymous"; /* With its NUL. */
	const char *found = memmem(name.bytes, name.size, mark, sizeof(mark));

	if (found == NULL) {
		return (cbox_name_parts){name, CBOX_LITERAL("")};
	}

	const cbox_str head = {name.bytes, (size_t)(found - name.bytes) + strlen(mark)};
	const char *end = name.bytes + name.size;
	const char *method = cbox_str_find((cbox_str){found, (size_t)(end - found)}, "::");
	return (cbox_name_parts){head, method != NULL ? (cbox_str){method, (size_t)(end - method)} : CBOX_LITERAL("")};
}

void cbox_stack_add_frame(cbox_text *out, cbox_text_adder add, const cbox_tree *tree, uint32_t frame)
{
	cbox_text_add_cut(out, add, cbox_frame_name(tree, frame), CBOX_NAME_BYTES);
	if (tree->frames[frame].file_size > 0) {
		cbox_text_puts(out, " at ");
		cbox_text_add_cut(out, add, cbox_frame_file(tree, frame), CBOX_FILE_BYTES);
		cbox_text_puts(out, ":");
		cbox_text_add_number(out, tree->frames[frame].line, 10);
	}
}

static bool same_php_frames(const cbox_record *record, uint32_t a, uint32_t b)
{
	const cbox_tree *tree = &record->tree;

	return tree->frames[a].line == tree->frames[b].line &&
	       cbox_str_equals(cbox_frame_name(tree, a), cbox_frame_name(tree, b)) &&
	       cbox_str_equals(cbox_frame_file(tree, a), cbox_frame_file(tree, b));
}

static void add_php_frame(cbox_text *out, const cbox_record *record, uint32_t frame, const cbox_stack_style *style)
{
	cbox_stack_add_frame(out, style->add, &record->tree, frame);
}

void cbox_stack_add_php(cbox_text *out, const cbox_record *record, const cbox_stack_style *style)
{
	add_frames(out, &(stack){record, style, record->tree.frame_count, same_php_frames, add_php_frame});
	if (record->death->stack_flags & CBOX_STACK_TRUNCATED) {
		add_truncation_note(out, style);
	}
	if (record->death->stack_flags & CBOX_STACK_PARTIAL) {
		cbox_text_printf(out, "%s... partial: the chain of frames is broken here\n", style->indent);
	}
}

/* NULL if it is unknown. */
static const char *native_name(const cbox_record *record, uint32_t frame)
{
	const cbox_native_frame *native = &record->native_frames[frame];

	/* A return address lies after its call, which may be the last instruction of the function. */
	const cbox_module *module = &record->modules[native->module];
	return cbox_symbols_find(module, native->address - module->bias - (frame > 0));
}

void cbox_stack_add_build_id(cbox_text *out, const cbox_module *module)
{
	const cbox_str id = CBOX_TEXT_GET(module->build_id);
	char hex[2 * sizeof(module->build_id.bytes) + 1];

	cbox_hex_encode(hex, (const uint8_t *)id.bytes, id.size);
	cbox_text_puts(out, id.size > 0 ? hex : "unknown");
}

static bool same_native_frames(const cbox_record *record, uint32_t a, uint32_t b)
{
	return record->native_frames[a].address == record->native_frames[b].address;
}

static void add_native_frame(cbox_text *out, const cbox_record *record, uint32_t frame, const cbox_stack_style *style)
{
	const cbox_native_frame *native = &record->native_frames[frame];

	if (native->module == CBOX_NO_MODULE) {
		cbox_text_puts(out, "0x");
		cbox_text_add_number(out, native->address, 16);
		cbox_text_puts(out, " (in no known module)");
		return;
	}

	const cbox_module *module = &record->modules[native->module];
	const cbox_str path = CBOX_TEXT_GET(module->path);
	const char *name = native_name(record, frame);
	if (name != NULL) {
		/* A symbol's version, as in memcpy@@GLIBC_2.14, tells a reader nothing. */
		cbox_text_add_cut(out, style->add, (cbox_str){name, strcspn(name, "@")}, CBOX_NAME_BYTES);
		cbox_text_puts(out, " at ");
	}
	style->add(out, style->is_brief ? cbox_str_basename(path) : path);
	cbox_text_puts(out, "+0x");
	cbox_text_add_number(out, native->address - module->bias, 16);
	if (!style->is_brief) {
		cbox_text_puts(out, " (build id ");
		cbox_stack_add_build_id(out, module);
		cbox_text_puts(out, ")");
	}
}

void cbox_stack_add_native(cbox_text *out, const cbox_record *record, const cbox_stack_style *style)
{
	add_frames(out, &(stack){record, style, record->native_frame_count, same_native_frames, add_native_frame});
	if (record->fault->flags & CBOX_FAULT_NATIVE_TRUNCATED) {
		add_truncation_note(out, style);
	}
}
