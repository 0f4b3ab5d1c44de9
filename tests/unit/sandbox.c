#include "sandbox.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

cbox_spool spool;
unsigned notice_count;

static char root[64];
static char directory[96];

void sandbox_make_root(void)
{
	snprintf(root, sizeof(root), "/tmp/cbox-unit-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(root));
	assert_ok(chmod(root, 0755));
}

static int remove_file(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	(void)st, (void)type, (void)walk;
	return remove(path);
}

void sandbox_remove_root(void)
{
	assert_ok(nftw(root, remove_file, 16, FTW_DEPTH | FTW_PHYS));
}

void sandbox_enter(void)
{
	umask(022);
	snprintf(directory, sizeof(directory), "%s/XXXXXX", root);
	ck_assert_ptr_nonnull(mkdtemp(directory));
	assert_ok(chmod(directory, 0755));
	assert_ok(chdir(directory));
}

const char *sandbox_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return path;
}

static void count_notice(const cbox_spool *source, const cbox_notice *notice)
{
	(void)source;
	ck_assert_str_ne(notice->problem, "");
	notice_count++;
}

void open_spool(void)
{
	assert_ok(cbox_spool_create(&spool, sandbox_path("base")));
	spool.notify = count_notice;
}

static int count_name(cbox_spool *source, const char *name, void *count)
{
	(void)source, (void)name;
	++*(unsigned *)count;
	return 0;
}

unsigned count_files(cbox_area area)
{
	unsigned count = 0;

	assert_ok(cbox_store_visit(&spool, area, count_name, &count));
	return count;
}

unsigned count_records(cbox_area area, cbox_kind kind)
{
	cbox_entries entries;

	assert_ok(cbox_store_list(&spool, area, kind, &entries));
	free(entries.items);
	return (unsigned)entries.count;
}

bool holds_record(cbox_area area, cbox_kind kind, uint32_t number)
{
	const cbox_record record = numbered_record(kind, number);
	const cbox_entry entry = cbox_entry_of(&record);
	cbox_path path;

	cbox_entry_path(&path, area, &entry);
	return faccessat(spool.fd, path.path, F_OK, 0) == 0;
}

int add_record(cbox_kind kind, uint32_t number)
{
	const cbox_record record = numbered_record(kind, number);

	return cbox_pending_add(&spool, &record);
}

cbox_record read_oldest(cbox_area area, cbox_kind kind, cbox_entry *entry)
{
	static cbox_buffer buffer;
	const char *problem;
	cbox_entries entries;
	cbox_record record;

	assert_ok(cbox_store_list(&spool, area, kind, &entries));
	ck_assert_uint_gt(entries.count, 0);
	*entry = entries.items[0];
	free(entries.items);
	assert_ok(cbox_store_read(&spool, area, entry, &buffer, &record, &problem));
	return record;
}

cbox_entry deliver_oldest(cbox_kind kind)
{
	cbox_entry entry;

	assert_ok(cbox_pending_lock(&spool, true));
	read_oldest(CBOX_PENDING, kind, &entry);
	assert_ok(cbox_pending_deliver(&spool, &entry));
	cbox_pending_unlock(&spool);
	return entry;
}

static blob read_and_close(int fd)
{
	struct stat st;

	ck_assert_int_ge(fd, 0);
	assert_ok(fstat(fd, &st));
	blob contents = {malloc((size_t)st.st_size), (size_t)st.st_size};
	ck_assert_int_eq(pread(fd, contents.bytes, contents.size, 0), st.st_size);
	close(fd);
	return contents;
}

blob blob_read(const char *path)
{
	return read_and_close(open(path, O_RDONLY | O_CLOEXEC));
}

blob blob_of_record(const cbox_record *record)
{
	int fd = memfd_create("record", MFD_CLOEXEC);

	assert_ok(cbox_record_write(fd, record));
	return read_and_close(fd);
}

void blob_write(blob contents, cbox_area area, const char *name)
{
	cbox_path path;

	cbox_path_of(&path, area, name);
	int fd = openat(spool.fd, path.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	ck_assert_int_eq(write(fd, contents.bytes, contents.size), (ssize_t)contents.size);
	close(fd);
}

void blob_seal(blob contents)
{
	cbox_header *header = (cbox_header *)contents.bytes;

	header->length = (uint32_t)contents.size;
	header->checksum = 0;
	header->checksum = (uint32_t)crc32_z(0, contents.bytes, contents.size);
}

pid_t spawn(void (*work)(unsigned), unsigned argument)
{
	pid_t pid = fork();

	if (pid == 0) {
		work(argument);
		_exit(EXIT_SUCCESS);
	}
	ck_assert_int_gt(pid, 0);
	return pid;
}

void assert_exits_cleanly(pid_t pid)
{
	int status;

	ck_assert_int_eq(waitpid(pid, &status, 0), pid);
	ck_assert_int_eq(status, 0);
}
