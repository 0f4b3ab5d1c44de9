#include "source.h"

static bool is_scheme_character(char each)
{
	const int lower = each | 0x20;

	return (lower >= 'a' && lower <= 'z') || (each >= '0' && each <= '9') || each == '+' || each == '-' ||
	       each == '.';
}

static cbox_str scheme_before(cbox_str name, size_t colon)
{
	size_t start = colon;

	while (start > 0 && is_scheme_character(name.bytes[start - 1])) {
		start--;
	}
	/* A file's name follows a colon in a closure's, and a NUL in an anonymous class's. */
	const bool starts_file = start == 0 || name.bytes[start - 1] == ':' || name.bytes[start - 1] == '\0';
	return (cbox_str){name.bytes + start, starts_file ? colon - start : 0};
}

cbox_str cbox_source_conceal_sigsafe(cbox_str name)
{
	const char *colon;

	for (size_t at = 0; at < name.size && (colon = memchr(name.bytes + at, ':', name.size - at)) != NULL;) {
		const cbox_str scheme = scheme_before(name, (size_t)(colon - name.bytes));

		at = (size_t)(colon - name.bytes) + 1;
		if (name.size - at >= 2 && memcmp(colon, "://", 3) == 0) {
			if (scheme.size > 0 && !cbox_str_equals(scheme, CBOX_LITERAL("phar")) &&
			    !cbox_str_equals(scheme, CBOX_LITERAL("file"))) {
				return (cbox_str){name.bytes, at + 2};
			}
		} else if (cbox_str_equals(scheme, CBOX_LITERAL("data")) && at < name.size && colon[1] != ':') {
			/* The one scheme that PHP takes with no slashes. Two colons follow a class of that name. */
			return (cbox_str){name.bytes, at};
		}
	}
	return name;
}
