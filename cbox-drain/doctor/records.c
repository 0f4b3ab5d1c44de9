/* Do records get out of the spool as fast as they come in? */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "doctor/checks.h"
#include "views/format.h"

/* Even an hourly drain has come by within this. */
#define OVERDUE_NS (CBOX_SECOND * 2 * 3600)

#define HOW_TO_DRAIN "Run cbox-drain as this user every minute, from cron or a timer, or keep it running with --follow."

static void check_bounds(cbox_findings *findings, const cbox_spool *spool, cbox_kind kind, size_t count)
{
	const cbox_ledger *ledger = &spool->control->ledgers[kind];
	const int64_t max_records = cbox_limit_get(spool->control, CBOX_LIMIT_RECORDS);
	const int64_t max_bytes = cbox_limit_get(spool->control, CBOX_LIMIT_BYTES);
	const int64_t bytes = atomic_load(&ledger->pending.bytes);
	const uint64_t dropped = atomic_load(&ledger->dropped);
	const char *name = cbox_kind_name(kind);

	/* Full: another record of the average size would not fit. */
	if (kind != CBOX_KIND_DROPPED && count > 0 &&
	    ((int64_t)count >= max_records || bytes / (int64_t)count > max_bytes - CBOX_MAX(bytes, 0))) {
		cbox_find(findings, CBOX_PROBLEM, "spool-full",
			  "%s takes no more %s records: it holds %zu of %" PRId64 ", and %" PRId64 " of %" PRId64
			  " bytes",
			  spool->path, name, count, max_records, bytes, max_bytes);
		cbox_advise(findings, "Drain more often, or raise cbox_telemetry.spool.max_records and max_bytes.");
	}
	if (dropped > 0) {
		const bool is_new = dropped > ledger->reported;

		cbox_find(findings, is_new ? CBOX_PROBLEM : CBOX_NOTE, "dropped",
			  "%s has dropped %" PRIu64 " %s record%s, %" PRIu64 " since the last drain", spool->path,
			  dropped, name, cbox_plural(dropped), is_new ? dropped - ledger->reported : 0);
		cbox_advise(findings, "Records are dropped while the spool is at a limit or its disk is full. "
				      "Drains report them as spool.dropped.");
	}
}

static void check_drain(cbox_findings *findings, const cbox_spool *spool, const cbox_entries *pending)
{
	const int64_t drained_ns = atomic_load(&spool->control->drained_ns);
	const int64_t overdue_ns = cbox_clock_ns(CLOCK_REALTIME) - OVERDUE_NS;
	const uint64_t oldest_ns = pending->count > 0 ? pending->items[0].time_ns : UINT64_MAX;
	const cbox_phrase drained = cbox_format_time((uint64_t)drained_ns, CBOX_TIME_ISO);
	const char *plural = cbox_plural(pending->count);

	if (drained_ns == 0) {
		cbox_find(findings, pending->count > 0 ? CBOX_PROBLEM : CBOX_NOTE, "not-drained",
			  "%s has %zu pending record%s, and has never been drained", spool->path, pending->count,
			  plural);
		cbox_advise(findings, HOW_TO_DRAIN);
	} else if (oldest_ns < (uint64_t)overdue_ns) {
		const bool runs = drained_ns > overdue_ns;

		cbox_find(findings, CBOX_PROBLEM, runs ? "left-behind" : "not-drained",
			  "%s has %zu pending record%s, the oldest from %s; a drain last ran at %s", spool->path,
			  pending->count, plural, cbox_format_time(oldest_ns, CBOX_TIME_ISO).text, drained.text);
		cbox_advise(findings, "%s",
			    runs ? "The drain leaves them: read its errors, and compare its --service, --root, --kind "
				   "and --max with `cbox-drain list`."
				 : HOW_TO_DRAIN);
	} else {
		cbox_find(findings, CBOX_FINE, "drained", "%s has %zu pending record%s; a drain last ran at %s",
			  spool->path, pending->count, plural, drained.text);
	}
	cbox_finding_set(findings, "pending", cbox_json_count(pending->count));
	cbox_finding_set(findings, "drained_at", drained_ns != 0 ? json_string(drained.text) : json_null());
}

static void check_rejected(cbox_findings *findings, cbox_spool *spool)
{
	cbox_entries history = {0};
	size_t rejected = 0;

	if (cbox_store_list(spool, CBOX_HISTORY, CBOX_KIND_ANY, &history) < 0) {
		return;
	}
	for (size_t i = 0; i < history.count; i++) {
		rejected += history.items[i].is_rejected;
	}
	free(history.items);

	if (rejected > 0) {
		cbox_find(findings, CBOX_NOTE, "rejected", "%s/history holds %zu record%s that the receiver refused",
			  spool->path, rejected, cbox_plural(rejected));
		cbox_advise(
			findings,
			"`cbox-drain list` marks them. Look at the receiver's limits, then use `cbox-drain requeue`.");
	}
}

static int count_one(cbox_spool *spool, const char *name, void *count)
{
	(void)spool;
	(void)name;
	++*(size_t *)count;
	return 0;
}

void cbox_check_records(cbox_exam *exam, cbox_spool *spool)
{
	cbox_findings *findings = &exam->findings;
	size_t counts[CBOX_KIND_END] = {0};
	cbox_entries pending = {0};
	size_t damaged = 0;
	const int rc = cbox_store_list(spool, CBOX_PENDING, CBOX_KIND_ANY, &pending);

	if (rc < 0) {
		cbox_find(findings, CBOX_PROBLEM, "unreachable", "%s/pending cannot be listed: %s", spool->path,
			  strerror(-rc));
		cbox_advise(findings, "Give it to this user, with mode 0700.");
		return;
	}
	for (size_t i = 0; i < pending.count; i++) {
		if (pending.items[i].kind < CBOX_KIND_END) {
			counts[pending.items[i].kind]++;
		}
	}
	/* The stand-in for a control file knows of no drain and no limit. */
	if (spool->control_error == 0) {
		check_drain(findings, spool, &pending);
		for (cbox_kind kind = CBOX_KIND_ANY + 1; kind < CBOX_KIND_END; kind++) {
			check_bounds(findings, spool, kind, counts[kind]);
		}
	}
	free(pending.items);
	check_rejected(findings, spool);

	if (cbox_store_visit(spool, CBOX_DAMAGED, count_one, &damaged) == 0 && damaged > 0) {
		cbox_find(findings, CBOX_NOTE, "damaged",
			  "%s/damaged holds %zu file%s that could not be read as records", spool->path, damaged,
			  cbox_plural(damaged));
		cbox_advise(findings, "They block nothing. If more appear, check the disk and what else writes there.");
	}
}
