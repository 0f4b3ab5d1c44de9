#include "mask.h"

#define MAX_NAME 128
#define MAX_FRAME 512

/* Anywhere in a name. */
static const char *const secret_parts[] = {
	"passw",	 "passphrase", "passcode",   "secret",	  "token",     "cookie",
	"authorization", "credential", "signature",  "sessid",	  "sessionid", "zraytok",
	"csrf",		 "xsrf",       "privatekey", "accesskey", "apikey",    "cardnumber",
};
/* At the end of a word in it: "keyboard" and "passenger" are harmless. */
static const char *const word_endings[] = {"pass", "pwd", "pw", "key", "keys", "jwt", "otp", "cvv", "cvc", "salt"};
/* At its very end: SESSION_DRIVER is harmless. */
static const char *const name_endings[] = {"auth", "session", "pin", "sig", "dsn"};

static bool is_lower(char byte)
{
	return byte >= 'a' && byte <= 'z';
}

static bool is_upper(char byte)
{
	return byte >= 'A' && byte <= 'Z';
}

static bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static bool is_one_of(char byte, const char *set)
{
	return byte != '\0' && strchr(set, byte) != NULL;
}

/* Beyond either end it gives NUL, so an index that has wrapped below zero is safe. */
static char byte_at(cbox_str text, size_t at)
{
	return (char)(at < text.size ? text.bytes[at] : '\0');
}

static bool has_at(cbox_str text, size_t at, cbox_str part)
{
	return at <= text.size && cbox_str_starts((cbox_str){text.bytes + at, text.size - at}, part);
}

static char decode(cbox_str name, size_t *at)
{
	const char byte = name.bytes[(*at)++];
	const size_t skipped = byte == '\\' ? 3 : 0;
	uint8_t value;

	if ((byte == '%' || (byte == '\\' && has_at(name, *at, CBOX_LITERAL("u00")))) &&
	    *at + skipped + 2 <= name.size && cbox_hex_decode(&value, 1, (cbox_str){name.bytes + *at + skipped, 2})) {
		*at += skipped + 2;
		return (char)value;
	}
	return byte;
}

static bool ends_in(const char *letters, size_t size, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const size_t length = strlen(words[i]);

		if (length <= size && letters[size - 1] == words[i][length - 1] &&
		    memcmp(letters + size - length, words[i], length) == 0) {
			return true;
		}
	}
	return false;
}

static bool has_secret_part(const char *letters, size_t size)
{
	for (size_t i = 0; i < CBOX_COUNT(secret_parts); i++) {
		if (strlen(secret_parts[i]) <= size && strstr(letters, secret_parts[i]) != NULL) {
			return true;
		}
	}
	return false;
}

cbox_secrecy cbox_name_secrecy(cbox_str name)
{
	char letters[MAX_NAME + 1];
	size_t size = 0;
	bool is_suspect = false;
	char last = '\0';

	for (size_t at = 0; at < name.size;) {
		const char byte = decode(name, &at);
		const bool is_letter = is_lower(byte) || is_upper(byte);

		if (is_letter ? is_upper(byte) && is_lower(last) : is_lower(last) || is_upper(last)) {
			is_suspect |= ends_in(letters, size, word_endings, CBOX_COUNT(word_endings));
		}
		if (size == MAX_NAME) {
			letters[size] = '\0';
			if (has_secret_part(letters, size)) {
				return CBOX_NAME_SECRET;
			}
			size /= 2;
			memcpy(letters, letters + size, size);
		}
		if (is_letter) {
			letters[size++] = (char)(byte | 0x20);
		}
		last = byte;
	}
	letters[size] = '\0';
	if (has_secret_part(letters, size)) {
		return CBOX_NAME_SECRET;
	}
	return is_suspect || ends_in(letters, size, word_endings, CBOX_COUNT(word_endings)) ||
			       ends_in(letters, size, name_endings, CBOX_COUNT(name_endings))
		       ? CBOX_NAME_SUSPECT
		       : CBOX_NAME_PLAIN;
}

static size_t skip(cbox_str text, size_t at, const char *set)
{
	while (is_one_of(byte_at(text, at), set)) {
		at++;
	}
	return at;
}

