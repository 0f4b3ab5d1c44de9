#include "summary.h"

#include <fcntl.h>
#include <unistd.h>

#include "file.h"

/* One read of this size gets the fixed sections, and a short stack. */
#define READ_AHEAD 4096

/* The buffer holds the sections kept so far, and after them bytes that were read ahead. */
typedef struct {
	int fd;
	cbox_buffer *buffer;
	size_t kept;
	size_t ahead;
	size_t offset; /* In the file, of the first byte that is neither kept nor skipped. */
	size_t file_size;
} reader;

static char *next_bytes(const reader *in)
{
	return (char *)in->buffer->bytes + in->kept;
}

static bool fetch(reader *in, size_t size)
{
	if (size <= in->ahead) {
		return true;
	}
	if (size > in->file_size - in->offset) {
		return false;
	}

	const size_t wanted = CBOX_MIN(size + READ_AHEAD, in->file_size - in->offset);
	const size_t missing = wanted - in->ahead;
	if (cbox_buffer_reserve(in->buffer, in->kept + wanted) < 0 ||
	    cbox_file_read(in->fd, next_bytes(in) + in->ahead, missing, (off_t)(in->offset + in->ahead)) !=
		    (ssize_t)missing) {
		return false;
	}
	in->ahead = wanted;
	return true;
}

static bool keep(reader *in, size_t size)
{
	if (!fetch(in, size)) {
		return false;
	}
	in->kept += size;
	in->ahead -= size;
	in->offset += size;
	return true;
}

static bool skip(reader *in, size_t size)
{
	const size_t dropped = CBOX_MIN(size, in->ahead);

	in->ahead -= dropped;
	memmove(next_bytes(in), next_bytes(in) + dropped, in->ahead);
	in->offset += size;
	return in->offset <= in->file_size;
}

/* What a summary needs is written first. Any other order fails to decode, or gives a shorter summary. */
static bool gather(reader *in, cbox_kind kind)
{
	const bool has_call_tree = cbox_kind_has_call_tree(kind);
	const char *problem;

	if (!keep(in, sizeof(cbox_header)) ||
	    cbox_record_check_header(in->buffer->bytes, in->file_size, &problem) < 0) {
		return false;
	}
	while (in->offset < in->file_size) {
		if (!fetch(in, sizeof(cbox_section))) {
			return false;
		}

		const cbox_section section = *(const cbox_section *)next_bytes(in);
		const size_t size = cbox_section_span(&section);
		const bool is_names = section.type == CBOX_SECTION_TEXT || section.type == CBOX_SECTION_FRAMES;
		if (section.type == CBOX_SECTION_BREADCRUMBS || section.type == CBOX_SECTION_NODES ||
		    section.type == CBOX_SECTION_PACKED) {
			return true;
		}
		if (!(has_call_tree && is_names ? skip(in, size) : keep(in, size))) {
			return false;
		}
	}
	return true;
}

bool cbox_summary_read(cbox_spool *spool, cbox_area area, const cbox_entry *entry, cbox_buffer *buffer,
		       cbox_record *out)
{
	const char *problem;
	cbox_path path;
	struct stat st;

	cbox_entry_path(&path, area, entry);
	const int fd = cbox_file_open(spool->fd, path.path, O_RDONLY, &st);
	if (fd < 0) {
		return false;
	}

	reader in = {.fd = fd, .buffer = buffer, .file_size = (size_t)st.st_size};
	const bool is_gathered = gather(&in, entry->kind);
	close(fd);
	return is_gathered && cbox_record_decode_sections(buffer->bytes, in.kept, out, &problem) == 0 &&
	       out->kind == entry->kind;
}
