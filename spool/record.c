#include "record.h"

#include <errno.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <zlib.h>

#define ALIGNMENT 8
#define SINGLE SIZE_MAX

/* Where each section goes in a cbox_record. Writing and reading both follow this table. */
typedef struct {
	cbox_section_type type;
	size_t item_size;
	size_t pointer_at;
	size_t count_at; /* SINGLE for a section that is one struct. */
} section_plan;

#define ONE(type, item, field) \
	{ \
		type, sizeof(item), offsetof(cbox_record, field), SINGLE \
	}
#define MANY(type, item, field, count) \
	{ \
		type, sizeof(item), offsetof(cbox_record, field), offsetof(cbox_record, count) \
	}

static const section_plan plans[] = {
	ONE(CBOX_SECTION_STAMP, cbox_stamp, stamp),
	ONE(CBOX_SECTION_UNIT, cbox_unit, unit),
	ONE(CBOX_SECTION_DEATH, cbox_death, death),
	ONE(CBOX_SECTION_FAULT, cbox_fault, fault),
	MANY(CBOX_SECTION_TEXT, char, tree.text, tree.text_size),
	MANY(CBOX_SECTION_FRAMES, cbox_frame, tree.frames, tree.frame_count),
	MANY(CBOX_SECTION_NATIVE_FRAMES, cbox_native_frame, native_frames, native_frame_count),
	MANY(CBOX_SECTION_MODULES, cbox_module, modules, module_count),
	MANY(CBOX_SECTION_BREADCRUMBS, cbox_crumb, crumbs, crumb_count),
	ONE(CBOX_SECTION_PROFILE, cbox_profile, profile),
	ONE(CBOX_SECTION_TRACE, cbox_trace_totals, trace),
	ONE(CBOX_SECTION_CAPTURE, cbox_capture, capture),
	MANY(CBOX_SECTION_PACKED, uint8_t, packed, packed_size), /* A summary stops at this or the next. */
	MANY(CBOX_SECTION_NODES, cbox_node, tree.nodes, tree.node_count),
	MANY(CBOX_SECTION_COSTS, uint64_t, tree.costs, tree.cost_count),
	MANY(CBOX_SECTION_OPERATIONS, cbox_operation, operations, operation_count),
	ONE(CBOX_SECTION_DROPPED, cbox_dropped, dropped),
	MANY(CBOX_SECTION_DETAILS, char, details, details_size),
};

static size_t padded(size_t size)
{
	return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

size_t cbox_section_span(const cbox_section *section)
{
	return sizeof(*section) + padded(section->size);
}

/* Empty if the record lacks the section. */
static struct iovec section_get(const cbox_record *record, const section_plan *plan)
{
	void *items;
	uint32_t count = 1;

	memcpy(&items, (const char *)record + plan->pointer_at, sizeof(items));
	if (plan->count_at != SINGLE) {
		memcpy(&count, (const char *)record + plan->count_at, sizeof(count));
	}
	return (struct iovec){items, items != NULL ? count * plan->item_size : 0};
}

static bool section_set(cbox_record *record, const section_plan *plan, const void *items, uint32_t size)
{
	const uint32_t count = (uint32_t)(size / plan->item_size);

	if (plan->count_at == SINGLE ? count == 0 : size % plan->item_size != 0) {
		return false;
	}
	memcpy((char *)record + plan->pointer_at, &items, sizeof(items));
	if (plan->count_at != SINGLE) {
		memcpy((char *)record + plan->count_at, &count, sizeof(count));
	}
	return true;
}

size_t cbox_record_size(const cbox_record *record)
{
	size_t size = sizeof(cbox_header);

	for (size_t i = 0; i < CBOX_COUNT(plans); i++) {
		const size_t payload = section_get(record, &plans[i]).iov_len;

		size += payload > 0 ? sizeof(cbox_section) + padded(payload) : 0;
	}
	return size;
}

static int write_parts(int fd, struct iovec *parts, int count)
{
	while (count > 0) {
		ssize_t written = writev(fd, parts, count);

		if (written < 0 && errno != EINTR) {
			return -errno;
		}
		for (; count > 0 && written >= (ssize_t)parts->iov_len; parts++, count--) {
			written -= (ssize_t)parts->iov_len;
		}
		if (count > 0 && written > 0) {
			*parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - (size_t)written};
		}
	}
	return 0;
}

int cbox_record_write(int fd, const cbox_record *record)
{
	const size_t size = cbox_record_size(record);
	cbox_header header = {
		.version = CBOX_FORMAT_VERSION,
		.kind = (uint16_t)record->kind,
		.length = (uint32_t)size,
		.time_ns = record->time_ns,
	};
	cbox_section sections[CBOX_COUNT(plans)];
	struct iovec parts[1 + 3 * CBOX_COUNT(plans)] = {{&header, sizeof(header)}};
	char zeros[ALIGNMENT] = {0};
	int count = 1;

	if (size > CBOX_RECORD_MAX_BYTES) {
		return -EFBIG;
	}
	memcpy(header.magic, CBOX_RECORD_MAGIC, sizeof(header.magic));
	memcpy(header.id, record->id, sizeof(header.id));

	for (size_t i = 0; i < CBOX_COUNT(plans); i++) {
		const struct iovec payload = section_get(record, &plans[i]);

		if (payload.iov_len > 0) {
			sections[i] = (cbox_section){plans[i].type, (uint32_t)payload.iov_len};
			parts[count++] = (struct iovec){&sections[i], sizeof(sections[i])};
			parts[count++] = payload;
			parts[count++] = (struct iovec){zeros, padded(payload.iov_len) - payload.iov_len};
		}
	}

	uLong checksum = 0;
	for (int i = 0; i < count; i++) {
		checksum = crc32_z(checksum, parts[i].iov_base, parts[i].iov_len);
	}
	header.checksum = (uint32_t)checksum;

	return write_parts(fd, parts, count);
}