static size_t find(cbox_str text, size_t at, const char *set)
{
	while (at < text.size && !is_one_of(text.bytes[at], set)) {
		at++;
	}
	return at;
}

/* JSON inside a JSON string has `escapes` backslashes before each quote: one, then three, and so on. */
static cbox_span read_quoted(cbox_masker *masker, size_t open, size_t escapes)
{
	const cbox_str text = masker->text;
	size_t backslashes = 0;

	for (size_t at = open + 1; at < text.size; at++) {
		if (text.bytes[at] == text.bytes[open] && backslashes % (2 * escapes + 2) == escapes) {
			if (text.bytes[at] != '\'' || byte_at(text, at + 1) != '\'') {
				masker->at = at + 1;
				return (cbox_span){open + 1, at - escapes, false};
			}
			at++; /* SQL doubles a quote. */
		}
		backslashes = text.bytes[at] == '\\' ? backslashes + 1 : 0;
	}
	masker->at = text.size;
	return (cbox_span){open + 1, text.size, false};
}

static cbox_span read_until(cbox_masker *masker, size_t start, const char *ends)
{
	masker->at = find(masker->text, start, ends);
	return (cbox_span){start, masker->at, false};
}

static cbox_span read_number(cbox_masker *masker, size_t start)
{
	masker->at = skip(masker->text, start, "0123456789+-.eE");
	return (cbox_span){start, masker->at, masker->escapes == 0};
}

/* One step through an array or object in which every value is secret. */
static cbox_span read_nested(cbox_masker *masker)
{
	const char byte = masker->text.bytes[masker->at];

	if (byte == '"') {
		const cbox_span string = read_quoted(masker, masker->at, masker->escapes);

		return byte_at(masker->text, skip(masker->text, masker->at, " \t\r\n")) == ':' ? (cbox_span){0}
											       : string;
	}
	if (is_digit(byte) || byte == '-') {
		return read_number(masker, masker->at);
	}
	masker->depth += is_one_of(byte, "[{");
	masker->depth -= is_one_of(byte, "]}");
	masker->at++;
	return (cbox_span){0};
}

/* scheme://user:password@host, or a token in place of the user. */
static cbox_span read_user_info(cbox_masker *masker, size_t start)
{
	const cbox_str text = masker->text;
	cbox_span span = {start, start, false};
	size_t colon = 0;

	for (size_t at = start; at < text.size && !is_one_of(text.bytes[at], "/?#\"<> \t\r\n"); at++) {
		colon = colon == 0 && text.bytes[at] == ':' ? at : colon;
		if (text.bytes[at] == '@') {
			span = (cbox_span){colon != 0 && colon + 1 < at ? colon + 1 : start, at, false};
		}
	}
	masker->at = span.end;
	return span;
}

typedef struct {
	cbox_str text;
	char before;
	bool is_quoted;
	bool is_spaced; /* From the separator. */
} value_name;

static bool is_name_byte(char byte)
{
	return is_lower(byte) || is_upper(byte) || is_digit(byte) || is_one_of(byte, "_-.[]%+");
}

static value_name name_before(cbox_str text, size_t separator)
{
	size_t end = separator;

	while (is_one_of(byte_at(text, end - 1), " \t\r\n")) {
		end--;
	}

	const char quote = byte_at(text, end - 1);
	const bool is_quoted = is_one_of(quote, "\"'`");
	const bool is_spaced = end != separator;
	size_t start = end -= is_quoted;

	while (start > 0 && (is_quoted ? text.bytes[start - 1] != quote : is_name_byte(text.bytes[start - 1]))) {
		start--;
	}
	return (value_name){{text.bytes + start, end - start}, byte_at(text, start - 1), is_quoted, is_spaced};
}

static bool is_secret(cbox_str name)
{
	return cbox_name_secrecy(name) != CBOX_NAME_PLAIN;
}

/* <input name="_token" value="…"> and <meta name="csrf-token" content="…"> */
static cbox_span read_field(cbox_masker *masker)
{
	static const char *const attributes[] = {" value=", " content="};
	const cbox_str text = masker->text;
	const size_t start = masker->at + 1;
	const size_t end = find(text, start, "\"'=");

	for (size_t i = 0; i < CBOX_COUNT(attributes); i++) {
		const size_t open = end + 1 + strlen(attributes[i]);

		if (has_at(text, end + 1, cbox_str_of(attributes[i])) && is_one_of(byte_at(text, open), "\"'") &&
		    is_secret((cbox_str){text.bytes + start, end - start})) {
			return read_quoted(masker, open, 0);
		}
	}
	return (cbox_span){0};
}

