/* Finds secrets by their names. No PHP in here, so that it can be tested and fuzzed alone. */
#ifndef CBOX_MASK_H
#define CBOX_MASK_H

#include "spool/base.h"

#define CBOX_MASKED "[masked]"

typedef enum {
	CBOX_NAME_PLAIN,
	CBOX_NAME_SUSPECT, /* Such as "key" or "auth", which have harmless meanings too. */
	CBOX_NAME_SECRET,
} cbox_secrecy;

/* Sees through letter case, punctuation, and URL and JSON escapes. */
cbox_secrecy cbox_name_secrecy(cbox_str name);

/* Bytes [start, end) of a text. */
typedef struct {
	size_t start;
	size_t end;
	bool is_number; /* In JSON, so what replaces it needs quotes. */
} cbox_span;

/* Set the first two fields, and zero the rest. */
typedef struct {
	cbox_str text;
	bool is_form; /* Only "&" ends a value. */
	size_t at;
	size_t depth;	/* Inside a JSON array or object that has a secret name. */
	size_t escapes; /* The backslashes before each of its quotes. */
} cbox_masker;

/*
 * The next value with a secret name: in a URL, a form, JSON, a DSN, a header
 * line, SQL, an HTML field, XML, a dump of a PHP value or a stack trace. Spans
 * come in order, are never empty and never overlap. The text may be cut
 * anywhere. Takes linear time over the whole text.
 */
bool cbox_masker_next(cbox_masker *masker, cbox_span *out);

#endif
