#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int cbox_file_open(int dir_fd, const char *path, int flags, struct stat *st)
{
	const int fd = openat(dir_fd, path, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
	int rc = 0;

	if (fd < 0) {
		return errno == ELOOP || errno == EISDIR || errno == ENXIO ? -ENODEV : -errno;
	}

	if (fstat(fd, st) < 0) {
		rc = -errno;
	} else if (!S_ISREG(st->st_mode)) {
		rc = -ENODEV;
	} else if ((flags & O_CREAT) && (st->st_mode & 0600) != 0600) {
		/* The program's umask must not lock us out of our own file. */
		rc = fchmod(fd, 0600) < 0 ? -errno : 0;
	}
	if (rc < 0) {
		close(fd);
		return rc;
	}
	return fd;
}

ssize_t cbox_file_read(int fd, void *bytes, size_t size, off_t offset)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t got = pread(fd, (char *)bytes + done, size - done, offset + (off_t)done);

		if (got == 0) {
			break;
		}
		if (got > 0) {
			done += (size_t)got;
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return (ssize_t)done;
}

int cbox_file_check_size(size_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur ? -EFBIG : 0;
}

static int reserve_blocks(int fd, size_t size)
{
	int rc = cbox_file_check_size(size);

	if (rc == 0) {
		do {
			rc = -posix_fallocate(fd, 0, (off_t)size);
		} while (rc == -EINTR);
	}
	return rc;
}

int cbox_file_map(int fd, const struct stat *st, size_t size, void **out)
{
	if ((size_t)st->st_size < size || (size_t)st->st_blocks * 512 < size) {
		const int rc = reserve_blocks(fd, size);

		if (rc < 0) {
			return rc;
		}
	}

	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED) {
		return -errno;
	}
	*out = map;
	return 0;
}

int cbox_file_replace(int dir_fd, const char *draft, const char *path, int (*fill)(int fd, const void *content),
		      const void *content)
{
	struct stat st;
	const int fd = cbox_file_open(dir_fd, draft, O_WRONLY | O_CREAT | O_TRUNC, &st);

	if (fd < 0) {
		return fd;
	}
	int rc = fill(fd, content);
	if (close(fd) < 0 && rc == 0) {
		rc = -errno;
	}
	if (rc == 0 && renameat(dir_fd, draft, dir_fd, path) < 0) {
		rc = -errno;
	}
	if (rc < 0) {
		unlinkat(dir_fd, draft, 0);
	}
	return rc;
}
