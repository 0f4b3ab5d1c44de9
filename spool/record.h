/* A record in memory, and its way to and from bytes. */
#ifndef CBOX_RECORD_H
#define CBOX_RECORD_H

#include "tree.h"

/*
 * Borrows its sections; an absent one is NULL. A decoded record always has a
 * stamp and a unit, and by its kind:
 *
 *   crash    death, fault
 *   killed   death
 *   profile  profile
 *   dropped  dropped
 *   trace    trace, and a tree
 *   capture  the same, and capture
 */
typedef struct {
	cbox_kind kind;
	uint8_t id[CBOX_ID_SIZE];
	uint64_t time_ns;

	const cbox_stamp *stamp;
	const cbox_unit *unit;
	const cbox_death *death;
	const cbox_fault *fault;
	const cbox_profile *profile;
	const cbox_dropped *dropped;
	const cbox_trace_totals *trace;
	const cbox_capture *capture;
	const char *details;   /* A capture's JSON: not terminated, and not checked. */
	const uint8_t *packed; /* In place of the tree's nodes and costs: see packing.h. */
	cbox_tree tree;	       /* A profile's call tree, or a death's PHP stack. */
	const cbox_native_frame *native_frames;
	const cbox_module *modules;
	const cbox_crumb *crumbs;
	const cbox_operation *operations;
	uint32_t native_frame_count;
	uint32_t module_count;
	uint32_t crumb_count;
	uint32_t operation_count;
	uint32_t details_size;
	uint32_t packed_size;
} cbox_record;

/* Its tree has a trace's columns. */
static inline bool cbox_kind_is_traced(unsigned kind)
{
	return kind == CBOX_KIND_TRACE || kind == CBOX_KIND_CAPTURE;
}

static inline bool cbox_kind_has_call_tree(unsigned kind)
{
	return kind == CBOX_KIND_PROFILE || cbox_kind_is_traced(kind);
}

/* Otherwise it goes straight to history, and never leaves the host. */
static inline bool cbox_kind_is_delivered(unsigned kind)
{
	return !cbox_kind_is_traced(kind);
}

#define CBOX_NEWER_FORMAT "written in a newer format version; upgrade cbox-drain"

/* The size of the file that cbox_record_write() makes. */
size_t cbox_record_size(const cbox_record *record);

/* Writes the whole record, or returns -errno. Allocates nothing. */
CBOX_MUST_CHECK int cbox_record_write(int fd, const cbox_record *record);

/*
 * Judges a file of `size` bytes by its start alone: `bytes` holds its first
 * sizeof(cbox_header) bytes, or all of a shorter file. Returns as
 * cbox_record_decode() does.
 */
CBOX_MUST_CHECK int cbox_record_check_header(const void *bytes, uint64_t size, const char **problem);

/*
 * Checks `bytes` (8-aligned) and points `out` into them. After that every
 * index and offset in the record is in range; its enum values may be unknown.
 *
 * Returns 0, or sets *problem to a phrase for people and returns -EBADMSG
 * (truncated, damaged or foreign) or -EPROTONOSUPPORT (from a newer release).
 */
CBOX_MUST_CHECK int cbox_record_decode(const void *bytes, size_t size, cbox_record *out, const char **problem);

/* The second half of that, for a sound header followed by some of its sections. Verifies no checksum. */
CBOX_MUST_CHECK int cbox_record_decode_sections(const void *bytes, size_t size, cbox_record *out, const char **problem);

/* The bytes from the start of a section to that of the next. */
size_t cbox_section_span(const cbox_section *section);

void cbox_stamp_set_host(cbox_stamp *stamp);

/* The unit's name, or else the script's path. */
cbox_str cbox_record_unit_name(const cbox_record *record);

/* Sets *offset and returns true if a crash's program counter is inside the extension. */
bool cbox_fault_extension_offset(const cbox_fault *fault, uint64_t *offset);

/* An event, and drain_crashes(), carry only this many of the newest breadcrumbs. */
#define CBOX_REPORTED_CRUMBS 32

/* Public names. A value that this release does not know gives "unknown", or "other" for a unit or a driver. */
const char *cbox_kind_name(unsigned kind);
const char *cbox_unit_type_name(unsigned type);
const char *cbox_crumb_type_name(unsigned type);
const char *cbox_phase_name(unsigned phase);
const char *cbox_driver_name(unsigned driver);
cbox_str cbox_op_name(unsigned op);
const char *cbox_signal_name(int signal);

/* Returns CBOX_KIND_ANY for a name that is no kind. Ignores letter case. */
cbox_kind cbox_kind_parse(const char *name);

#endif