/* What follows name=, "name":, 'name' => or, at the start of a line, name:. */
static cbox_span read_value(cbox_masker *masker, size_t separator)
{
	const cbox_str text = masker->text;
	const bool is_colon = text.bytes[separator] == ':';
	const value_name name = name_before(text, separator);
	const bool starts_line = name.before == '\0' || name.before == '\n';
	const size_t after = separator + 1 + (!is_colon && !masker->is_form && byte_at(text, separator + 1) == '>');
	const size_t start = skip(text, after, " \t\r\n");
	const size_t open = skip(text, start, "\\");
	const char first = byte_at(text, start);

	if (is_colon && !name.is_quoted) {
		return starts_line && byte_at(text, after) == ' ' && is_secret(name.text)
			       ? read_until(masker, skip(text, after, " "), "\r\n")
			       : (cbox_span){0};
	}
	if (!is_secret(name.text)) {
		return cbox_str_equals(name.text, CBOX_LITERAL("name")) && is_one_of(byte_at(text, masker->at), "\"'")
			       ? read_field(masker)
			       : (cbox_span){0};
	}
	if (masker->is_form && !is_colon) {
		return read_until(masker, after, "&");
	}
	if (is_one_of(byte_at(text, open), "\"'")) {
		return read_quoted(masker, open, open - start);
	}
	masker->escapes = name.text.bytes[name.text.size - 1] == '\\';
	if (name.is_quoted && is_one_of(first, "[{") && is_colon) {
		masker->depth = 1;
		masker->at = start + 1;
		return (cbox_span){0};
	}
	if (name.is_quoted || name.is_spaced) {
		return is_digit(first) || first == '-' ? read_number(masker, start) : (cbox_span){0};
	}
	if (starts_line || name.before == '?' || name.before == '&') {
		return read_until(masker, after, "&\"<> \t\r\n");
	}
	/* In SQL these are placeholders. */
	return is_one_of(first, "?:") ? (cbox_span){0} : read_until(masker, after, "&;\"<> \t\r\n");
}

/* "#0 file.php(9): login('me', 'hunter2')". Arguments have no names there, so all from the first string on go. */
static cbox_span read_stack_frame(cbox_masker *masker, size_t function)
{
	const cbox_str near = {masker->text.bytes, CBOX_MIN(masker->text.size, function + MAX_FRAME)};
	const size_t open = find(near, function, "( \n");
	const size_t quote = find(near, open, "'\n");

	if (byte_at(near, open) != '(' || byte_at(near, quote) != '\'') {
		return (cbox_span){0};
	}

	cbox_span span = read_until(masker, quote, "\n");
	span.end -= masker->text.bytes[span.end - 1] == ')';
	return span;
}

static cbox_span read_next(cbox_masker *masker)
{
	const cbox_str text = masker->text;
	size_t at = masker->at;

	while (at < text.size && text.bytes[at] != '=' && text.bytes[at] != ':') {
		at++;
	}
	masker->at = CBOX_MIN(at + 1, text.size);
	if (at == text.size) {
		return (cbox_span){0};
	}
	if (has_at(text, at, CBOX_LITERAL("://")) || has_at(text, at, CBOX_LITERAL(":\\/\\/"))) {
		return read_user_info(masker, at + (text.bytes[at + 1] == '/' ? 3 : 5));
	}
	if ((has_at(text, at - 1, CBOX_LITERAL("): ")) && is_digit(byte_at(text, at - 2))) ||
	    has_at(text, at - strlen("function]"), CBOX_LITERAL("function]: "))) {
		return read_stack_frame(masker, at + 2);
	}
	return read_value(masker, at);
}

bool cbox_masker_next(cbox_masker *masker, cbox_span *out)
{
	while (masker->at < masker->text.size) {
		*out = masker->depth > 0 ? read_nested(masker) : read_next(masker);
		if (out->end > out->start) {
			return true;
		}
	}
	return false;
}
