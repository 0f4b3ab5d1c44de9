#include "remains.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "metrics.h"
#include "pending.h"
#include "slot.h"

static uint64_t elapsed(int64_t from_ns, int64_t to_ns)
{
	return to_ns > from_ns ? (uint64_t)to_ns - (uint64_t)from_ns : 0;
}

static void add_php_stack(const cbox_slot *slot, cbox_record *record, cbox_death *death)
{
	if (slot->head.stack == 0 || slot->head.stack > CBOX_COUNT(slot->stacks)) {
		return;
	}

	const cbox_stack *stack = &slot->stacks[slot->head.stack - 1];
	const cbox_tree tree = {
		.text = stack->text,
		.text_size = CBOX_MIN(stack->text_size, sizeof(stack->text)),
		.frames = stack->frames,
		.frame_count = CBOX_MIN(stack->frame_count, CBOX_COUNT(stack->frames)),
	};

	/* Left from an earlier unit: this one was killed before its first tick. */
	if (record->kind == CBOX_KIND_KILLED && stack->seen_ns < slot->head.unit_began_ns) {
		return;
	}
	/* The slot lay in the memory of a process that may have been writing anywhere. */
	if (!cbox_tree_is_sound(&tree, 0)) {
		death->stack_flags = CBOX_STACK_PARTIAL;
		return;
	}
	record->tree = tree;
	death->stack_flags = stack->flags;
	death->stack_age_ns = elapsed(stack->seen_ns, slot->head.seen_ns);
}

static void add_native_stack(cbox_native_stack *native, cbox_record *record)
{
	record->native_frames = native->frames;
	record->native_frame_count = CBOX_MIN(native->frame_count, CBOX_COUNT(native->frames));
	record->modules = native->modules;
	record->module_count = CBOX_MIN(native->module_count, CBOX_COUNT(native->modules));
	for (uint32_t i = 0; i < record->native_frame_count; i++) {
		if (native->frames[i].module >= record->module_count) {
			native->frames[i].module = CBOX_NO_MODULE;
		}
	}
}

/* `ordered` has room for the whole ring. */
static void add_crumbs(const cbox_slot *slot, cbox_crumb *ordered, cbox_record *record)
{
	const uint64_t written = slot->head.crumbs_written;
	const uint32_t capacity = slot->head.crumb_capacity;

	record->crumbs = ordered;
	for (uint64_t before = written - CBOX_MIN(written, capacity); before < written; before++) {
		const cbox_crumb *crumb = &slot->crumbs[before % capacity];

		/* Otherwise the process died while it was replacing this one. */
		if (crumb->seq == before + 1) {
			ordered[record->crumb_count++] = *crumb;
		}
	}
}

static void count_crash(cbox_spool *spool, const cbox_slot_head *head)
{
	const unsigned type = head->unit_open ? head->unit.type : CBOX_UNIT_NONE;
	const unsigned signal = (unsigned)head->fault.signal;
	cbox_mapping mapping;

	if (type < CBOX_METRIC_UNITS && signal < CBOX_METRIC_SIGNALS &&
	    cbox_metrics_map(spool, &head->stamp, &mapping) == 0) {
		((cbox_metrics *)mapping.bytes)->units[type].crashes[signal]++;
		cbox_mapping_close(&mapping);
	}
}

