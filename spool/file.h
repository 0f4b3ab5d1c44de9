/* File access that cannot block on, follow or be killed by what it finds. All return -errno on failure. */
#ifndef CBOX_FILE_H
#define CBOX_FILE_H

#include <sys/stat.h>
#include <sys/types.h>

#include "base.h"

/*
 * Opens a regular file and returns its descriptor; O_CREAT makes it private.
 * Returns -ENODEV for anything else: a FIFO, a symlink, a directory.
 */
CBOX_MUST_CHECK int cbox_file_open(int dir_fd, const char *path, int flags, struct stat *st);

/* Reads from `offset` until `size` bytes are in or the file ends. Returns how many. */
CBOX_MUST_CHECK ssize_t cbox_file_read(int fd, void *bytes, size_t size, off_t offset);

/* Has `fill` write a file at `draft`, and renames that to `path`, so that no reader sees half of it. */
CBOX_MUST_CHECK int cbox_file_replace(int dir_fd, const char *draft, const char *path,
				      int (*fill)(int fd, const void *content), const void *content);

/* -EFBIG if a file of this size would pass RLIMIT_FSIZE, for which the kernel sends a fatal SIGXFSZ. */
CBOX_MUST_CHECK int cbox_file_check_size(size_t size);

/* Maps the file's first `size` bytes, shared. Blocks are reserved first: a store into a hole on a full disk is SIGBUS.
 */
CBOX_MUST_CHECK int cbox_file_map(int fd, const struct stat *st, size_t size, void **out);

#endif
