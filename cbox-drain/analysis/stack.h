/* A dead process's two stacks as text: a line for each frame, innermost first, with recursion folded. */
#ifndef CBOX_DRAIN_STACK_H
#define CBOX_DRAIN_STACK_H

#include "core/text.h"

/* Longer names and paths are cut, visibly. */
#define CBOX_NAME_BYTES 512
#define CBOX_FILE_BYTES 1024

typedef struct {
	cbox_text_adder add; /* For names and paths. */
	const char *indent;
	size_t limit;  /* Of the whole text, in bytes, and at least 200. A last line counts the frames left out. */
	bool is_brief; /* Modules by their file name alone, for a reader who gets their paths and build ids apart. */
} cbox_stack_style;

typedef struct {
	cbox_str head;
	cbox_str tail;
} cbox_name_parts;

/* "Base@anonymous\0/path/file.php:3$0::run" gives "Base@anonymous" and "::run". Any other name is all head. */
cbox_name_parts cbox_name_split(cbox_str name);

/* "App\Report::render at /srv/app/Report.php:12" */
void cbox_stack_add_frame(cbox_text *out, cbox_text_adder add, const cbox_tree *tree, uint32_t frame);

/* Each line ends with a newline. The last ones say so if the stack is truncated or partial. */
void cbox_stack_add_php(cbox_text *out, const cbox_record *record, const cbox_stack_style *style);
void cbox_stack_add_native(cbox_text *out, const cbox_record *record, const cbox_stack_style *style);

/* In hex. */
void cbox_stack_add_build_id(cbox_text *out, const cbox_module *module);

#endif
