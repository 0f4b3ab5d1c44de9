/*
 * The files that processes keep mapped, and that a dying one can write anything into: a slot, a metrics file and the
 * control file. The session file too. An input is a list of changes to sound ones, since most of their bytes are
 * unused.
 *
 * Whatever they hold, a process can still start and record, and the next drain delivers or counts that record.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "fuzz.h"
#include "spool/metrics.h"
#include "spool/pending.h"
#include "spool/slot.h"
#include "spool/tracking.h"

#define CRUMBS 16
#define TRUNCATE 0xff

enum { SLOT, METRICS, CONTROL, TRACKING, FILE_COUNT };

/* A change starts within 256 bytes after one of these. */
static const struct {
	unsigned file;
	size_t offset;
} anchors[] = {
	{SLOT, 0},
	{SLOT, offsetof(cbox_slot, head.stamp)},
	{SLOT, offsetof(cbox_slot, head.stamp.host)},
	{SLOT, offsetof(cbox_slot, head.fault)},
	{SLOT, offsetof(cbox_slot, native)},
	{SLOT, offsetof(cbox_slot, native.modules)},
	{SLOT, offsetof(cbox_slot, stacks[0])},
	{SLOT, offsetof(cbox_slot, stacks[0].text)},
	{SLOT, offsetof(cbox_slot, stacks[1])},
	{SLOT, offsetof(cbox_slot, crumbs)},
	{METRICS, 0},
	{METRICS, offsetof(cbox_metrics, stamp.environment)},
	{METRICS, offsetof(cbox_metrics, units[CBOX_UNIT_NONE])},
	{METRICS, offsetof(cbox_metrics, units[CBOX_UNIT_HTTP].operations)},
	{METRICS, offsetof(cbox_metrics, units[CBOX_METRIC_UNITS - 1])},
	{CONTROL, 0},
	{CONTROL, offsetof(cbox_control, ledgers[CBOX_KIND_CRASH])},
	{CONTROL, offsetof(cbox_control, ledgers[CBOX_KIND_PROFILE])},
	{TRACKING, 0},
};

static const cbox_stamp stamp = {.service = {4, "shop"}};

static void leave_a_crash(cbox_spool *spool)
{
	cbox_claim claim;

	require(cbox_slot_claim(spool, CRUMBS, &claim) == 0);

	cbox_slot *slot = claim.slot;
	slot->head.crash_stage = CBOX_STAGE_NATIVE_STACK;
	slot->head.unit_open = 1;
	slot->head.stack = 1;
	slot->head.crumbs_written = 1;
	slot->head.unit.type = CBOX_UNIT_HTTP;
	slot->head.stamp = stamp;
	slot->head.fault.signal = 11;
	slot->native.frame_count = 1;
	slot->native.module_count = 1;
	slot->stacks[0].frame_count = 1;
	slot->stacks[0].text_size = (uint32_t)sprintf(slot->stacks[0].text, "main/app/index.php");
	slot->stacks[0].frames[0] = (cbox_frame){.name_size = 4, .file_offset = 4, .file_size = 14, .line = 3};
	slot->crumbs[0] = (cbox_crumb){.seq = 1, .type = CBOX_CRUMB_USER, .label = {4, "cart"}};
	cbox_mapping_close(&claim.mapping);
	cbox_slot_disown(&claim);
}

/* Each change is an anchor, a distance, a size and that many bytes. One size cuts the file off instead. */
static void make_damaged_files(cbox_str input)
{
	cbox_tracking session;
	cbox_mapping metrics;
	cbox_spool spool;

	scratch_spool_open(&spool);
	leave_a_crash(&spool);
	require(cbox_metrics_map(&spool, &stamp, &metrics) == 0);
	require(cbox_tracking_start(&spool, CBOX_LITERAL("a-long-token"), &session) == 0);

	const char *paths[FILE_COUNT] = {"slots/0", metrics.path, "control", "tracking"};
	while (input.size > 0) {
		const size_t anchor = take_byte(&input) % CBOX_COUNT(anchors);
		const off_t offset = (off_t)(anchors[anchor].offset + take_byte(&input));
		const uint8_t size = take_byte(&input);
		const cbox_str bytes = take_bytes(&input, size % 32);
		const int fd = openat(spool.fd, paths[anchors[anchor].file], O_WRONLY);

		require((size == TRUNCATE ? ftruncate(fd, offset) : pwrite(fd, bytes.bytes, bytes.size, offset)) >= 0);
		close(fd);
	}
	cbox_mapping_close(&metrics);
	cbox_spool_close(&spool);
}

/* What a worker does. Returns whether the spool took its record. */
static bool work(const cbox_record *record)
{
	cbox_tracking session;
	cbox_mapping metrics;
	cbox_spool spool;
	cbox_claim claim;

	require(cbox_spool_create(&spool, scratch_base()) == 0);
	require(cbox_slot_claim(&spool, CRUMBS, &claim) == 0);
	require(cbox_metrics_map(&spool, &stamp, &metrics) == 0);
	require(!cbox_tracking_read(&spool, &session) || session.token.size >= CBOX_MIN_TOKEN);

	/* Damage to the control file can look like a limit of zero. */
	const int rc = cbox_pending_add(&spool, record);
	require(rc == 0 || rc == -ENOBUFS);
	cbox_mapping_close(&metrics);
	cbox_slot_release(&claim);
	cbox_spool_close(&spool);
	return rc == 0;
}

static cbox_str run(cbox_command command, const char *format)
{
	const cbox_options options = {.dir = scratch_base(), .max = INT64_MAX, .values[CBOX_OPTION_FORMAT] = format};

	cbox_command_run(command, &options);
	return take_stdout();
}

/* Whatever a slot was turned into is a sound record. */
static void check_pending(const cbox_options *options, cbox_spools *spools)
{
	cbox_buffer buffer = {0};
	cbox_entries entries;
	const char *problem;
	cbox_record record;

	(void)options;
	require(spools->count == 1 && cbox_store_list(&spools->open[0], CBOX_PENDING, CBOX_KIND_ANY, &entries) == 0);
	require(entries.count <= 2);
	for (size_t i = 0; i < entries.count; i++) {
		require(cbox_store_read(&spools->open[0], CBOX_PENDING, &entries.items[i], &buffer, &record,
					&problem) == 0);
		require_presentable(&record);
	}
	free(entries.items);
	free(buffer.bytes);
}

static void require_prometheus(cbox_str out)
{
	while (out.size > 0) {
		const cbox_str line = take_until(&out, '\n');

		require(cbox_str_starts_with(line, CBOX_LITERAL("# ")) ||
			(cbox_str_starts_with(line, CBOX_LITERAL("runtime_")) && cbox_str_find(line, "\"} ") != NULL));
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	fuzz_start();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const cbox_record record = {
		.kind = CBOX_KIND_PROFILE, .id = {1}, .time_ns = 1, .stamp = &stamp, .profile = &(cbox_profile){0}};

	make_damaged_files((cbox_str){(const char *)data, size});
	const bool is_taken = work(&record);
	run(check_pending, NULL);

	cbox_str out = run(cbox_command_drain, NULL);
	require(out.size == 0 || require_otlp_logs(out) > 0);
	require((cbox_str_find(out, "\"01000000000000000000000000000000\"") != NULL) >= is_taken);
	require(run(cbox_command_drain, NULL).size == 0);

	out = run(cbox_command_metrics, "otlp");
	if (out.size > 0) {
		json_decref(require_json(out));
	}
	require_prometheus(run(cbox_command_metrics, "prometheus"));
	return 0;
}
