/* Record files in pending/ and history/: their names, listing and reading. */
#ifndef CBOX_STORE_H
#define CBOX_STORE_H

#include <sys/stat.h>

#include "record.h"
#include "spool.h"

/* What a file's name says, which is enough to find it. */
typedef struct {
	uint64_t time_ns;
	uint8_t id[CBOX_ID_SIZE];
	uint32_t size; /* 0 until the file has been read. */
	uint16_t kind;
	bool is_rejected; /* It went to history because a receiver would not take it. */
} cbox_entry;

typedef struct {
	cbox_entry *items; /* The caller frees this. */
	size_t count;
} cbox_entries;

/* Grows as needed and can be reused. Start with zeros; the caller frees `bytes`. */
typedef struct {
	void *bytes;
	size_t capacity;
} cbox_buffer;

/* Makes room for `size` bytes, keeping what is there. */
CBOX_MUST_CHECK int cbox_buffer_reserve(cbox_buffer *buffer, size_t size);

/* Relative to the user's directory. `name` points at the last part of `path`. */
typedef struct {
	char path[NAME_MAX + 16];
	const char *name;
} cbox_path;

void cbox_path_of(cbox_path *out, cbox_area area, const char *name);
void cbox_entry_path(cbox_path *out, cbox_area area, const cbox_entry *entry);
cbox_entry cbox_entry_of(const cbox_record *record);

/* False if this is not the name of a record file. */
bool cbox_entry_parse(const char *name, cbox_entry *out);

/* For qsort(): oldest first. */
int cbox_entry_compare(const void *a, const void *b);

/* Calls `visit` for each name in an area, until one call returns nonzero, which is then returned. */
typedef int (*cbox_visitor)(cbox_spool *spool, const char *name, void *context);
CBOX_MUST_CHECK int cbox_store_visit(cbox_spool *spool, cbox_area area, cbox_visitor visit, void *context);

/* Does not follow a symlink. */
CBOX_MUST_CHECK int cbox_store_stat(cbox_spool *spool, cbox_area area, const char *name, struct stat *st);

/* Lists the records of `kind` (or CBOX_KIND_ANY), oldest first. Opens none of them. */
CBOX_MUST_CHECK int cbox_store_list(cbox_spool *spool, cbox_area area, cbox_kind kind, cbox_entries *out);

/*
 * Reads and decodes a record into `buffer`, and sets entry->size. Never blocks
 * on a FIFO. Returns -ENOENT if the file has gone, as when another drain took
 * it. On any failure *problem says why: see cbox_record_decode().
 */
CBOX_MUST_CHECK int cbox_store_read(cbox_spool *spool, cbox_area area, cbox_entry *entry, cbox_buffer *buffer,
				    cbox_record *out, const char **problem);

/*
 * The same, but deals with a file that cannot be used, and tells `notify`: a
 * damaged one moves to damaged/, and a newer or unreadable one stays.
 */
CBOX_MUST_CHECK int cbox_store_load(cbox_spool *spool, cbox_area area, cbox_entry *entry, cbox_buffer *buffer,
				    cbox_record *out);

/* The record appears by a rename, so that no reader sees half of it. This minds no bounds. */
CBOX_MUST_CHECK int cbox_store_write(cbox_spool *spool, cbox_area area, const cbox_record *record);

/* Gives each record that was copied into `area` its proper name, and deals with other strays as above. */
CBOX_MUST_CHECK int cbox_store_tidy(cbox_spool *spool, cbox_area area);

/* Deals, as above, with a file whose reading gave `error` (-errno) and `problem`. */
void cbox_store_reject(cbox_spool *spool, cbox_area area, const char *name, int error, const char *problem);

#endif
