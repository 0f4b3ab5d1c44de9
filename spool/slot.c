#include "slot.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "file.h"
#include "remains.h"
#include "store.h"

#define MAX_SLOTS 65536
/* Out of the way of descriptors that programs name, and still inside the kernel's first table. */
#define KEPT_DESCRIPTOR 60

/* Returns the descriptor of a slot that is now locked and empty, or as cbox_remains_publish() does. */
static int take(cbox_spool *spool, const char *name, int flags, struct stat *st, const char **problem)
{
	cbox_path path;

	cbox_path_of(&path, CBOX_SLOTS, name);
	const int fd = cbox_file_open(spool->fd, path.path, O_RDWR | flags, st);
	if (fd < 0) {
		*problem = fd == -ENODEV ? "not a regular file" : strerror(-fd);
		return fd == -ENODEV ? -EBADMSG : fd;
	}

	int rc = flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;
	if (rc < 0) {
		*problem = "it cannot be locked";
	} else {
		rc = cbox_remains_publish(spool, fd, problem);
	}
	if (rc < 0) {
		close(fd);
		return rc;
	}
	return fd;
}

/*
 * On a stacking file system, such as a container's overlay, the mapping holds
 * the file underneath, and the lock would go with the descriptor.
 */
static bool mapping_keeps_lock(int fd)
{
	struct statfs fs;

	return fstatfs(fd, &fs) == 0 && (fs.f_type == EXT4_SUPER_MAGIC || fs.f_type == XFS_SUPER_MAGIC ||
					 fs.f_type == BTRFS_SUPER_MAGIC || fs.f_type == TMPFS_MAGIC);
}

/* Returns a copy of the descriptor, or -1 with errno set. */
static int keep(int fd)
{
	const int kept = fcntl(fd, F_DUPFD_CLOEXEC, KEPT_DESCRIPTOR);

	return kept >= 0 ? kept : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* The program may have closed a descriptor that we keep, and be using its number for something else. */
static bool is_still_of(int fd, dev_t device, ino_t inode)
{
	struct stat st;

	return fd > STDERR_FILENO && fstat(fd, &st) == 0 && st.st_dev == device && st.st_ino == inode;
}

static int hold(cbox_spool *spool, const char *name, int fd, const struct stat *st, uint32_t crumb_capacity,
		cbox_claim *out)
{
	cbox_path path;

	cbox_path_of(&path, CBOX_SLOTS, name);
	int rc = cbox_mapping_open(&out->mapping, fd, st, cbox_slot_size(crumb_capacity), spool->path, path.path);
	if (rc < 0) {
		return rc;
	}
	out->fd = -1;
	if (!mapping_keeps_lock(fd) && (out->fd = keep(fd)) < 0) {
		rc = -errno;
		cbox_mapping_close(&out->mapping);
		return rc;
	}
	madvise(out->mapping.bytes, out->mapping.size, MADV_DONTFORK);
	out->slot = out->mapping.bytes;

	cbox_slot_head *head = memset(&out->slot->head, 0, sizeof(*head));
	head->version = CBOX_FORMAT_VERSION;
	head->crumb_capacity = crumb_capacity;
	cbox_id_generate(head->id);
	memcpy(head->magic, CBOX_SLOT_MAGIC, sizeof(head->magic));
	return 0;
}

/* Returns 1 if another slot may do. */
static int claim_number(cbox_spool *spool, uint32_t number, int flags, uint32_t crumb_capacity, cbox_claim *out)
{
	const char *problem;
	struct stat st;
	char name[16];

	(void)snprintf(name, sizeof(name), "%u", number);
	const int fd = take(spool, name, flags, &st, &problem);
	if (fd < 0) {
		/* A slot that exists is in use or cannot be emptied now. One that cannot be made ends the search. */
		return fd == -EWOULDBLOCK || !(flags & O_CREAT) ||
				       (fd != -EMFILE && fd != -ENFILE &&
					cbox_store_stat(spool, CBOX_SLOTS, name, &st) == 0)
			       ? 1
			       : fd;
	}

	const int rc = hold(spool, name, fd, &st, crumb_capacity, out);
	close(fd);
	if (rc == 0 && spool->control->slot_hint != number) {
		spool->control->slot_hint = number;
	}
	return rc;
}

int cbox_slot_claim(cbox_spool *spool, uint32_t crumb_capacity, cbox_claim *out)
{
	/* Short-lived processes keep finding the same slot free, however many workers hold the others. */
	int rc = claim_number(spool, spool->control->slot_hint, 0, crumb_capacity, out);

	for (uint32_t number = 0; rc == 1 && number < MAX_SLOTS; number++) {
		rc = claim_number(spool, number, O_CREAT, crumb_capacity, out);
	}
	return rc == 1 ? -EUSERS : rc;
}

void cbox_slot_disown(cbox_claim *claim)
{
	if (is_still_of(claim->fd, claim->mapping.device, claim->mapping.inode)) {
		close(claim->fd);
	}
	claim->fd = -1;
	claim->slot = NULL;
	claim->mapping.bytes = NULL;
}

void cbox_slot_release(cbox_claim *claim)
{
	claim->slot->head.unit_open = 0;
	claim->slot->head.crash_stage = CBOX_STAGE_NONE;
	claim->slot = NULL;
	cbox_mapping_close(&claim->mapping);
	cbox_slot_disown(claim);
}

void cbox_marker_claim(cbox_spool *spool, cbox_marker *out)
{
	const char *problem;
	struct stat st;
	char name[24];
	int fd = -EWOULDBLOCK;

	for (uint32_t number = 0; fd == -EWOULDBLOCK && number < MAX_SLOTS; number++) {
		(void)snprintf(name, sizeof(name), "marker-%u", number);
		fd = take(spool, name, O_CREAT, &st, &problem);
	}
	if (fd >= 0) {
		*out = (cbox_marker){keep(fd), st.st_dev, st.st_ino};
		close(fd);
	}
}

void cbox_marker_set_sigsafe(const cbox_marker *marker, bool is_marked)
{
	if (is_still_of(marker->fd, marker->device, marker->inode)) {
		fchmod(marker->fd, 0600 | (is_marked ? CBOX_MARKED : 0));
	}
}

void cbox_marker_disown_sigsafe(cbox_marker *marker)
{
	if (is_still_of(marker->fd, marker->device, marker->inode)) {
		close(marker->fd);
	}
	marker->fd = 0;
}

static int collect_one(cbox_spool *spool, const char *name, void *context)
{
	const char *problem;
	struct stat st;
	const int fd = take(spool, name, 0, &st, &problem);

	(void)context;
	if (fd >= 0) {
		close(fd);
	} else if (fd != -EWOULDBLOCK && spool->notify != NULL) {
		/* With no one to tell, a damaged slot stays for a drain to report. */
		cbox_store_reject(spool, CBOX_SLOTS, name, fd, problem);
	}
	return 0;
}

int cbox_slots_collect(cbox_spool *spool)
{
	return cbox_store_visit(spool, CBOX_SLOTS, collect_one, NULL);
}
