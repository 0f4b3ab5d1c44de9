#include "process.h"

#include "ext/globals.h"

#include "ext/crash/handler.h"
#include "ext/crash/native.h"
#include "ext/process/hazard.h"
#include "ext/process/stamp.h"

static struct {
	bool active;
	bool forked;
	int64_t next_check_ns;
	const char *trouble; /* Why the last claim failed. */
} process;

static bool wants_slot(void)
{
	return CBOX_G(settings).enabled && CBOX_G(settings).crash && !CBOX_THREADED;
}

void cbox_process_interrupt_sigsafe(void)
{
	if (cbox_hazard_sigsafe() == NULL) {
		zend_atomic_bool_store_ex(&EG(vm_interrupt), true);
	}
}

/* Runs inside fork(), so it only forgets. */
static void on_fork_in_child(void)
{
	if (!process.active) {
		return;
	}
	cbox_ticker_forget(&CBOX_G(ticker));
	cbox_journal_forget();
	cbox_unit_forget();
	CBOX_G(witness).is_writing = false;
	cbox_crash_adopt_child();
	CBOX_G(sink).lost = 0;
	memset(CBOX_G(sink).uncounted, 0, sizeof(CBOX_G(sink).uncounted));
	process.forked = true;
	process.next_check_ns = 0;
	cbox_process_interrupt_sigsafe();
}

void cbox_process_startup(void)
{
	pthread_atfork(NULL, NULL, on_fork_in_child);

	if (CBOX_G(settings).enabled) {
		cbox_sink_configure();
		/* Only root can make a base for all users, and an FPM master is root only now. Workers report a
		 * failure. */
		if (CBOX_G(sink).base[0] != '\0' && geteuid() == 0) {
			php_ignore_value(cbox_spool_make_base(CBOX_G(sink).base));
		}
	}
	if (wants_slot()) {
		cbox_native_load();
	}
}

void cbox_process_shutdown(void)
{
	cbox_ticker_stop(&CBOX_G(ticker));
	cbox_crash_disarm();
	cbox_journal_close();
	cbox_totals_free();
	cbox_native_unload();
	cbox_paths_free(&CBOX_G(sampler).paths);
	process.active = false;
}

/* Any slot that it holds stays until there is a better one. */
static void claim_slot(bool has_ticker)
{
	const uint32_t crumb_capacity = (uint32_t)CBOX_G(settings).crumbs;
	cbox_spool spool;
	cbox_claim claim;

	if (cbox_sink_open(&spool) < 0) {
		process.trouble = "unavailable: directory";
		return;
	}
	const int rc = cbox_slot_claim(&spool, crumb_capacity, &claim);
	cbox_spool_close(&spool);
	if (rc < 0) {
		process.trouble = "unavailable: sink";
		cbox_sink_note_problem(spool.path, strerror(-rc));
		return;
	}

	process.trouble = NULL;
	if (spool.control_error == 0) {
		CBOX_G(sink).problem[0] = '\0';
	}
	if (has_ticker) {
		cbox_ticker_stop(&CBOX_G(ticker));
	}
	cbox_journal_open(&claim, crumb_capacity);
	if (has_ticker) {
		cbox_ticker_resume(&CBOX_G(ticker));
	}
}

void cbox_process_claim_slot(void)
{
	cbox_stamp_identify();
	claim_slot(false);
}

static void check_now(int64_t now_ns, bool moved)
{
	const int saved_errno = errno;
	const cbox_claim *claim = &CBOX_G(journal).claim;

	process.next_check_ns = now_ns + CBOX_SECOND;
	process.forked = false;
	cbox_stamp_identify();
	cbox_totals_check(moved);

	if (wants_slot()) {
		cbox_native_load();
		cbox_crash_arm();
		if (moved || process.trouble != NULL || !cbox_mapping_is_intact(&claim->mapping)) {
			claim_slot(true);
		} else {
			cbox_journal_vitals_sigsafe(&claim->slot->head, now_ns);
		}
		cbox_journal_settings();
	} else if (claim->slot != NULL) {
		cbox_ticker_stop(&CBOX_G(ticker));
		cbox_crash_disarm();
		cbox_journal_close();
	}
	errno = saved_errno;
}

void cbox_process_check(int64_t now_ns)
{
	if (process.active) {
		const bool moved = geteuid() != CBOX_G(stamp).uid;

		cbox_crash_note_alive();
		if (moved || now_ns >= process.next_check_ns) {
			check_now(now_ns, moved);
		}
	}
}

void cbox_process_begin_request(void)
{
	const int64_t now_ns = cbox_clock_ns(CLOCK_MONOTONIC);

	process.active = true;
	if (cbox_sink_configure()) {
		check_now(now_ns, true);
	} else {
		cbox_process_check(now_ns);
	}
}

void cbox_process_catch_up(void)
{
	if (process.forked) {
		check_now(cbox_clock_ns(CLOCK_MONOTONIC), true);
	}
}

bool cbox_process_is_active(void)
{
	return process.active;
}

bool cbox_process_profiler_state(char out[CBOX_STATE_SIZE])
{
	const char *hazard = cbox_hazard_sigsafe();

	if (!CBOX_G(settings).enabled || !CBOX_G(settings).profiler) {
		strlcpy(out, "disabled by configuration", CBOX_STATE_SIZE);
	} else if (hazard != NULL) {
		(void)snprintf(out, CBOX_STATE_SIZE, "disabled: %s", hazard);
	} else if (CBOX_G(ticker).error != 0) {
		(void)snprintf(out, CBOX_STATE_SIZE, "unavailable: the ticker thread could not start: %s",
			       strerror(CBOX_G(ticker).error));
	} else {
		strlcpy(out, "ready", CBOX_STATE_SIZE);
		return true;
	}
	return false;
}

const char *cbox_process_recorder_state(void)
{
	if (!CBOX_G(settings).enabled || !CBOX_G(settings).crash || !process.active) {
		return "off";
	}
	if (process.trouble != NULL) {
		return process.trouble;
	}
	return cbox_crash_is_armed() ? "armed" : "unavailable: handler";
}
