#include "journal.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "ext/globals.h"
#include "spool/file.h"

/* It tells a reboot from a kill. Zeros if it cannot be read. */
static void read_boot_id(uint8_t out[16])
{
	char text[36];
	char digits[32];
	size_t count = 0;
	struct stat st;
	const int fd = cbox_file_open(AT_FDCWD, "/proc/sys/kernel/random/boot_id", O_RDONLY, &st);

	if (fd < 0) {
		return;
	}
	const ssize_t size = cbox_file_read(fd, text, sizeof(text), 0);
	close(fd);

	for (ssize_t i = 0; i < size && count < sizeof(digits); i++) {
		if (text[i] != '-') {
			digits[count++] = text[i];
		}
	}
	if (!cbox_hex_decode(out, 16, (cbox_str){digits, count})) {
		memset(out, 0, 16);
	}
}

static void release_marker(cbox_journal *journal)
{
	cbox_marker_set_sigsafe(&journal->marker, false);
	cbox_marker_disown_sigsafe(&journal->marker);
}

void cbox_journal_take_marker(void)
{
	cbox_spool spool;

	release_marker(&CBOX_G(journal));
	if (cbox_sink_open(&spool) == 0) {
		cbox_marker_claim(&spool, &CBOX_G(journal).marker);
		cbox_spool_close(&spool);
	}
}

void cbox_journal_open(cbox_journal *journal, const cbox_claim *claim, uint32_t crumb_capacity, const cbox_stamp *stamp)
{
	release_marker(journal);
	journal->claim = *claim;
	journal->crumb_mask = crumb_capacity - 1;
	claim->slot->head.stamp = *stamp;
	read_boot_id(claim->slot->head.boot_id);
	cbox_journal_vitals_sigsafe(&claim->slot->head, cbox_clock_ns(CLOCK_MONOTONIC));
	journal->shown = claim->slot;
}

void cbox_journal_close(cbox_journal *journal)
{
	release_marker(journal);
	if (journal->claim.slot != NULL) {
		journal->shown = NULL;
		cbox_threads_await_visits();
		cbox_slot_release(&journal->claim);
	}
}

void cbox_journal_forget(cbox_journal *journal)
{
	journal->shown = NULL;
	if (journal->claim.slot != NULL) {
		cbox_slot_disown(&journal->claim);
	}
	cbox_marker_disown_sigsafe(&journal->marker);
	journal->crumbs_written = 0;
}

void cbox_journal_stamp(void)
{
	cbox_slot *slot = CBOX_G(journal).claim.slot;

	if (slot != NULL) {
		slot->head.stamp = CBOX_G(stamp);
	}
}

void cbox_journal_settings(void)
{
	const cbox_settings *settings = &CBOX_G(settings);
	cbox_slot *slot = CBOX_G(journal).claim.slot;
	char text[sizeof(slot->settings.bytes)];
	char profiler[CBOX_STATE_SIZE];

	if (slot == NULL) {
		return;
	}
	cbox_process_profiler_state(profiler);
	(void)snprintf(text, sizeof(text),
		       "version=" CBOX_VERSION
		       "\nprofiler_status=%s\nauto=%d\nmetrics.enabled=%d\nprofiler.period_us=" ZEND_LONG_FMT
		       "\nprofiler.ramp_ms=" ZEND_LONG_FMT "\nprofiler.slow_ms=" ZEND_LONG_FMT
		       "\nspool.max_records=" ZEND_LONG_FMT "\nspool.max_bytes=" ZEND_LONG_FMT
		       "\nspool_dropped=%" PRIu64 "\n",
		       profiler, settings->automatic, settings->metrics, settings->period_us, settings->ramp_ms,
		       settings->slow_ms, settings->max_records, settings->max_bytes, CBOX_G(sink).lost);
	CBOX_TEXT_SET(slot->settings, cbox_str_of(text));
}

void cbox_journal_unit(void)
{
	const cbox_open_unit *unit = &CBOX_G(unit);
	cbox_slot *slot = CBOX_G(journal).claim.slot;

	if (slot == NULL) {
		cbox_marker_set_sigsafe(&CBOX_G(journal).marker, unit->handle != 0);
		return;
	}
	if (unit->handle != 0) {
		slot->head.unit = unit->facts;
		slot->head.unit_began_ns = unit->began_ns;
	}
	atomic_store_explicit(&slot->head.unit_open, unit->handle != 0, memory_order_release);
}

void cbox_journal_suspend_unit(void)
{
	cbox_slot *slot = CBOX_G(journal).claim.slot;

	cbox_marker_set_sigsafe(&CBOX_G(journal).marker, false);
	if (slot != NULL) {
		slot->head.unit_open = 0;
	}
}

void cbox_journal_operation(cbox_str name, int64_t began_ns)
{
	cbox_slot *slot = CBOX_G(journal).claim.slot;

	if (slot == NULL) {
		return;
	}
	atomic_store_explicit(&slot->head.operation_began_ns, 0, memory_order_relaxed);
	if (began_ns != 0) {
		atomic_signal_fence(memory_order_release);
		CBOX_TEXT_SET(slot->head.operation, name);
		atomic_store_explicit(&slot->head.operation_began_ns, began_ns, memory_order_release);
	}
}

void cbox_journal_crumb(cbox_crumb_type type, cbox_str label, int64_t now_ns)
{
	cbox_journal *journal = &CBOX_G(journal);
	cbox_slot *slot = journal->claim.slot;

	journal->crumbs_written++;
	if (slot == NULL) {
		return;
	}

	const uint64_t before = atomic_load_explicit(&slot->head.crumbs_written, memory_order_relaxed);
	cbox_crumb *crumb = &slot->crumbs[before & journal->crumb_mask];

	/* The number goes first: it disowns the old crumb, and the count below owns the new one. */
	crumb->seq = before + 1;
	atomic_signal_fence(memory_order_release);
	crumb->monotonic_ns = (uint64_t)now_ns;
	crumb->type = (uint16_t)type;
	CBOX_TEXT_SET(crumb->label, label);
	atomic_store_explicit(&slot->head.seen_ns, now_ns, memory_order_relaxed);
	atomic_store_explicit(&slot->head.crumbs_written, before + 1, memory_order_release);
}

void cbox_journal_vitals_sigsafe(cbox_slot_head *head, int64_t now_ns)
{
	struct rusage usage;

	head->seen_ns = now_ns;
	head->epoch_ns = cbox_clock_ns(CLOCK_REALTIME) - cbox_clock_ns(CLOCK_MONOTONIC);
	/* The peak is the whole process's either way; this form does not add up the threads. */
	if (getrusage(RUSAGE_THREAD, &usage) == 0) {
		head->peak_rss_bytes = (uint64_t)usage.ru_maxrss * 1024;
	}
}
