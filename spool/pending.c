#include "pending.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "file.h"

static bool is_in(cbox_spool *spool, cbox_area area, const cbox_entry *entry)
{
	struct stat st;
	cbox_path path;

	cbox_entry_path(&path, area, entry);
	return cbox_store_stat(spool, area, path.name, &st) == 0;
}

static cbox_entry marked(cbox_entry entry, bool is_rejected)
{
	entry.is_rejected = is_rejected;
	return entry;
}

static bool take_room(cbox_control *control, const cbox_entry *entry)
{
	cbox_usage *usage = &control->ledgers[entry->kind].pending;
	const int64_t records = atomic_fetch_add(&usage->records, 1) + 1;
	const int64_t bytes = atomic_fetch_add(&usage->bytes, entry->size) + entry->size;

	/* No setting may keep the reports of what it refused from getting in. */
	if (entry->kind == CBOX_KIND_DROPPED ? records <= CBOX_DEFAULT_MAX_RECORDS
					     : records <= cbox_limit_get(control, CBOX_LIMIT_RECORDS) &&
						       bytes <= cbox_limit_get(control, CBOX_LIMIT_BYTES)) {
		return true;
	}
	cbox_usage_add(usage, -1, -(int64_t)entry->size);
	return false;
}

int cbox_pending_add(cbox_spool *spool, const cbox_record *record)
{
	const cbox_entry entry = cbox_entry_of(record);
	const cbox_entry rejected = marked(entry, true);
	cbox_ledger *ledger = &spool->control->ledgers[record->kind];

	if (spool->control_error < 0) {
		return spool->control_error;
	}
	/* In the order in which a drain moves it. */
	if (is_in(spool, CBOX_PENDING, &entry) || is_in(spool, CBOX_HISTORY, &entry) ||
	    is_in(spool, CBOX_HISTORY, &rejected)) {
		return 0;
	}

	/* The counters are too high if someone removed files by hand. */
	if (!take_room(spool->control, &entry) &&
	    !(cbox_control_take_turn(&ledger->recounted_ns, CBOX_SECOND) &&
	      cbox_pending_recount(spool, record->kind) == 0 && take_room(spool->control, &entry))) {
		return -ENOBUFS;
	}

	const int rc = cbox_store_write(spool, CBOX_PENDING, record);
	if (rc < 0) {
		cbox_usage_add(&ledger->pending, -1, -(int64_t)entry.size);
	}
	return rc;
}

void cbox_pending_count_drop(cbox_spool *spool, cbox_kind kind, uint64_t count)
{
	spool->control->ledgers[kind].dropped += count;
}

