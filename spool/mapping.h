/* A spool file that a process keeps mapped for long, and that someone may remove or cut meanwhile. */
#ifndef CBOX_MAPPING_H
#define CBOX_MAPPING_H

#include <limits.h>

#include "file.h"

typedef struct {
	void *bytes; /* NULL if nothing is mapped. */
	size_t size;
	dev_t device;
	ino_t inode;
	char path[PATH_MAX + 32];
} cbox_mapping;

/* Maps `fd`, which is `name` under `directory`. The caller may then close it. */
CBOX_MUST_CHECK int cbox_mapping_open(cbox_mapping *out, int fd, const struct stat *st, size_t size,
				      const char *directory, const char *name);

/* Accepts one with nothing mapped. */
void cbox_mapping_close(cbox_mapping *mapping);

/* False once the file has been removed, replaced or cut, so that no reader would see what is stored. */
bool cbox_mapping_is_intact(const cbox_mapping *mapping);

/*
 * True if a SIGBUS at `address` was this mapping's doing: its file was cut, or
 * its disk failed. Plain memory has then taken its place, and it is no longer intact.
 */
bool cbox_mapping_absorb_fault_sigsafe(cbox_mapping *mapping, const void *address);

#endif
