#include "otlp/attributes.h"

#include "analysis/stack.h"

#define NUMBER_BYTES 24
#define KEYS_BYTES 128

static void set_sized(cbox_attributes *attributes, const char *key, json_t *value, size_t size)
{
	attributes->bytes += strlen(key) + size;
	cbox_json_set(attributes->values, key, value);
}

void cbox_attributes_set(cbox_attributes *attributes, const char *key, json_t *value)
{
	set_sized(attributes, key, value, json_is_string(value) ? json_string_length(value) : NUMBER_BYTES);
}

void cbox_attributes_set_text(cbox_attributes *attributes, const char *key, cbox_str bytes)
{
	if (bytes.size > 0) {
		cbox_attributes_set(attributes, key, cbox_json_text(bytes));
	}
}

void cbox_attributes_set_list(cbox_attributes *attributes, const char *key, json_t *list, size_t limit)
{
	cbox_text text = {0};

	cbox_json_dump(&text, list, 0);
	while (text.size > limit && json_array_size(list) > 0) {
		json_array_remove(list, json_array_size(list) - 1);
		text.size = 0;
		cbox_json_dump(&text, list, 0);
		cbox_attributes_set(attributes, "cbox.truncated", json_true());
	}

	if (json_array_size(list) > 0) {
		const bool is_nested = attributes->flags & CBOX_EVENT_NESTED;

		set_sized(attributes, key, is_nested ? json_incref(list) : json_stringn_nocheck(text.bytes, text.size),
			  text.size);
	}
	json_decref(list);
	cbox_text_free(&text);
}

size_t cbox_attributes_room(const cbox_attributes *attributes)
{
	return CBOX_ATTRIBUTES_BYTES - CBOX_MIN(attributes->bytes + KEYS_BYTES, CBOX_ATTRIBUTES_BYTES);
}

json_t *cbox_json_frame(const cbox_tree *tree, uint32_t frame)
{
	json_t *object = json_object();

	cbox_json_set(object, "function", cbox_json_text_cut(cbox_frame_name(tree, frame), CBOX_NAME_BYTES));
	if (tree->frames[frame].file_size > 0) {
		cbox_json_set(object, "file", cbox_json_text_cut(cbox_frame_file(tree, frame), CBOX_FILE_BYTES));
		cbox_json_set(object, "line", json_integer(tree->frames[frame].line));
	}
	return object;
}
