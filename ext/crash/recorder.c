#include "recorder.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "ext/crash/guard.h"
#include "ext/crash/native.h"
#include "ext/crash/signal_stack.h"
#include "ext/globals.h"
#include "ext/stack/snapshot.h"
#include "spool/pending.h"

/* A fault this near the stack pointer is the stack running out. One frame can be large. */
#define OVERFLOW_REACH ((uint64_t)64 * 1024)
#define DESCRIPTORS_NEEDED 4

/* Claiming a slot and libunwind both need a few. */
static void free_descriptors_sigsafe(const cbox_crash *crash)
{
	int held[DESCRIPTORS_NEEDED];
	struct rlimit limit;
	int count = 0;

	if (!crash->is_fatal || getrlimit(RLIMIT_NOFILE, &limit) < 0) {
		return;
	}
	while (count < DESCRIPTORS_NEEDED && (held[count] = open("/", O_PATH | O_CLOEXEC)) >= 0) {
		count++;
	}

	const cbox_claim *claim = &crash->holder->journal.claim;
	int missing = count < DESCRIPTORS_NEEDED && errno == EMFILE ? DESCRIPTORS_NEEDED - count : 0;
	while (count > 0) {
		close(held[--count]);
	}
	for (int fd = (int)limit.rlim_cur - 1; missing > 0 && fd > STDERR_FILENO; fd--) {
		if ((claim->slot == NULL || fd != claim->fd) && close(fd) == 0) {
			missing--;
		}
	}
}

/* With no signal stack, the handler is on the thread's own. */
static bool has_room_sigsafe(const cbox_crash *crash)
{
	const size_t size = crash->context->uc_stack.ss_size;

	return size == 0 || size >= CBOX_ROOMY_STACK;
}

static void claim_slot(void *crash)
{
	free_descriptors_sigsafe(crash);
	cbox_process_claim_slot();
}

static void count_loss(void *argument)
{
	const cbox_crash *crash = argument;
	cbox_spool spool;

	free_descriptors_sigsafe(crash);
	if (crash->holder->settings.crash && cbox_spool_create(&spool, crash->holder->sink.base) == 0) {
		cbox_pending_count_drop(&spool, CBOX_KIND_CRASH, 1);
		cbox_marker_set_sigsafe(&crash->holder->journal.marker, false);
		cbox_spool_close(&spool);
	}
}

static void write_basics_sigsafe(cbox_slot *slot, const cbox_crash *crash)
{
	const siginfo_t *info = crash->info;
	const uint64_t stack_pointer = cbox_native_stack_pointer_sigsafe(crash->context);
	cbox_fault fault = {
		.signal = info->si_signo,
		.code = info->si_code,
		.flags = crash->on_php_thread ? 0 : CBOX_FAULT_OTHER_THREAD,
		.address = info->si_code > 0 ? (uintptr_t)info->si_addr : 0,
		.program_counter = cbox_native_program_counter_sigsafe(crash->context),
	};

	if (fault.signal == SIGSEGV && fault.code > 0 &&
	    fault.address + OVERFLOW_REACH - stack_pointer < 2 * OVERFLOW_REACH) {
		fault.flags |= CBOX_FAULT_STACK_OVERFLOW;
	}
	cbox_native_locate_extension_sigsafe(&fault);

	slot->head.fault = fault;
	slot->head.stack = 0;
	slot->native.frame_count = 0;
	slot->native.module_count = 0;
	cbox_journal_vitals_sigsafe(&slot->head, cbox_clock_ns(CLOCK_MONOTONIC));
}

static void write_native_stack(void *argument)
{
	const cbox_crash *crash = argument;
	cbox_slot *slot = crash->holder->journal.claim.slot;

	free_descriptors_sigsafe(crash);
	if (!cbox_native_unwind(crash->context, &slot->native)) {
		slot->head.fault.flags |= CBOX_FAULT_NATIVE_TRUNCATED;
	}
}

void cbox_recorder_write_sigsafe(cbox_crash *crash)
{
	const int signal = crash->info->si_signo;
	cbox_thread *holder = crash->holder;

	/* A child that crashes before it is back in PHP code has none yet. */
	if (cbox_journal_visit_sigsafe(&holder->journal) == NULL && crash->on_php_thread && has_room_sigsafe(crash)) {
		cbox_guard_run_sigsafe(claim_slot, crash, signal);
	}

	cbox_slot *slot = cbox_journal_visit_sigsafe(&holder->journal);
	if (slot == NULL) {
		/* As on a full disk. A count cannot be withdrawn, so only if nothing can save the process. */
		if (crash->is_fatal) {
			cbox_guard_run_sigsafe(count_loss, crash, signal);
		}
		return;
	}

	write_basics_sigsafe(slot, crash);
	slot->head.crash_stage = CBOX_STAGE_BASIC;

	cbox_witness_await_sigsafe(&holder->witness);
	slot->head.stack = 0;
	if (crash->on_php_thread) {
		cbox_snapshot_take_sigsafe(&slot->stacks[0], (cbox_site){*holder->member.current_frame, NULL},
					   cbox_peek_probing_sigsafe, slot->head.seen_ns);
		slot->head.stack = 1;
	}
	slot->head.crash_stage = CBOX_STAGE_PHP_STACK;

	if (cbox_guard_run_sigsafe(write_native_stack, crash, signal)) {
		slot->head.crash_stage = CBOX_STAGE_NATIVE_STACK;
	}
}

void cbox_recorder_retract_sigsafe(cbox_slot *slot)
{
	if (slot != NULL) {
		slot->head.crash_stage = CBOX_STAGE_NONE;
		slot->head.stack = 0;
	}
}
