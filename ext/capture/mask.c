#include "mask.h"

#define MAX_NAME 128
#define MAX_FRAME 512
#define MAX_TAG 1024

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
	return at <= text.size && cbox_str_starts_with((cbox_str){text.bytes + at, text.size - at}, part);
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

/* This and the next are unrolled, which makes the words' lengths constants. */
static inline __attribute__((always_inline)) bool ends_in(const char *letters, size_t size, const char *const *words,
							  size_t count)
{
#pragma GCC unroll 32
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
#pragma GCC unroll 32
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

/* Up to the next `end` that has no backslash before it. */
static cbox_span read_until_text(cbox_masker *masker, size_t start, cbox_str end)
{
	const cbox_str text = masker->text;

	masker->at = start;
	while (masker->at < text.size && (!has_at(text, masker->at, end) || text.bytes[masker->at - 1] == '\\')) {
		masker->at++;
	}
	return (cbox_span){start, masker->at, false};
}

static cbox_span read_number(cbox_masker *masker, size_t start)
{
	masker->at = skip(masker->text, start, "0123456789+-.eE");
	return (cbox_span){start, masker->at, masker->escapes == 0};
}

/* Any word but JSON's own means that this is not JSON after all, so nothing says where the secret ends. */
static cbox_span read_word(cbox_masker *masker)
{
	static const char *const words[] = {"true", "false", "null"};

	for (size_t i = 0; i < CBOX_COUNT(words); i++) {
		if (has_at(masker->text, masker->at, cbox_str_of(words[i]))) {
			masker->at += strlen(words[i]);
			return (cbox_span){0};
		}
	}
	return read_until(masker, masker->at, "");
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
	if ((is_lower(byte) || is_upper(byte)) && byte_at(masker->text, masker->at - 1) != '\\') {
		return read_word(masker);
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
	bool starts_line;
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

	const char before = byte_at(text, start - 1);
	return (value_name){
		{text.bytes + start, end - start}, before, is_quoted, is_spaced, before == '\0' || before == '\n'};
}

static bool is_secret(cbox_str name)
{
	return cbox_name_secrecy(name) != CBOX_NAME_PLAIN;
}

/* Just past the last of `set` before `at`. It looks back no further than `reach`, which keeps the time linear. */
static size_t find_back(cbox_str text, size_t at, const char *set, size_t reach)
{
	while (at > 0 && reach-- > 0 && !is_one_of(text.bytes[at - 1], set)) {
		at--;
	}
	return at;
}

static bool ends_at(cbox_str text, size_t end, cbox_str part)
{
	return has_at(text, end - part.size, part);
}

/* A string in any quotes, or else nothing. */
static cbox_span read_string(cbox_masker *masker, size_t start)
{
	const size_t open = skip(masker->text, start, "\\");

	return is_one_of(byte_at(masker->text, open), "\"'") ? read_quoted(masker, open, open - start) : (cbox_span){0};
}

/* <input name="_token" value="…"> or <input value="…" type="password">, of which `at` is a part. */
static bool is_in_secret_field(cbox_str text, size_t at)
{
	static const char *const attributes[] = {"name=", "type="};
	const size_t reach = CBOX_MIN(at, MAX_TAG);
	const char *open = memrchr(text.bytes + at - reach, '<', reach);

	if (open == NULL) {
		return false;
	}

	const size_t size = CBOX_MIN(text.size, at + MAX_TAG) - (size_t)(open - text.bytes);
	const char *close = memchr(open, '>', size);
	const cbox_str tag = {open, close != NULL ? (size_t)(close - open) : size};
	for (size_t i = 0; open + tag.size > text.bytes + at && i < CBOX_COUNT(attributes); i++) {
		const char *found = memmem(tag.bytes, tag.size, attributes[i], strlen(attributes[i]));

		if (found != NULL) {
			const size_t name = skip(tag, (size_t)(found - tag.bytes) + strlen(attributes[i]), "\\\"'");

			if (is_secret((cbox_str){tag.bytes + name, find(tag, name, "\\\"' ") - name})) {
				return true;
			}
		}
	}
	return false;
}

/* <wsse:Password Type="text">…</wsse:Password>, or a textarea. `close` ends the opening tag. */
static cbox_span read_element(cbox_masker *masker, size_t close)
{
	const cbox_str text = masker->text;
	const bool is_data = has_at(text, close + 1, CBOX_LITERAL("<![CDATA["));
	const size_t start = is_data ? close + 1 + strlen("<![CDATA[") : skip(text, close + 1, " \t\r\n");

	if (!is_data && byte_at(text, start) == '<') {
		return (cbox_span){0};
	}

	const size_t open = find_back(text, close, "<>", MAX_TAG);
	const cbox_str name = {text.bytes + open, find(text, open, " />\t\r\n") - open};
	if (byte_at(text, open - 1) != '<' || text.bytes[close - 1] == '/' ||
	    !(cbox_str_equals(name, CBOX_LITERAL("textarea")) ? is_in_secret_field(text, open) : is_secret(name))) {
		return (cbox_span){0};
	}
	if (is_data) {
		return read_until_text(masker, start, CBOX_LITERAL("]]>"));
	}

	/* Not "list<Token> tokens". */
	const size_t end = find(text, start, "<");
	return end == text.size || is_one_of(byte_at(text, end + 1), "/\\") ? read_until(masker, start, "<")
									    : (cbox_span){0};
}

/* JSON in an attribute or a script, as Inertia, Livewire and Blade's @js write it. */
static cbox_str escaped_quote_before(cbox_str text, size_t end)
{
	static const char *const quotes[] = {"&quot;", "&#34;", "\\u0022"};

	for (size_t i = 0; is_one_of(byte_at(text, end - 1), ";2") && i < CBOX_COUNT(quotes); i++) {
		if (ends_at(text, end, cbox_str_of(quotes[i]))) {
			return cbox_str_of(quotes[i]);
		}
	}
	return CBOX_LITERAL("");
}

static cbox_span read_escaped(cbox_masker *masker, size_t separator, cbox_str quote)
{
	const size_t start = skip(masker->text, separator + 1, " ");

	if (!is_secret(name_before(masker->text, separator - quote.size).text)) {
		return (cbox_span){0};
	}
	if (has_at(masker->text, start, quote)) {
		return read_until_text(masker, start + quote.size, quote);
	}
	return is_digit(byte_at(masker->text, start)) ? read_until(masker, start, ",}\"' <") : (cbox_span){0};
}

/* serialize(): s:8:"password";s:7:"…"; and in a session's file password|s:7:"…"; */
static cbox_span read_serialized(cbox_masker *masker, size_t separator)
{
	const size_t colon = skip(masker->text, separator + 1, "0123456789");

	return byte_at(masker->text, colon) == ':' && is_secret(name_before(masker->text, separator - 2).text)
		       ? read_string(masker, colon + 1)
		       : (cbox_span){0};
}

/* print_r() and var_dump(): [password:protected] => … and ["password"]=> string(7) "…" */
static cbox_span read_printed(cbox_masker *masker, size_t name_end, size_t after)
{
	const cbox_str text = masker->text;
	const size_t name = find_back(text, name_end - 1, "[]\n", MAX_FRAME);
	const size_t start = skip(text, after, text.bytes[name_end] == ' ' ? " " : " \r\n");

	if (!is_secret((cbox_str){text.bytes + name, name_end - 1 - name})) {
		return (cbox_span){0};
	}
	if (has_at(text, start, CBOX_LITERAL("string("))) {
		return read_string(masker, skip(text, start + strlen("string("), "0123456789) "));
	}
	return has_at(text, start + 1, CBOX_LITERAL("rray")) ? (cbox_span){0} : read_until(masker, start, "\r\n");
}

/* dump() and dd(): "<span …>password</span>" => "<span …>…</span>" */
static cbox_span read_dumped(cbox_masker *masker, size_t name_end, size_t start)
{
	const cbox_str near = {masker->text.bytes, CBOX_MIN(masker->text.size, start + MAX_NAME)};
	const size_t close = find(near, start, ">");

	return close < near.size && is_secret(name_before(masker->text, name_end).text)
		       ? read_until(masker, close + 1, "<")
		       : (cbox_span){0};
}

/* A header line, or else YAML, JavaScript or a message, where "key: " is too common to mean a secret. */
static cbox_span read_labelled(cbox_masker *masker, value_name name, size_t after)
{
	const size_t start = skip(masker->text, after, " ");
	const bool is_string = is_one_of(byte_at(masker->text, skip(masker->text, start, "\\")), "\"'");
	const cbox_secrecy secrecy = start > after || is_string ? cbox_name_secrecy(name.text) : CBOX_NAME_PLAIN;

	if (secrecy < (name.starts_line ? CBOX_NAME_SUSPECT : CBOX_NAME_SECRET)) {
		return (cbox_span){0};
	}
	if (is_string) {
		return read_string(masker, start);
	}
	return read_until(masker, start, name.starts_line ? "\r\n" : "\"<\\ \t\r\n");
}

/* What follows name=, "name":, 'name' => or name:. */
static cbox_span read_value(cbox_masker *masker, size_t separator)
{
	const cbox_str text = masker->text;
	const bool is_colon = text.bytes[separator] == ':';
	const bool is_arrow = !is_colon && !masker->is_form && byte_at(text, separator + 1) == '>';
	const value_name name = name_before(text, separator);
	const size_t name_end = (size_t)(name.text.bytes - text.bytes) + name.text.size;
	const size_t after = separator + 1 + is_arrow;
	const size_t start = skip(text, after, " \t\r\n");
	const char first = byte_at(text, start);

	if (ends_at(text, name_end, CBOX_LITERAL("</span>")) &&
	    has_at(text, start + (first == '"'), CBOX_LITERAL("<span class=sf-dump-"))) {
		return read_dumped(masker, name_end - strlen("</span>"), start);
	}
	if (is_arrow && !name.is_quoted && byte_at(text, name_end - 1) == ']') {
		return read_printed(masker, name_end, after);
	}
	if (is_colon && !name.is_quoted) {
		return read_labelled(masker, name, after);
	}
	if (!is_colon && !name.is_quoted &&
	    (cbox_str_equals(name.text, CBOX_LITERAL("value")) ||
	     cbox_str_equals(name.text, CBOX_LITERAL("content")))) {
		return is_one_of(first, "\\\"'") && is_in_secret_field(text, separator) ? read_string(masker, start)
											: (cbox_span){0};
	}
	/* var_dump() has a class there: ["password":"User":private] */
	if ((is_colon && ends_at(text, name_end - name.text.size, CBOX_LITERAL(" [\""))) || !is_secret(name.text)) {
		return (cbox_span){0};
	}
	if (masker->is_form && !is_colon) {
		return read_until(masker, after, "&");
	}
	if (is_one_of(byte_at(text, skip(text, start, "\\")), "\"'")) {
		return read_string(masker, start);
	}
	masker->escapes = name.text.bytes[name.text.size - 1] == '\\';
	if (name.is_quoted && is_one_of(first, "[{") && is_colon) {
		masker->depth = 1;
		masker->at = start + 1;
		return (cbox_span){0};
	}
	if (name.is_quoted || name.is_spaced) {
		cbox_span number = is_digit(first) || first == '-' ? read_number(masker, start) : (cbox_span){0};

		/* Outside JSON it needs no quotes, and "foreign_keys = 1" is a switch. */
		number.is_number &= is_colon;
		return is_colon || number.end - number.start > 2 ? number : (cbox_span){0};
	}
	if (name.starts_line || name.before == '?' || name.before == '&') {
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

	while (at < text.size && text.bytes[at] != '=' && text.bytes[at] != ':' && text.bytes[at] != '>') {
		at++;
	}
	masker->at = CBOX_MIN(at + 1, text.size);
	if (at == text.size) {
		return (cbox_span){0};
	}
	if (text.bytes[at] == '>') {
		return read_element(masker, at);
	}
	if (text.bytes[at] == '=') {
		return read_value(masker, at);
	}
	if (has_at(text, at, CBOX_LITERAL("://")) || has_at(text, at, CBOX_LITERAL(":\\/\\/"))) {
		return read_user_info(masker, at + (text.bytes[at + 1] == '/' ? 3 : 5));
	}
	if ((has_at(text, at - 1, CBOX_LITERAL("): ")) && is_digit(byte_at(text, at - 2))) ||
	    has_at(text, at - strlen("function]"), CBOX_LITERAL("function]: "))) {
		return read_stack_frame(masker, at + 2);
	}
	if (byte_at(text, at - 1) == 's' && is_one_of(byte_at(text, at - 2), ";|")) {
		return read_serialized(masker, at);
	}

	const cbox_str quote = escaped_quote_before(text, at);
	return quote.size > 0 ? read_escaped(masker, at, quote) : read_value(masker, at);
}

/* What a stray quote or tag opens in one JSON string may be closed in the middle of a later secret. */
static bool swallows_secret_key(const cbox_masker *masker, cbox_span span)
{
	const cbox_str text = masker->text;

	if (masker->is_form || is_one_of(byte_at(text, span.end), "\r\n")) {
		return false;
	}
	for (size_t at = span.start + 2; at < span.end; at++) {
		if (text.bytes[at] == ':' && text.bytes[at - 1] == '"' && text.bytes[at - 2] != '\\' &&
		    is_secret(name_before(text, at).text)) {
			return true;
		}
	}
	return false;
}

bool cbox_masker_next(cbox_masker *masker, cbox_span *out)
{
	while (masker->at < masker->text.size) {
		*out = masker->depth > 0 ? read_nested(masker) : read_next(masker);
		if (out->end > out->start) {
			if (swallows_secret_key(masker, *out)) {
				*out = read_until(masker, out->start, "");
			}
			return true;
		}
	}
	return false;
}
