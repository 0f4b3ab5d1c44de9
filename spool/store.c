#include "store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "packing.h"

/* <time>-<id>.<kind>[.rejected], so that names sort oldest first. */
#define TIME_DIGITS 20
#define ID_AT (TIME_DIGITS + 1)
#define KIND_AT (ID_AT + 2 * CBOX_ID_SIZE + 1)
#define REJECTED ".rejected"

void cbox_path_of(cbox_path *out, cbox_area area, const char *name)
{
	char *slash = stpcpy(out->path, cbox_area_name(area));
	const size_t size = strnlen(name, NAME_MAX);

	*slash = '/';
	out->name = memcpy(slash + 1, name, size);
	slash[1 + size] = '\0';
}

void cbox_entry_path(cbox_path *out, cbox_area area, const cbox_entry *entry)
{
	char id[2 * CBOX_ID_SIZE + 1];
	char name[KIND_AT + 16 + sizeof(REJECTED)];

	cbox_hex_encode(id, entry->id, CBOX_ID_SIZE);
	(void)snprintf(name, sizeof(name), "%0*" PRIu64 "-%s.%s%s", TIME_DIGITS, entry->time_ns, id,
		       cbox_kind_name(entry->kind), entry->is_rejected ? REJECTED : "");
	cbox_path_of(out, area, name);
}

cbox_entry cbox_entry_of(const cbox_record *record)
{
	cbox_entry entry = {
		.time_ns = record->time_ns,
		.size = (uint32_t)cbox_record_size(record),
		.kind = (uint16_t)record->kind,
	};

	memcpy(entry.id, record->id, sizeof(entry.id));
	return entry;
}

bool cbox_entry_parse(const char *name, cbox_entry *out)
{
	if (strspn(name, "0123456789") != TIME_DIGITS || name[TIME_DIGITS] != '-' ||
	    strspn(name + ID_AT, "0123456789abcdef") != (size_t)2 * CBOX_ID_SIZE || name[KIND_AT - 1] != '.') {
		return false;
	}

	const char *suffix = strchrnul(name + KIND_AT, '.');
	char kind[16] = "";

	memcpy(kind, name + KIND_AT, CBOX_MIN((size_t)(suffix - name - KIND_AT), sizeof(kind) - 1));
	errno = 0;
	*out = (cbox_entry){
		.time_ns = strtoull(name, NULL, 10),
		.kind = (uint16_t)cbox_kind_parse(kind),
		.is_rejected = strcmp(suffix, REJECTED) == 0,
	};
	return errno == 0 && out->kind != CBOX_KIND_ANY && strcmp(kind, cbox_kind_name(out->kind)) == 0 &&
	       (suffix[0] == '\0' || out->is_rejected) &&
	       cbox_hex_decode(out->id, CBOX_ID_SIZE, (cbox_str){name + ID_AT, (size_t)2 * CBOX_ID_SIZE});
}

int cbox_entry_compare(const void *a, const void *b)
{
	const cbox_entry *left = a;
	const cbox_entry *right = b;

	if (left->time_ns != right->time_ns) {
		return left->time_ns < right->time_ns ? -1 : 1;
	}
	return memcmp(left->id, right->id, sizeof(left->id));
}

int cbox_store_visit(cbox_spool *spool, cbox_area area, cbox_visitor visit, void *context)
{
	const int fd = openat(spool->fd, cbox_area_name(area), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	int rc = 0;

	if (fd < 0) {
		return errno == ENOENT ? 0 : -errno;
	}
	DIR *dir = fdopendir(fd);
	if (dir == NULL) {
		rc = -errno;
		close(fd);
		return rc;
	}

	while (rc == 0) {
		errno = 0;
		const struct dirent *item = readdir(dir);

		if (item == NULL) {
			rc = -errno;
			break;
		}
		if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0) {
			rc = visit(spool, item->d_name, context);
		}
	}
	closedir(dir);
	return rc;
}

int cbox_buffer_reserve(cbox_buffer *buffer, size_t size)
{
	if (size <= buffer->capacity) {
		return 0;
	}

	const size_t capacity = CBOX_MAX(size, 2 * buffer->capacity);
	void *bytes = realloc(buffer->bytes, capacity);
	if (bytes == NULL) {
		return -ENOMEM;
	}
	*buffer = (cbox_buffer){bytes, capacity};
	return 0;
}

typedef struct {
	cbox_kind kind;
	cbox_buffer items;
	size_t count;
} listing;

static int list_one(cbox_spool *spool, const char *name, void *context)
{
	listing *list = context;
	cbox_entry entry;

	(void)spool;
	if (!cbox_entry_parse(name, &entry) || (list->kind != CBOX_KIND_ANY && entry.kind != list->kind)) {
		return 0;
	}

	const int rc = cbox_buffer_reserve(&list->items, (list->count + 1) * sizeof(entry));
	if (rc == 0) {
		((cbox_entry *)list->items.bytes)[list->count++] = entry;
	}
	return rc;
}

int cbox_store_list(cbox_spool *spool, cbox_area area, cbox_kind kind, cbox_entries *out)
{
	listing list = {.kind = kind};
	const int rc = cbox_store_visit(spool, area, list_one, &list);

	*out = (cbox_entries){NULL, 0};
	if (rc < 0) {
		free(list.items.bytes);
		return rc;
	}
	if (list.count > 0) {
		qsort(list.items.bytes, list.count, sizeof(cbox_entry), cbox_entry_compare);
	}
	*out = (cbox_entries){list.items.bytes, list.count};
	return 0;
}

