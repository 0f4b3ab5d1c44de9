#include "mapping.h"

#include <stdio.h>
#include <sys/mman.h>

int cbox_mapping_open(cbox_mapping *out, int fd, const struct stat *st, size_t size, const char *directory,
		      const char *name)
{
	const int rc = cbox_file_map(fd, st, size, &out->bytes);

	if (rc == 0) {
		/* No read-ahead: most of these files is never touched. */
		madvise(out->bytes, size, MADV_RANDOM);
		out->size = size;
		out->device = st->st_dev;
		out->inode = st->st_ino;
		(void)snprintf(out->path, sizeof(out->path), "%s/%s", directory, name);
	}
	return rc;
}

void cbox_mapping_close(cbox_mapping *mapping)
{
	void *bytes = mapping->bytes;

	mapping->bytes = NULL;
	if (bytes != NULL) {
		munmap(bytes, mapping->size);
	}
}

bool cbox_mapping_is_intact(const cbox_mapping *mapping)
{
	struct stat st;

	return mapping->bytes != NULL && lstat(mapping->path, &st) == 0 && st.st_dev == mapping->device &&
	       st.st_ino == mapping->inode && (size_t)st.st_size >= mapping->size;
}

bool cbox_mapping_absorb_fault_sigsafe(cbox_mapping *mapping, const void *address)
{
	if (mapping->bytes == NULL || (uintptr_t)address - (uintptr_t)mapping->bytes >= mapping->size) {
		return false;
	}
	mapping->path[0] = '\0';
	return mmap(mapping->bytes, mapping->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		    0) != MAP_FAILED;
}
