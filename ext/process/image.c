#include "image.h"

#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define JUMP_SLOT R_X86_64_JUMP_SLOT
#define GLOBAL_DATA R_X86_64_GLOB_DAT
#elif defined(__aarch64__)
#define JUMP_SLOT R_AARCH64_JUMP_SLOT
#define GLOBAL_DATA R_AARCH64_GLOB_DAT
#endif

static void *pointer_to(uintptr_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr): the loader gives addresses as integers. */
}

static bool segment_holds(const cbox_image *image, const ElfW(Phdr) * segment, uintptr_t address)
{
	return address - image->bias - segment->p_vaddr < segment->p_memsz;
}

static bool image_holds(const cbox_image *image, uintptr_t address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].p_type == PT_LOAD && segment_holds(image, &image->segments[i], address)) {
			return true;
		}
	}
	return false;
}

typedef struct {
	uintptr_t address;
	cbox_image *image;
} search;

static int match_image(struct dl_phdr_info *info, size_t size, void *context)
{
	const search *wanted = context;

	(void)size;
	*wanted->image = (cbox_image){info->dlpi_addr, 0, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum};
	return image_holds(wanted->image, wanted->address);
}

bool cbox_image_find(uintptr_t address, cbox_image *out)
{
	search wanted = {address, out};

	if (dl_iterate_phdr(match_image, &wanted) == 0) {
		return false;
	}
	for (size_t i = 0; i < out->segment_count; i++) {
		if (out->segments[i].p_type == PT_LOAD) {
			out->end = out->bias + out->segments[i].p_vaddr + out->segments[i].p_memsz;
		}
	}
	return true;
}

static cbox_str find_build_id_in(const char *notes, size_t size, size_t alignment)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
		const size_t body = (at + sizeof(*note) + note->n_namesz + alignment - 1) & ~(alignment - 1);

		if (note->n_type == NT_GNU_BUILD_ID && body + note->n_descsz <= size &&
		    cbox_str_equals((cbox_str){(const char *)(note + 1), note->n_namesz}, CBOX_LITERAL("GNU\0"))) {
			return (cbox_str){notes + body, note->n_descsz};
		}
		at = (body + note->n_descsz + alignment - 1) & ~(alignment - 1);
	}
	return CBOX_LITERAL("");
}

cbox_str cbox_image_build_id(const cbox_image *image)
{
	cbox_str id = CBOX_LITERAL("");

	for (size_t i = 0; i < image->segment_count && id.size == 0; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];

		if (segment->p_type == PT_NOTE) {
			id = find_build_id_in(pointer_to(image->bias + segment->p_vaddr), segment->p_memsz,
					      segment->p_align == 8 ? 8 : 4);
		}
	}
	return id;
}

static const ElfW(Phdr) * find_segment(const cbox_image *image, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].p_type == type) {
			return &image->segments[i];
		}
	}
	return NULL;
}

/* 0 if the image has no such entry. */
static uintptr_t dynamic_value(const cbox_image *image, ElfW(Sxword) tag)
{
	const ElfW(Phdr) *segment = find_segment(image, PT_DYNAMIC);

	for (const ElfW(Dyn) *entry = segment != NULL ? pointer_to(image->bias + segment->p_vaddr) : NULL;
	     entry != NULL && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag) {
			return entry->d_un.d_val;
		}
	}
	return 0;
}

/* glibc adds the bias to these in place, and musl does not. */
static const void *dynamic_table(const cbox_image *image, ElfW(Sxword) tag)
{
	const uintptr_t value = dynamic_value(image, tag);

	return value == 0 ? NULL : pointer_to(image_holds(image, value) ? value : image->bias + value);
}

static void **find_entry(const cbox_image *image, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag, size_t first,
			 const char *symbol)
{
	const ElfW(Rela) *relocations = dynamic_table(image, table_tag);
	const ElfW(Sym) *symbols = dynamic_table(image, DT_SYMTAB);
	const char *names = dynamic_table(image, DT_STRTAB);
	const size_t count = dynamic_value(image, size_tag) / sizeof(*relocations);

	if (relocations == NULL || symbols == NULL || names == NULL) {
		return NULL;
	}
	for (size_t i = first; i < count; i++) {
		const uint64_t info = relocations[i].r_info;

		if ((ELF64_R_TYPE(info) == JUMP_SLOT || ELF64_R_TYPE(info) == GLOBAL_DATA) &&
		    strcmp(names + symbols[ELF64_R_SYM(info)].st_name, symbol) == 0) {
			return pointer_to(image->bias + relocations[i].r_offset);
		}
	}
	return NULL;
}

static uintptr_t page_of(uintptr_t address)
{
	return address & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
}

bool cbox_import_find(uintptr_t address, const char *symbol, cbox_import *out)
{
	cbox_image image;

	if (!cbox_image_find(address, &image)) {
		return false;
	}
	out->entry = find_entry(&image, DT_JMPREL, DT_PLTRELSZ, 0, symbol);
	if (out->entry == NULL) {
		/* Code built with -fno-plt. The many relocations that name no symbol come first. */
		out->entry = find_entry(&image, DT_RELA, DT_RELASZ, dynamic_value(&image, DT_RELACOUNT), symbol);
	}
	if (out->entry == NULL) {
		return false;
	}

	/* The loader protects whole pages only, so the segment's last part may be writable. */
	const ElfW(Phdr) *relro = find_segment(&image, PT_GNU_RELRO);
	out->is_read_only = relro != NULL && segment_holds(&image, relro, (uintptr_t)out->entry) &&
			    (uintptr_t)out->entry < page_of(image.bias + relro->p_vaddr + relro->p_memsz);
	out->is_bound = !image_holds(&image, (uintptr_t)*out->entry);
	return true;
}

bool cbox_import_set(const cbox_import *import, void *target)
{
	void *page = pointer_to(page_of((uintptr_t)import->entry));

	if (import->is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) < 0) {
		return false;
	}
	__atomic_store_n(import->entry, target, __ATOMIC_RELEASE);
	if (import->is_read_only) {
		mprotect(page, 1, PROT_READ);
	}
	return true;
}