static int refuse(int error, const char *why, const char **problem)
{
	*problem = why;
	return -error;
}

int cbox_record_check_header(const void *bytes, uint64_t size, const char **problem)
{
	cbox_header header = {0};

	if (size == 0) {
		return refuse(EBADMSG, "truncated: the file is empty", problem);
	}
	memcpy(&header, bytes, CBOX_MIN(size, sizeof(header)));
	if (memcmp(header.magic, CBOX_RECORD_MAGIC, CBOX_MIN(size, sizeof(header.magic))) != 0) {
		return refuse(EBADMSG, "not a cbox-telemetry record", problem);
	}
	if (header.version > CBOX_FORMAT_VERSION) {
		return refuse(EPROTONOSUPPORT, CBOX_NEWER_FORMAT, problem);
	}
	if (size < sizeof(header) || size < header.length) {
		return refuse(EBADMSG, "truncated", problem);
	}
	if (header.version == 0 || size > header.length || size > CBOX_RECORD_MAX_BYTES) {
		return refuse(EBADMSG, "damaged: its header is wrong", problem);
	}
	return 0;
}

static bool checksum_matches(const cbox_header *header, size_t size)
{
	cbox_header blanked = *header;

	blanked.checksum = 0;
	const uLong start = crc32_z(0, (const Bytef *)&blanked, sizeof(blanked));
	return crc32_z(start, (const Bytef *)(header + 1), size - sizeof(*header)) == header->checksum;
}

static bool read_sections(const char *at, const char *end, cbox_record *out)
{
	while (at < end) {
		const cbox_section *section = (const cbox_section *)at;

		if ((size_t)(end - at) < sizeof(*section)) {
			return false;
		}
		at += sizeof(*section);
		if ((size_t)(end - at) < padded(section->size)) {
			return false;
		}
		for (size_t i = 0; i < CBOX_COUNT(plans); i++) {
			if (plans[i].type == section->type && !section_set(out, &plans[i], at, section->size)) {
				return false;
			}
		}
		at += padded(section->size);
	}
	return true;
}

static bool has_sections_of_its_kind(const cbox_record *record)
{
	switch (record->kind) {
	case CBOX_KIND_CRASH:
		return record->death != NULL && record->fault != NULL;
	case CBOX_KIND_KILLED:
		return record->death != NULL;
	case CBOX_KIND_PROFILE:
		return record->profile != NULL;
	case CBOX_KIND_TRACE:
		return record->trace != NULL;
	case CBOX_KIND_CAPTURE:
		return record->trace != NULL && record->capture != NULL;
	default:
		return record->dropped != NULL;
	}
}

static bool is_sound(const cbox_record *record)
{
	for (uint32_t i = 0; i < record->native_frame_count; i++) {
		const uint32_t module = record->native_frames[i].module;

		if (module != CBOX_NO_MODULE && module >= record->module_count) {
			return false;
		}
	}
	return record->stamp != NULL && has_sections_of_its_kind(record) &&
	       cbox_tree_is_sound(&record->tree,
				  cbox_kind_is_traced(record->kind) ? CBOX_TRACE_WIDTH : CBOX_PROFILE_WIDTH);
}

int cbox_record_decode(const void *bytes, size_t size, cbox_record *out, const char **problem)
{
	const int rc = cbox_record_check_header(bytes, size, problem);

	if (rc < 0) {
		return rc;
	}
	if (!checksum_matches(bytes, size)) {
		return refuse(EBADMSG, "damaged: its checksum does not match", problem);
	}
	return cbox_record_decode_sections(bytes, size, out, problem);
}

int cbox_record_decode_sections(const void *bytes, size_t size, cbox_record *out, const char **problem)
{
	static const cbox_unit no_unit;
	const cbox_header *header = bytes;

	if (header->kind >= CBOX_KIND_END) {
		return refuse(EPROTONOSUPPORT, "a newer kind of record; upgrade cbox-drain", problem);
	}

	*out = (cbox_record){.kind = header->kind, .time_ns = header->time_ns, .unit = &no_unit, .tree.text = ""};
	memcpy(out->id, header->id, sizeof(out->id));
	if (header->kind == CBOX_KIND_ANY ||
	    !read_sections((const char *)(header + 1), (const char *)bytes + size, out) || !is_sound(out)) {
		return refuse(EBADMSG, "damaged: its sections do not fit together", problem);
	}
	return 0;
}

void cbox_stamp_set_host(cbox_stamp *stamp)
{
	struct utsname names;

	if (uname(&names) == 0) {
		CBOX_TEXT_SET(stamp->host, cbox_str_of(names.nodename));
	}
}

cbox_str cbox_record_unit_name(const cbox_record *record)
{
	return record->unit->name.size > 0 ? CBOX_TEXT_GET(record->unit->name) : CBOX_TEXT_GET(record->stamp->script);
}

bool cbox_fault_extension_offset(const cbox_fault *fault, uint64_t *offset)
{
	*offset = fault->program_counter - fault->extension_base;
	return *offset < fault->extension_size;
}
