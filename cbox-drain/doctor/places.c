/* Can records be written where a drain would read them? */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "spool/slot.h"

/* Room for a slot with the most breadcrumbs, or for a large profile. */
#define ENOUGH_BYTES cbox_slot_size(CBOX_MAX_CRUMBS)

static bool check_writable(cbox_exam *exam, const char *path)
{
	cbox_findings *findings = &exam->findings;
	const cbox_user_name user = cbox_user_name_of(geteuid());
	struct statvfs disk;
	const bool has_disk = statvfs(path, &disk) == 0;

	if (has_disk && (disk.f_flag & ST_RDONLY)) {
		cbox_find(findings, CBOX_PROBLEM, "read-only", "%s is on a read-only file system", path);
		cbox_advise(findings, "Mount a writable volume there, or point cbox_telemetry.crash.dir at one.");
	} else if (faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) < 0) {
		cbox_find(findings, CBOX_PROBLEM, "unwritable", "user %s cannot write to %s: %s", user.text, path,
			  strerror(errno));
		cbox_advise(findings,
			    "As root, give the base mode 1777, and what is below it to its user with mode 0700.");
	} else if (has_disk && ((disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < ENOUGH_BYTES) ||
				(disk.f_files > 0 && disk.f_favail == 0))) {
		cbox_find(findings, CBOX_PROBLEM, "disk-full",
			  "the disk of %s is full: %llu KiB and %llu inodes are free", path,
			  (unsigned long long)disk.f_bavail * disk.f_frsize / 1024, (unsigned long long)disk.f_favail);
		cbox_advise(findings, "Free some space. Running processes then recover by themselves.");
	} else {
		return true;
	}
	return false;
}

static void check_open_spool(cbox_exam *exam, cbox_spool *spool)
{
	bool is_writable = check_writable(exam, spool->path);

	for (cbox_area area = 0; is_writable && area < CBOX_AREA_END; area++) {
		char path[PATH_MAX + 16];

		(void)snprintf(path, sizeof(path), "%s/%s", spool->path, cbox_area_name(area));
		is_writable = check_writable(exam, path);
	}
	if (is_writable && spool->control_error < 0) {
		cbox_find(&exam->findings, CBOX_PROBLEM, "unwritable", "%s/control cannot be used: %s", spool->path,
			  strerror(-spool->control_error));
		cbox_advise(&exam->findings, "Remove it. It holds only counters and limits, and is made again.");
	} else if (is_writable) {
		cbox_find(&exam->findings, CBOX_FINE, "directory", "%s is private and writable", spool->path);
	}
	cbox_check_records(exam, spool);
	cbox_check_slots(exam, spool);
}

/* Returns as cbox_spool_open() does, and has reported anything but -ENOENT. */
static int check_place(cbox_exam *exam, cbox_place place)
{
	cbox_spool spool;
	const int rc = cbox_spool_open(&spool, place, exam->dir);

	if (rc == 0) {
		check_open_spool(exam, &spool);
		cbox_spool_close(&spool);
	} else if (rc != -ENOENT) {
		cbox_find(&exam->findings, CBOX_PROBLEM, rc == -EPERM ? "untrusted" : "unreachable",
			  "user %s cannot use %s: %s", cbox_user_name_of(geteuid()).text, spool.path, spool.problem);
		cbox_advise(&exam->findings,
			    "A base must be a real directory of root's or this user's, sticky if others can write "
			    "(chmod 1777), and each user's directory in it that user's own (chmod 700). On a volume "
			    "whose mode is not yours to set, such as an emptyDir, use a subdirectory as the base.");
	}
	return rc;
}

static void check_missing_base(cbox_exam *exam)
{
	char path[PATH_MAX];
	char *parent = memcpy(path, exam->base, sizeof(path));

	do {
		parent = dirname(parent);
	} while (access(parent, F_OK) < 0 && strlen(parent) > 1);

	if (faccessat(AT_FDCWD, parent, W_OK | X_OK, AT_EACCESS) < 0) {
		cbox_find(&exam->findings, CBOX_PROBLEM, "missing",
			  "%s does not exist, and user %s cannot create it: %s", exam->base,
			  cbox_user_name_of(geteuid()).text, strerror(errno));
		cbox_advise(&exam->findings, "As root, create it with mode 1777.");
	} else {
		cbox_find(&exam->findings, CBOX_PROBLEM, "missing", "%s does not exist, so no PHP has run with it",
			  exam->base);
		cbox_advise(&exam->findings, "Give --dir and cbox_telemetry.crash.dir the same path, and restart PHP.");
	}
}

void cbox_check_places(cbox_exam *exam)
{
	cbox_findings *findings = &exam->findings;
	const int rc = check_place(exam, exam->dir != NULL ? CBOX_PLACE_NAMED : CBOX_PLACE_DEFAULT);
	const bool has_base = rc != -ENOENT || access(exam->base, F_OK) == 0;
	const bool has_fallback = exam->dir == NULL && check_place(exam, CBOX_PLACE_FALLBACK) == 0;

	exam->base_is_usable = rc == 0 || (rc == -ENOENT && has_base && check_writable(exam, exam->base));
	if (!has_base && exam->dir != NULL) {
		check_missing_base(exam);
	} else if (!has_base) {
		cbox_find(findings, CBOX_NOTE, "fallback",
			  "%s does not exist, so records go to " CBOX_FALLBACK_PREFIX "%u, which a reboot may wipe",
			  exam->base, geteuid());
		cbox_advise(findings, "As root: install -d -m 1777 " CBOX_DEFAULT_BASE ", then restart PHP.");
		if (!has_fallback) {
			check_writable(exam, "/tmp");
		}
	} else if (has_fallback) {
		cbox_find(findings, CBOX_NOTE, "fallback", "the fallback " CBOX_FALLBACK_PREFIX "%u has been used",
			  geteuid());
		cbox_advise(findings, "A drain reads it too. Remove it once it is drained and PHP has been restarted.");
	} else if (rc == -ENOENT && exam->base_is_usable) {
		cbox_find(findings, CBOX_NOTE, "empty", "no PHP has recorded in %s as user %s", exam->base,
			  cbox_user_name_of(geteuid()).text);
		cbox_advise(findings, "Each user has a spool of its own: run cbox-drain as the user that PHP runs as.");
	}
}