int cbox_pending_lock(cbox_spool *spool, bool wait)
{
	if (spool->lock_fd < 0) {
		spool->lock_fd = openat(spool->fd, cbox_area_name(CBOX_PENDING), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (spool->lock_fd < 0) {
			return -errno;
		}
	}
	while (flock(spool->lock_fd, wait ? LOCK_EX : LOCK_EX | LOCK_NB) < 0) {
		if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

void cbox_pending_unlock(cbox_spool *spool)
{
	flock(spool->lock_fd, LOCK_UN);
}

static cbox_usage *usage_of(cbox_spool *spool, cbox_area area, const cbox_entry *entry)
{
	cbox_ledger *ledger = &spool->control->ledgers[entry->kind];

	return area == CBOX_PENDING ? &ledger->pending : &ledger->history;
}

static int move(cbox_spool *spool, const cbox_entry *entry, cbox_area from, cbox_area to, bool as_rejected)
{
	const cbox_entry moved = marked(*entry, as_rejected);
	cbox_path old_path;
	cbox_path new_path;

	cbox_entry_path(&old_path, from, entry);
	cbox_entry_path(&new_path, to, &moved);

	/* History ages a record from its delivery. */
	utimensat(spool->fd, old_path.path, NULL, AT_SYMLINK_NOFOLLOW);
	if (renameat(spool->fd, old_path.path, spool->fd, new_path.path) < 0) {
		return -errno;
	}
	cbox_usage_add(usage_of(spool, from, entry), -1, -(int64_t)entry->size);
	cbox_usage_add(usage_of(spool, to, entry), 1, entry->size);
	return 0;
}

int cbox_pending_deliver(cbox_spool *spool, const cbox_entry *entry)
{
	const int rc = move(spool, entry, CBOX_PENDING, CBOX_HISTORY, false);
	cbox_path path;

	if (rc != -ENOSPC && rc != -EDQUOT) {
		return rc;
	}

	/* Even a new name needs room. The receiver has the record, and keeping it pending would repeat it for ever. */
	cbox_entry_path(&path, CBOX_PENDING, entry);
	if (unlinkat(spool->fd, path.path, 0) < 0) {
		return -errno;
	}
	cbox_usage_add(usage_of(spool, CBOX_PENDING, entry), -1, -(int64_t)entry->size);
	cbox_spool_notify(spool, (cbox_notice){CBOX_PENDING, path.name, "the disk is full",
					       "delivered, but not kept in history", 0});
	return 0;
}

int cbox_pending_reject(cbox_spool *spool, const cbox_entry *entry)
{
	return move(spool, entry, CBOX_PENDING, CBOX_HISTORY, true);
}

int cbox_pending_requeue(cbox_spool *spool, const cbox_entry *entry)
{
	return move(spool, entry, CBOX_HISTORY, CBOX_PENDING, false);
}

/* The record's id is stored before the record is made, so a drain that dies here repeats it and counts nothing twice.
 */
static int report_drops(cbox_spool *spool, cbox_kind kind)
{
	cbox_ledger *ledger = &spool->control->ledgers[kind];

	if (ledger->reporting <= ledger->reported) {
		cbox_id_generate(ledger->report_id);
		ledger->report_time_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME);
		ledger->reporting = ledger->dropped;
	}

	const cbox_dropped dropped = {.count = ledger->reporting - ledger->reported, .kind = kind};
	cbox_stamp stamp = {.pid = (uint32_t)getpid(), .uid = geteuid()};
	cbox_record record = {
		.kind = CBOX_KIND_DROPPED,
		.time_ns = ledger->report_time_ns,
		.stamp = &stamp,
		.dropped = &dropped,
	};

	cbox_stamp_set_host(&stamp);
	memcpy(record.id, ledger->report_id, sizeof(record.id));

	const int rc = cbox_pending_add(spool, &record);
	if (rc == 0) {
		ledger->reported = ledger->reporting;
	}
	return rc;
}

int cbox_pending_report_drops(cbox_spool *spool)
{
	for (cbox_kind kind = CBOX_KIND_ANY + 1; kind < CBOX_KIND_END; kind++) {
		const cbox_ledger *ledger = &spool->control->ledgers[kind];
		int rc = 0;

		/* One round for a report that an earlier drain left unfinished, and one for the drops since. */
		for (int round = 0; round < 2 && rc == 0 && ledger->dropped > ledger->reported; round++) {
			rc = report_drops(spool, kind);
		}
		/* With earlier reports still waiting, the count stays for the next drain. */
		if (rc < 0 && rc != -ENOBUFS) {
			return rc;
		}
	}
	return 0;
}

typedef struct {
	cbox_kind kind;
	int64_t records[CBOX_KIND_END];
	int64_t bytes[CBOX_KIND_END];
} census;

static int count_one(cbox_spool *spool, const char *name, void *context)
{
	census *found = context;
	cbox_entry entry;
	struct stat st;

	if (cbox_entry_parse(name, &entry) && (found->kind == CBOX_KIND_ANY || found->kind == entry.kind) &&
	    cbox_store_stat(spool, CBOX_PENDING, name, &st) == 0) {
		found->records[entry.kind]++;
		found->bytes[entry.kind] += st.st_size;
	}
	return 0;
}

int cbox_pending_recount(cbox_spool *spool, cbox_kind kind)
{
	census found = {.kind = kind};
	const int rc = cbox_store_visit(spool, CBOX_PENDING, count_one, &found);

	for (cbox_kind each = CBOX_KIND_ANY + 1; rc == 0 && each < CBOX_KIND_END; each++) {
		if (kind == CBOX_KIND_ANY || kind == each) {
			spool->control->ledgers[each].pending.records = found.records[each];
			spool->control->ledgers[each].pending.bytes = found.bytes[each];
		}
	}
	return rc;
}
