#include "core/release.h"

#include <ctype.h>

/* Takes the first part off a path. Empty at the end. */
static cbox_str take_part(cbox_str *path)
{
	while (path->size > 0 && path->bytes[0] == '/') {
		*path = (cbox_str){path->bytes + 1, path->size - 1};
	}

	const char *slash = memchr(path->bytes, '/', path->size);
	const cbox_str part = {path->bytes, slash != NULL ? (size_t)(slash - path->bytes) : path->size};
	*path = (cbox_str){path->bytes + part.size, path->size - part.size};
	return part;
}

/* A number, time, version or commit. releases/shop and releases/blog are two applications. */
static bool names_a_release(cbox_str part)
{
	bool has_digit = false;
	bool is_hex = part.size >= 7;

	for (size_t i = 0; i < part.size; i++) {
		has_digit |= isdigit((unsigned char)part.bytes[i]) != 0;
		is_hex &= isxdigit((unsigned char)part.bytes[i]) != 0;
	}

	const size_t first = part.size > 1 && part.bytes[0] == 'v' ? 1 : 0;
	return has_digit && (is_hex || isdigit((unsigned char)part.bytes[first]));
}

/* Takes "releases/<release>", or the "current" that links to one, off the start of a path. */
static bool take_release(cbox_str *path)
{
	const cbox_str part = take_part(path);

	return cbox_str_equals(part, CBOX_LITERAL("current")) ||
	       (cbox_str_equals(part, CBOX_LITERAL("releases")) && names_a_release(take_part(path)));
}

bool cbox_release_is_under(cbox_str script, cbox_str root)
{
	if (!cbox_str_starts_with(script, CBOX_LITERAL("/"))) {
		return false;
	}
	for (;;) {
		cbox_str script_rest = script;
		cbox_str root_rest = root;

		if (take_release(&script_rest) && take_release(&root_rest)) {
			script = script_rest;
			root = root_rest;
			continue;
		}

		const cbox_str part = take_part(&root);
		if (part.size == 0 || !cbox_str_equals(part, take_part(&script))) {
			return part.size == 0;
		}
	}
}

void cbox_release_add_path_without(cbox_text *out, cbox_str path)
{
	while (path.size > 0) {
		cbox_str rest = path;

		if (take_release(&rest)) {
			path = rest;
		} else {
			cbox_text_puts(out, "/");
			cbox_text_add(out, take_part(&path));
		}
	}
}
