#include "fuzz.h"

#include <expat.h>
#include <ftw.h>
#include <locale.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "otlp/batch.h"
#include "spool/file.h"
#include "symbols/symbols.h"
#include "views/view.h"

#define LOKI_BYTES 65536
#define LOKI_ENTRIES 128
#define ROWS 20

static locale_t utf8;
static char base[] = "/dev/shm/cbox-fuzz-XXXXXX";

void fuzz_fail(const char *file, int line, const char *condition)
{
	char message[1024];

	/* The product's own stderr is closed, and the sanitizer's is not. */
	(void)snprintf(message, sizeof(message), "%s:%d: required: %s", file, line, condition);
	__sanitizer_report_error_summary(message);
	abort();
}

/* In place of the real one, which would open whatever path an input names. */
const char *__wrap_cbox_symbols_find(const cbox_module *module, uint64_t offset)
{
	return module->build_id.size > 0 && offset % 2 == 0 ? "name\x1b[2J\xff\"" : NULL;
}

void fuzz_start(void)
{
	cbox_json_init();
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	require(utf8 != (locale_t)0);
	require(dup2(memfd_create("stdout", 0), STDOUT_FILENO) == STDOUT_FILENO);
}

cbox_str take_bytes(cbox_str *input, size_t size)
{
	const cbox_str front = {input->bytes, CBOX_MIN(size, input->size)};

	*input = (cbox_str){input->bytes + front.size, input->size - front.size};
	return front;
}

uint8_t take_byte(cbox_str *input)
{
	return input->size > 0 ? (uint8_t)take_bytes(input, 1).bytes[0] : 0;
}

cbox_str take_until(cbox_str *input, char separator)
{
	const char *end = memchr(input->bytes, separator, input->size);
	const cbox_str front = take_bytes(input, end != NULL ? (size_t)(end - input->bytes) : input->size);

	take_byte(input);
	return front;
}

cbox_str take_stdout(void)
{
	static char *bytes;

	require(fflush(stdout) == 0);
	const off_t size = lseek(STDOUT_FILENO, 0, SEEK_END);
	free(bytes);
	bytes = cbox_allocate((size_t)size + 1, 1);
	require(cbox_file_read(STDOUT_FILENO, bytes, (size_t)size, 0) == size);
	require(ftruncate(STDOUT_FILENO, 0) == 0 && fseek(stdout, 0, SEEK_SET) == 0);
	return (cbox_str){bytes, (size_t)size};
}

/* libc is the judge of UTF-8 here, not the product. Coverage of this loop would only slow the search. */
__attribute__((no_sanitize("coverage"))) size_t require_printable(cbox_str text)
{
	const locale_t before = uselocale(utf8);
	size_t lines = 0;

	for (size_t at = 0, size; at < text.size; at += size) {
		wchar_t code = (unsigned char)text.bytes[at];

		size = code < 0x80 ? 1 : mbrtowc(&code, text.bytes + at, text.size - at, &(mbstate_t){0});
		require(size <= 4 && code <= 0x10ffff);
		require(code == '\n' || (code >= ' ' && (code < 0x7f || code > 0x9f) && code != 0x202e));
		lines += code == '\n';
	}
	uselocale(before);
	return lines;
}

json_t *require_json(cbox_str text)
{
	json_t *value = json_loadb(text.bytes, text.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);

	require(value != NULL);
	return value;
}

static void count_script(void *count, const char *name, const char **attributes)
{
	(void)attributes;
	*(unsigned *)count += strcmp(name, "script") == 0;
}

unsigned require_svg(cbox_str out)
{
	XML_Parser parser = XML_ParserCreate(NULL);
	unsigned scripts = 0;

	XML_SetUserData(parser, &scripts);
	XML_SetStartElementHandler(parser, count_script);
	require(XML_Parse(parser, out.bytes, (int)out.size, true) == XML_STATUS_OK);
	XML_ParserFree(parser);
	return scripts;
}

/* As Loki counts: the keys and the values. */
static size_t attribute_bytes(const json_t *attributes)
{
	size_t bytes = 0;

	for (size_t i = 0; i < json_array_size(attributes); i++) {
		const json_t *attribute = json_array_get(attributes, i);
		json_t *value = json_object_get(attribute, "value");

		require(json_object_size(value) == 1);
		bytes += json_string_length(json_object_get(attribute, "key")) +
			 json_string_length(json_object_iter_value(json_object_iter(value)));
	}
	return bytes;
}

size_t require_otlp_logs(cbox_str line)
{
	json_t *request = require_json(line);
	const json_t *resources = json_object_get(request, "resourceLogs");
	size_t count = 0;

	require(line.size <= CBOX_LINE_BYTES && memchr(line.bytes, '\n', line.size) == line.bytes + line.size - 1);
	for (size_t i = 0; i < json_array_size(resources); i++) {
		json_t *shared;
		json_t *records;

		require(json_unpack(json_array_get(resources, i), "{s:{s:o},s:[{s:o}]}", "resource", "attributes",
				    &shared, "scopeLogs", "logRecords", &records) == 0);
		for (size_t at = 0; at < json_array_size(records); at++, count++) {
			const json_t *own = json_object_get(json_array_get(records, at), "attributes");

			require(json_array_size(own) + json_array_size(shared) <= LOKI_ENTRIES);
			require(attribute_bytes(own) + attribute_bytes(shared) <= LOKI_BYTES);
		}
	}
	json_decref(request);
	return count;
}

void require_presentable(const cbox_record *record)
{
	cbox_text out = {0};

	cbox_view_row(&out, record, "pending");
	require(require_printable(cbox_text_str(&out)) == 1);
	cbox_view_record(&out, record, "pending", ROWS);
	require_printable(cbox_text_str(&out));

	out.size = 0;
	cbox_view_json(&out, cbox_view_details(record, "pending", ROWS), 0);
	require(require_printable(cbox_text_str(&out)) == 0);
	json_decref(require_json(cbox_text_str(&out)));
	cbox_text_free(&out);
}

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *place)
{
	(void)st, (void)place;
	return type == FTW_DP ? 0 : remove(path);
}

static int remove_any(const char *path, const struct stat *st, int type, struct FTW *place)
{
	(void)st, (void)type, (void)place;
	return remove(path);
}

static void remove_base(void)
{
	nftw(base, remove_any, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_base(void)
{
	static bool is_made;

	if (!is_made) {
		require(mkdtemp(base) != NULL && atexit(remove_base) == 0);
		is_made = true;
	}
	return base;
}

void scratch_spool_open(cbox_spool *spool)
{
	require(nftw(scratch_base(), remove_one, 4, FTW_DEPTH | FTW_PHYS) == 0);
	require(cbox_spool_create(spool, base) == 0);
}
