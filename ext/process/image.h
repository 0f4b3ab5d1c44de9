/* The program and the libraries as they are loaded in this process. These take the loader's lock. */
#ifndef CBOX_IMAGE_H
#define CBOX_IMAGE_H

#include <link.h>

#include "spool/base.h"

typedef struct {
	uintptr_t bias;
	uintptr_t end;
	const char *path; /* Empty for the program itself. */
	const ElfW(Phdr) * segments;
	size_t segment_count;
} cbox_image;

/* Finds the one that `address` is in. */
bool cbox_image_find(uintptr_t address, cbox_image *out);

/* Empty if it has none. */
cbox_str cbox_image_build_id(const cbox_image *image);

/* The table entry through which one image calls a function of another. */
typedef struct {
	void **entry;
	bool is_bound; /* Otherwise it still leads to the loader. */
	bool is_read_only;
} cbox_import;

/* Finds the import of `symbol` by the image that `address` is in. */
bool cbox_import_find(uintptr_t address, const char *symbol, cbox_import *out);
bool cbox_import_set(const cbox_import *import, void *target);

#endif
