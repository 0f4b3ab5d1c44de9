/*
 * A slot is a file that one live process keeps mapped and locked, and in which
 * it notes what it is doing. Whoever locks it next turns what a dead process
 * left there into a record.
 *
 * The process can die between any two stores, so each part has one word,
 * stored last, that makes it count.
 */
#ifndef CBOX_SLOT_H
#define CBOX_SLOT_H

#include "mapping.h"
#include "spool.h"

#define CBOX_SLOT_MAGIC "CBOXSLT\n"
#define CBOX_STACK_FRAMES 256
#define CBOX_NATIVE_FRAMES 64
#define CBOX_MODULES 14
#define CBOX_MAX_CRUMBS 4096

/* A PHP stack, innermost frame first. */
typedef struct {
	_Atomic int64_t seen_ns; /* Monotonic. */
	uint32_t flags;
	uint32_t text_size;
	_Atomic uint32_t frame_count;
	uint32_t reserved;
	cbox_frame frames[CBOX_STACK_FRAMES];
	char text[28648];
} cbox_stack;
CBOX_AT(cbox_stack, seen_ns, 0);
CBOX_AT(cbox_stack, flags, 8);
CBOX_AT(cbox_stack, text_size, 12);
CBOX_AT(cbox_stack, frame_count, 16);
CBOX_AT(cbox_stack, frames, 24);
CBOX_AT(cbox_stack, text, 4120);
CBOX_SIZE(cbox_stack, 32768);

typedef struct {
	_Atomic uint32_t frame_count;
	_Atomic uint32_t module_count;
	cbox_native_frame frames[CBOX_NATIVE_FRAMES];
	cbox_module modules[CBOX_MODULES];
} cbox_native_stack;
CBOX_AT(cbox_native_stack, frame_count, 0);
CBOX_AT(cbox_native_stack, module_count, 4);
CBOX_AT(cbox_native_stack, frames, 8);
CBOX_AT(cbox_native_stack, modules, 1032);
CBOX_SIZE(cbox_native_stack, 8200);

/* The part that a running process keeps up to date. Times are monotonic. */
typedef struct {
	char magic[8];
	uint16_t version;
	uint16_t reserved;
	uint32_t crumb_capacity;  /* A power of two. */
	uint8_t id[CBOX_ID_SIZE]; /* Of the record that this process's death would be. */
	uint8_t boot_id[16];

	_Atomic uint32_t crash_stage; /* Nonzero: the process crashed. */
	_Atomic uint32_t unit_open;   /* Nonzero, with no crash: it was killed. */
	_Atomic uint32_t stack;	      /* 0 for none, or 1 + the index of the one that counts. */
	uint32_t reserved2;
	_Atomic uint64_t crumbs_written;
	_Atomic int64_t seen_ns;
	_Atomic int64_t epoch_ns; /* Unix time less monotonic time. */
	_Atomic uint64_t peak_rss_bytes;
	int64_t unit_began_ns;
	_Atomic int64_t operation_began_ns; /* 0: none in flight. */
	CBOX_TEXT(40) operation;
	cbox_unit unit;
	cbox_stamp stamp;
	cbox_fault fault;
} cbox_slot_head;
CBOX_AT(cbox_slot_head, magic, 0);
CBOX_AT(cbox_slot_head, version, 8);
CBOX_AT(cbox_slot_head, crumb_capacity, 12);
CBOX_AT(cbox_slot_head, id, 16);
CBOX_AT(cbox_slot_head, boot_id, 32);
CBOX_AT(cbox_slot_head, crash_stage, 48);
CBOX_AT(cbox_slot_head, unit_open, 52);
CBOX_AT(cbox_slot_head, stack, 56);
CBOX_AT(cbox_slot_head, crumbs_written, 64);
CBOX_AT(cbox_slot_head, seen_ns, 72);
CBOX_AT(cbox_slot_head, epoch_ns, 80);
CBOX_AT(cbox_slot_head, peak_rss_bytes, 88);
CBOX_AT(cbox_slot_head, unit_began_ns, 96);
CBOX_AT(cbox_slot_head, operation_began_ns, 104);
CBOX_AT(cbox_slot_head, operation, 112);
CBOX_AT(cbox_slot_head, unit, 152);
CBOX_AT(cbox_slot_head, stamp, 704);
CBOX_AT(cbox_slot_head, fault, 2440);
CBOX_SIZE(cbox_slot_head, 2488);

typedef struct {
	cbox_slot_head head;
	CBOX_TEXT(1600) settings; /* Lines of name=value: what the process runs with, for `cbox-drain doctor`. */
	cbox_native_stack native;
	cbox_stack stacks[2]; /* One is written while the other counts. */
	cbox_crumb crumbs[];  /* A ring: number n, from 1, is at (n - 1) % crumb_capacity. */
} cbox_slot;
CBOX_AT(cbox_slot, head, 0);
CBOX_AT(cbox_slot, settings, 2488);
CBOX_AT(cbox_slot, native, 4088);
CBOX_AT(cbox_slot, stacks, 12288);
CBOX_AT(cbox_slot, crumbs, 77824);

static inline size_t cbox_slot_size(uint32_t crumb_capacity)
{
	return sizeof(cbox_slot) + crumb_capacity * sizeof(cbox_crumb);
}

/* A slot that this process holds. */
typedef struct {
	cbox_slot *slot; /* The mapping's bytes. */
	int fd;		 /* -1 unless the lock needs it. */
	cbox_mapping mapping;
} cbox_claim;

/*
 * Locks a free slot, or makes one, after publishing what it held. Its head is
 * cleared and has a new id. A forked child does not inherit the mapping. Where
 * the mapping keeps the lock, no descriptor stays open.
 */
CBOX_MUST_CHECK int cbox_slot_claim(cbox_spool *spool, uint32_t crumb_capacity, cbox_claim *out);

/* For a forked child: lets go of the parent's slot without touching it. Async-signal-safe. */
void cbox_slot_disown(cbox_claim *claim);

/* Empties and frees the slot. */
void cbox_slot_release(cbox_claim *claim);

/*
 * For a process that can get no slot, as on a full disk: an empty locked file,
 * which needs no room. If it is found free and still marked, a kill is counted
 * as dropped. All zeros is a marker that is not held, and is left alone.
 */
typedef struct {
	int fd;
	dev_t device;
	ino_t inode;
} cbox_marker;

#define CBOX_MARKED S_IXUSR

/* Leaves *out untouched if there is none to be had. */
void cbox_marker_claim(cbox_spool *spool, cbox_marker *out);

void cbox_marker_set_sigsafe(const cbox_marker *marker, bool is_marked);

/* Lets go of it and leaves the mark as it is, as a forked child must. */
void cbox_marker_disown_sigsafe(cbox_marker *marker);

/*
 * Publishes what dead processes left in their slots. One that cannot be
 * published now stays where it is, and `notify` hears of it.
 */
CBOX_MUST_CHECK int cbox_slots_collect(cbox_spool *spool);

#endif
