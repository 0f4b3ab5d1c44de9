#include "symbols/symbols.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/text.h"

/* Each image holds a descriptor. A cache that reaches either limit starts over. */
#define MAX_IMAGES 64
#define MAX_ANSWERS 100000

typedef struct {
	uint64_t offset;
	const char *name;
} answer;

/* One build of a module. */
typedef struct {
	cbox_module module;
	Dwfl *session; /* NULL if no file here has its build id. */
	Dwfl_Module *symbols;
	void *answers; /* A search tree: libdw goes through the whole symbol table for each address. */
} image;

static struct {
	image images[MAX_IMAGES];
	size_t image_count;
	size_t answer_count;
} cache;

/* libdw's own search would ask debuginfod servers, and open whatever a file's debug link names. */
static int find_no_debuginfo(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base, const char *file,
			     const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)found;
	return -1;
}

/* Looks before it opens, since opening a device can act on it, and again after, since the path can change. */
static int open_regular(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode)) {
		return -1;
	}

	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd >= 0 && (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool has_build_id(Dwfl_Module *symbols, cbox_str wanted)
{
	const unsigned char *bits;
	GElf_Addr address;
	const int size = dwfl_module_build_id(symbols, &bits, &address);

	return size > 0 && cbox_str_equals((cbox_str){(const char *)bits, (size_t)size}, wanted);
}

static bool load_file(image *into, const char *path)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debuginfo};
	const int fd = open_regular(path);

	if (fd < 0) {
		return false;
	}

	/* With no bias, libdw's addresses are those of the file. On success the session owns `fd`. */
	Dwfl *session = cbox_need(dwfl_begin(&callbacks));
	Dwfl_Module *symbols = dwfl_report_elf(session, path, path, fd, 0, true);
	if (symbols == NULL) {
		close(fd);
	}
	if (symbols == NULL || dwfl_report_end(session, NULL, NULL) != 0 ||
	    !has_build_id(symbols, CBOX_TEXT_GET(into->module.build_id)) || dwfl_module_getsymtab(symbols) <= 0) {
		dwfl_end(session);
		return false;
	}
	into->session = session;
	into->symbols = symbols;
	return true;
}

/* A separate debug file comes first: it also names the functions that are not exported. */
static void load(image *into)
{
	const cbox_str build_id = CBOX_TEXT_GET(into->module.build_id);
	const cbox_str module_path = CBOX_TEXT_GET(into->module.path);
	char hex[2 * sizeof(into->module.build_id.bytes) + 1];
	char path[PATH_MAX];

	cbox_hex_encode(hex, (const uint8_t *)build_id.bytes, build_id.size);
	(void)snprintf(path, sizeof(path), "/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
	if (!load_file(into, path)) {
		(void)snprintf(path, sizeof(path), "%.*s", (int)module_path.size, module_path.bytes);
		load_file(into, path);
	}
}

static image *image_of(const cbox_module *module)
{
	for (size_t i = 0; i < cache.image_count; i++) {
		image *known = &cache.images[i];

		/* A build that was not found at one path may still be at another. */
		if (cbox_str_equals(CBOX_TEXT_GET(known->module.build_id), CBOX_TEXT_GET(module->build_id)) &&
		    (known->session != NULL ||
		     cbox_str_equals(CBOX_TEXT_GET(known->module.path), CBOX_TEXT_GET(module->path)))) {
			return known;
		}
	}
	if (cache.image_count == MAX_IMAGES) {
		cbox_symbols_forget();
	}

	image *added = &cache.images[cache.image_count++];
	*added = (image){.module = *module};
	load(added);
	return added;
}

static int compare_answers(const void *a, const void *b)
{
	const answer *left = a;
	const answer *right = b;

	return (left->offset > right->offset) - (left->offset < right->offset);
}

static const char *look_up(Dwfl_Module *symbols, uint64_t offset)
{
	GElf_Off within;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(symbols, offset, &within, &symbol, NULL, NULL, NULL);

	/* In a stripped file, the nearest label before an address says nothing about it. */
	return name != NULL && within < symbol.st_size ? name : NULL;
}

const char *cbox_symbols_find(const cbox_module *module, uint64_t offset)
{
	if (module->build_id.size == 0) {
		return NULL;
	}
	if (cache.answer_count == MAX_ANSWERS) {
		cbox_symbols_forget();
	}

	image *holder = image_of(module);
	if (holder->session == NULL) {
		return NULL;
	}

	answer *const *known = tfind(&(answer){.offset = offset}, &holder->answers, compare_answers);
	if (known == NULL) {
		answer *added = cbox_allocate(1, sizeof(*added));

		*added = (answer){offset, look_up(holder->symbols, offset)};
		known = cbox_need(tsearch(added, &holder->answers, compare_answers));
		cache.answer_count++;
	}
	return (*known)->name;
}

void cbox_symbols_forget(void)
{
	for (size_t i = 0; i < cache.image_count; i++) {
		tdestroy(cache.images[i].answers, free);
		dwfl_end(cache.images[i].session);
	}
	cache.image_count = 0;
	cache.answer_count = 0;
}
