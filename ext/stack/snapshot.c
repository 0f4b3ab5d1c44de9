#include "snapshot.h"

/* Recursion repeats a few frames, and neighbours share files: look this far back for a text to reuse. */
#define RECENT_FRAMES 16

static bool holds(const cbox_stack *stack, uint32_t offset, uint16_t size, cbox_str text)
{
	return cbox_str_equals((cbox_str){stack->text + offset, size}, text);
}

static bool store_text(cbox_stack *stack, cbox_str text, uint32_t *offset, uint16_t *size)
{
	const uint32_t count = stack->frame_count;

	*size = (uint16_t)text.size;
	for (uint32_t back = 1; back <= CBOX_MIN(count, RECENT_FRAMES); back++) {
		const cbox_frame *recent = &stack->frames[count - back];

		if (holds(stack, recent->file_offset, recent->file_size, text)) {
			*offset = recent->file_offset;
			return true;
		}
		if (holds(stack, recent->name_offset, recent->name_size, text)) {
			*offset = recent->name_offset;
			return true;
		}
	}

	if (text.size > sizeof(stack->text) - stack->text_size) {
		return false;
	}
	*offset = stack->text_size;
	memcpy(stack->text + stack->text_size, text.bytes, text.size);
	stack->text_size += (uint32_t)text.size;
	return true;
}

/* Returns 0, or the flag that says why the stack ends before this frame. */
static uint32_t add_frame(cbox_stack *stack, const cbox_call *call, cbox_peek peek)
{
	char name_buffer[CBOX_MAX_NAME + 1];
	char file_buffer[CBOX_MAX_FILE + 1];
	cbox_frame frame = {.line = call->first_line};
	cbox_str name;
	cbox_str file;

	if (!cbox_call_name_sigsafe(call, peek, name_buffer, &name) ||
	    !cbox_call_file_sigsafe(call, peek, file_buffer, &file) ||
	    (call->opline != NULL && !peek(&frame.line, &call->opline->lineno, sizeof(frame.line)))) {
		return CBOX_STACK_PARTIAL;
	}
	if (stack->frame_count == CBOX_STACK_FRAMES || !store_text(stack, name, &frame.name_offset, &frame.name_size) ||
	    !store_text(stack, file, &frame.file_offset, &frame.file_size)) {
		return CBOX_STACK_TRUNCATED;
	}
	stack->frames[stack->frame_count] = frame;
	atomic_store_explicit(&stack->frame_count, stack->frame_count + 1, memory_order_release);
	return 0;
}

void cbox_snapshot_take_sigsafe(cbox_stack *out, cbox_site site, cbox_peek peek, int64_t now_ns)
{
	uint32_t flags = 0;
	cbox_walk walk;
	cbox_call call;

	out->frame_count = 0;
	out->text_size = 0;
	out->flags = CBOX_STACK_PARTIAL; /* Until the walk is over. */
	out->seen_ns = now_ns;

	cbox_walk_start_sigsafe(&walk, site, peek);
	while (flags == 0 && cbox_walk_next_sigsafe(&walk, &call)) {
		flags = add_frame(out, &call, peek);
	}
	out->flags = flags | walk.flags;
}