int cbox_store_stat(cbox_spool *spool, cbox_area area, const char *name, struct stat *st)
{
	cbox_path path;

	cbox_path_of(&path, area, name);
	return fstatat(spool->fd, path.path, st, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : 0;
}

/* Returns the size read. A large file is judged by its header before any memory goes to it. */
static ssize_t read_whole(int fd, size_t size, cbox_buffer *buffer, const char **problem)
{
	if (size > buffer->capacity || size == 0) {
		cbox_header header;
		const ssize_t got = cbox_file_read(fd, &header, sizeof(header), 0);
		int rc = (int)got;

		if (got >= 0) {
			rc = cbox_record_check_header(&header, (size_t)got < sizeof(header) ? (size_t)got : size,
						      problem);
		}
		if (rc < 0 || (rc = cbox_buffer_reserve(buffer, size)) < 0) {
			return rc;
		}
	}
	return cbox_file_read(fd, buffer->bytes, size, 0);
}

/* Returns the file's size. */
static ssize_t read_record(cbox_spool *spool, const cbox_path *path, cbox_buffer *buffer, cbox_record *out,
			   const char **problem)
{
	struct stat st;
	const int fd = cbox_file_open(spool->fd, path->path, O_RDONLY, &st);
	ssize_t size = fd;

	*problem = NULL;
	if (fd == -ENODEV) {
		*problem = "not a regular file";
		return -EBADMSG;
	}
	if (fd >= 0) {
		size = read_whole(fd, (size_t)st.st_size, buffer, problem);
		close(fd);
	}
	if (size < 0) {
		*problem = *problem != NULL ? *problem : strerror((int)-size);
		return size;
	}

	const int rc = cbox_record_unpack(buffer, (size_t)size, out, problem);
	return rc < 0 ? rc : size;
}

int cbox_store_read(cbox_spool *spool, cbox_area area, cbox_entry *entry, cbox_buffer *buffer, cbox_record *out,
		    const char **problem)
{
	cbox_path path;

	cbox_entry_path(&path, area, entry);
	const ssize_t size = read_record(spool, &path, buffer, out, problem);
	if (size < 0) {
		return (int)size;
	}
	entry->size = (uint32_t)size;
	return 0;
}

static int write_record(int fd, const void *record)
{
	return cbox_record_write(fd, record);
}

int cbox_store_write(cbox_spool *spool, cbox_area area, const cbox_record *record)
{
	const cbox_entry entry = cbox_entry_of(record);
	const int rc = cbox_file_check_size(entry.size);
	cbox_path draft;
	cbox_path path;

	cbox_entry_path(&draft, CBOX_TMP, &entry);
	cbox_entry_path(&path, area, &entry);
	return rc < 0 ? rc : cbox_file_replace(spool->fd, draft.path, path.path, write_record, record);
}

/* Moves a file to damaged/ and tells `notify`, unless another process did so first. */
static void set_aside(cbox_spool *spool, cbox_area area, const char *name, const char *problem)
{
	cbox_notice notice = {area, name, problem, "moved to damaged/", 0};
	char unique[NAME_MAX + 1];
	cbox_path from;
	cbox_path to;

	/* The time in the name keeps it from replacing an earlier one, and is what ages it. */
	(void)snprintf(unique, sizeof(unique), "%0*" PRId64 "-%.200s", TIME_DIGITS, cbox_clock_ns(CLOCK_REALTIME),
		       name);
	cbox_path_of(&from, area, name);
	cbox_path_of(&to, CBOX_DAMAGED, unique);
	if (renameat(spool->fd, from.path, spool->fd, to.path) < 0) {
		struct stat st;

		notice.error = errno;
		notice.outcome = "could not be moved to damaged/";
		if (cbox_store_stat(spool, area, name, &st) == -ENOENT) {
			return;
		}
	}
	cbox_spool_notify(spool, notice);
}

void cbox_store_reject(cbox_spool *spool, cbox_area area, const char *name, int error, const char *problem)
{
	if (error == -EBADMSG) {
		set_aside(spool, area, name, problem);
	} else if (error == -EPROTONOSUPPORT) {
		cbox_spool_notify(spool, (cbox_notice){area, name, problem, "left in place", 0});
	} else if (error != -ENOENT) {
		cbox_spool_notify(spool, (cbox_notice){area, name, problem, "left in place", -error});
	}
}

int cbox_store_load(cbox_spool *spool, cbox_area area, cbox_entry *entry, cbox_buffer *buffer, cbox_record *out)
{
	const char *problem;
	const int rc = cbox_store_read(spool, area, entry, buffer, out, &problem);

	if (rc < 0) {
		cbox_path path;

		cbox_entry_path(&path, area, entry);
		cbox_store_reject(spool, area, path.name, rc, problem);
	}
	return rc;
}

typedef struct {
	cbox_area area;
	cbox_buffer buffer;
} tidying;

static int tidy_one(cbox_spool *spool, const char *name, void *context)
{
	tidying *tidy = context;
	const char *problem;
	cbox_record record = {0};
	cbox_entry entry;
	cbox_path from;
	cbox_path to;

	if (cbox_entry_parse(name, &entry)) {
		return 0;
	}

	cbox_path_of(&from, tidy->area, name);
	const ssize_t size = read_record(spool, &from, &tidy->buffer, &record, &problem);
	if (size < 0) {
		cbox_store_reject(spool, tidy->area, name, (int)size, problem);
		return 0;
	}

	entry = cbox_entry_of(&record);
	cbox_entry_path(&to, tidy->area, &entry);
	if (renameat(spool->fd, from.path, spool->fd, to.path) < 0) {
		cbox_store_reject(spool, tidy->area, name, -errno, "it could not be given its proper name");
	}
	return 0;
}

int cbox_store_tidy(cbox_spool *spool, cbox_area area)
{
	tidying tidy = {.area = area};
	const int rc = cbox_store_visit(spool, area, tidy_one, &tidy);

	free(tidy.buffer.bytes);
	return rc;
}