static int publish(cbox_spool *spool, cbox_slot *slot, cbox_crumb *ordered)
{
	cbox_slot_head *head = &slot->head;
	cbox_death death = {.monotonic_ns = (uint64_t)head->seen_ns, .peak_rss_bytes = head->peak_rss_bytes};
	cbox_record record = {
		.kind = head->crash_stage != CBOX_STAGE_NONE ? CBOX_KIND_CRASH : CBOX_KIND_KILLED,
		.time_ns = (uint64_t)head->seen_ns + (uint64_t)head->epoch_ns,
		.stamp = &head->stamp,
		.death = &death,
	};

	memcpy(record.id, head->id, sizeof(record.id));
	memcpy(death.boot_id, head->boot_id, sizeof(death.boot_id));
	if (head->unit_open) {
		head->unit.duration_ns = elapsed(head->unit_began_ns, head->seen_ns);
		record.unit = &head->unit;
	}
	if (head->operation_began_ns != 0) {
		CBOX_TEXT_SET(death.operation, CBOX_TEXT_GET(head->operation));
		death.operation_elapsed_ns = elapsed(head->operation_began_ns, head->seen_ns);
	}
	if (record.kind == CBOX_KIND_CRASH) {
		head->fault.stage = head->crash_stage;
		record.fault = &head->fault;
		add_native_stack(&slot->native, &record);
	}
	add_php_stack(slot, &record, &death);
	add_crumbs(slot, ordered, &record);

	const int rc = cbox_pending_add(spool, &record);
	if (rc < 0 && rc != -ENOBUFS) {
		return rc;
	}
	if (rc == -ENOBUFS) {
		cbox_pending_count_drop(spool, record.kind, 1);
	}
	if (record.kind == CBOX_KIND_CRASH) {
		count_crash(spool, head);
	}
	return 0;
}

static int read_and_publish(cbox_spool *spool, int fd, uint32_t crumb_capacity)
{
	const size_t size = cbox_slot_size(crumb_capacity);
	cbox_slot *slot = malloc(size + crumb_capacity * sizeof(cbox_crumb));
	int rc = -EBADMSG;

	if (slot == NULL) {
		return -ENOMEM;
	}
	const ssize_t got = cbox_file_read(fd, slot, size, 0);
	if (got < 0) {
		rc = (int)got;
	} else if ((size_t)got == size && slot->head.crumb_capacity == crumb_capacity) {
		rc = publish(spool, slot, slot->crumbs + crumb_capacity);
	}
	free(slot);
	return rc;
}

static int mark_empty(int fd)
{
	const uint32_t zeros[2] = {0};

	_Static_assert(offsetof(cbox_slot_head, unit_open) == offsetof(cbox_slot_head, crash_stage) + sizeof(uint32_t),
		       "one write clears both");
	return pwrite(fd, zeros, sizeof(zeros), offsetof(cbox_slot_head, crash_stage)) < 0 ? -errno : 0;
}

static void count_marked(cbox_spool *spool, int fd)
{
	struct stat st;

	if (spool->control_error == 0 && fstat(fd, &st) == 0 && (st.st_mode & CBOX_MARKED) && fchmod(fd, 0600) == 0) {
		cbox_pending_count_drop(spool, CBOX_KIND_KILLED, 1);
	}
}

int cbox_remains_publish(cbox_spool *spool, int fd, const char **problem)
{
	cbox_slot_head head = {0};
	const ssize_t got = cbox_file_read(fd, &head, offsetof(cbox_slot_head, stack), 0);

	if (got < 0) {
		*problem = strerror((int)-got);
		return (int)got;
	}
	if (!cbox_id_is_set((const uint8_t *)head.magic, sizeof(head.magic))) {
		count_marked(spool, fd);
		return 0;
	}
	if (memcmp(head.magic, CBOX_SLOT_MAGIC, sizeof(head.magic)) != 0) {
		*problem = "not a cbox-telemetry slot";
		return -EBADMSG;
	}
	if (head.version > CBOX_FORMAT_VERSION) {
		*problem = CBOX_NEWER_FORMAT;
		return -EPROTONOSUPPORT;
	}

	int rc = -EBADMSG;
	if ((size_t)got == offsetof(cbox_slot_head, stack) && head.crumb_capacity <= CBOX_MAX_CRUMBS) {
		if (head.crash_stage == CBOX_STAGE_NONE && !head.unit_open) {
			return 0;
		}
		rc = read_and_publish(spool, fd, head.crumb_capacity);
	}
	if (rc == 0) {
		rc = mark_empty(fd);
	}
	*problem = rc == -EBADMSG ? "a truncated or damaged slot" : strerror(-rc);
	return rc;
}
