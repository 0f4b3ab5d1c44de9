#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room for "/<uid>". */
#define MAX_BASE (PATH_MAX - 16)

const char *cbox_area_name(cbox_area area)
{
	static const char *const names[CBOX_AREA_END] = {
		[CBOX_PENDING] = "pending", [CBOX_HISTORY] = "history", [CBOX_SLOTS] = "slots",
		[CBOX_DAMAGED] = "damaged", [CBOX_TMP] = "tmp",		[CBOX_METRICS] = "metrics",
	};

	return names[area];
}

void cbox_spool_notify(const cbox_spool *spool, cbox_notice notice)
{
	if (spool->notify != NULL) {
		spool->notify(spool, &notice);
	}
}

static int fail(cbox_spool *spool, int error)
{
	spool->problem = strerror(error);
	return -error;
}

static int distrust(cbox_spool *spool, const char *why)
{
	spool->problem = why;
	return -EPERM;
}

/* The mode is set in a second step, since the program's umask is not ours to change. */
static int make_directory(int dir_fd, const char *path, mode_t mode)
{
	if (mkdirat(dir_fd, path, mode) < 0) {
		return errno == EEXIST ? 0 : -errno;
	}

	const int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0) {
		/* Only a umask that takes our own read bit leads here. */
		return errno == EACCES && fchmodat(dir_fd, path, mode, 0) == 0 ? 0 : -errno;
	}
	const int rc = fchmod(fd, mode) < 0 ? -errno : 0;
	close(fd);
	return rc;
}

/* With a trailing slash, O_NOFOLLOW would follow a symlink. */
static int copy_base(char out[PATH_MAX], const char *base)
{
	size_t size = strlen(base);

	while (size > 1 && base[size - 1] == '/') {
		size--;
	}
	const size_t kept = CBOX_MIN(size, MAX_BASE);
	memcpy(out, base, kept);
	out[kept] = '\0';
	return kept == size ? 0 : -ENAMETOOLONG;
}

int cbox_spool_make_base(const char *base)
{
	const mode_t mode = geteuid() == 0 ? 01777 : 0700;
	char path[PATH_MAX];
	int rc = copy_base(path, base);

	if (rc < 0 || (rc = make_directory(AT_FDCWD, path, mode)) != -ENOENT || path[0] == '\0') {
		return rc;
	}
	for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		rc = make_directory(AT_FDCWD, path, 0755);
		*slash = '/';
		if (rc < 0) {
			return rc;
		}
	}
	return make_directory(AT_FDCWD, path, mode);
}

/* Judges the descriptor, since another user could swap the path. O_PATH needs no read permission. */
static int open_directory(cbox_spool *spool, int dir_fd, const char *path, bool is_base)
{
	const int fd = openat(dir_fd, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat st;
	int rc = fd;

	if (fd < 0) {
		return fail(spool, errno);
	}

	if (fstat(fd, &st) < 0) {
		rc = fail(spool, errno);
	} else if (S_ISLNK(st.st_mode)) {
		rc = distrust(spool, "it is a symlink");
	} else if (!S_ISDIR(st.st_mode)) {
		rc = distrust(spool, "it is not a directory");
	} else if (st.st_uid != geteuid() && !(is_base && st.st_uid == 0)) {
		rc = distrust(spool, "it belongs to another user");
	} else if (is_base && (st.st_mode & 022) != 0 && !(st.st_mode & S_ISVTX)) {
		rc = distrust(spool, "others can write to it and it is not sticky (mode must be like 1777)");
	} else if (!is_base && (st.st_mode & 077) != 0) {
		rc = distrust(spool, "it is open to other users (mode must be 0700)");
	}
	if (rc < 0) {
		close(fd);
	}
	return rc;
}

static int open_private(cbox_spool *spool, int dir_fd, const char *path, bool create)
{
	const int fd = open_directory(spool, dir_fd, path, false);

	if (fd != -ENOENT || !create) {
		return fd;
	}
	const int rc = make_directory(dir_fd, path, 0700);
	return rc < 0 ? fail(spool, -rc) : open_directory(spool, dir_fd, path, false);
}

/* Adds a last part to the path, and returns that part. */
static const char *descend(cbox_spool *spool, const char *name)
{
	const size_t size = strlen(spool->path);

	(void)snprintf(spool->path + size, sizeof(spool->path) - size, "/%s", name);
	return spool->path + size + 1;
}

static int open_under_base(cbox_spool *spool, const char *base, bool create)
{
	char uid[16];
	const int rc = copy_base(spool->path, base);
	const int base_fd = rc < 0 ? fail(spool, -rc) : open_directory(spool, AT_FDCWD, spool->path, true);

	if (base_fd < 0) {
		return base_fd;
	}
	(void)snprintf(uid, sizeof(uid), "%u", geteuid());
	const size_t base_size = strlen(spool->path);
	int fd = open_private(spool, base_fd, descend(spool, uid), create);

	/* People also give the path that status and the doctor print, which is the user's own directory. */
	if (fd == -ENOENT && !create && faccessat(base_fd, cbox_area_name(CBOX_SLOTS), F_OK, 0) == 0) {
		const int own_fd = open_directory(spool, base_fd, ".", false);

		if (own_fd >= 0) {
			spool->path[base_size] = '\0';
			fd = own_fd;
		}
	}
	close(base_fd);
	return fd;
}

static int prepare_areas(cbox_spool *spool, int fd, bool is_writer)
{
	for (cbox_area area = 0; area < CBOX_AREA_END; area++) {
		const char *name = cbox_area_name(area);
		struct stat st;
		int rc = 0;

		if (fstatat(fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0) {
			rc = make_directory(fd, name, 0700);
			/* A reader does without: to it, a missing area is an empty one. */
			rc = rc < 0 && is_writer ? fail(spool, -rc) : 0;
		} else if (!S_ISDIR(st.st_mode)) {
			rc = distrust(spool, S_ISLNK(st.st_mode) ? "it is a symlink" : "it is not a directory");
		}
		if (rc < 0) {
			descend(spool, name);
			return rc;
		}
	}
	return 0;
}

static int open_place(cbox_spool *spool, cbox_place place, const char *base, bool create)
{
	int fd;

	spool->fd = -1;
	spool->lock_fd = -1;
	spool->control = NULL;
	spool->notify = NULL;
	spool->context = NULL;

	if (place == CBOX_PLACE_FALLBACK) {
		(void)snprintf(spool->path, sizeof(spool->path), CBOX_FALLBACK_PREFIX "%u", geteuid());
		fd = open_private(spool, AT_FDCWD, spool->path, create);
	} else {
		fd = open_under_base(spool, place == CBOX_PLACE_NAMED ? base : CBOX_DEFAULT_BASE, create);
	}
	if (fd < 0) {
		return fd;
	}

	const int rc = prepare_areas(spool, fd, create);
	if (rc < 0) {
		close(fd);
		return rc;
	}

	spool->fd = fd;
	spool->problem = NULL;
	spool->control_error = cbox_control_map(fd, &spool->control);
	if (spool->control_error < 0) {
		spool->control = memset(&spool->stand_in, 0, sizeof(spool->stand_in));
	}
	return 0;
}

int cbox_spool_open(cbox_spool *spool, cbox_place place, const char *base)
{
	return open_place(spool, place, base, false);
}

int cbox_spool_create(cbox_spool *spool, const char *base)
{
	if (base == NULL || base[0] == '\0') {
		return open_place(spool, CBOX_PLACE_DEFAULT, NULL, true) == 0
			       ? 0
			       : open_place(spool, CBOX_PLACE_FALLBACK, NULL, true);
	}

	int rc = open_place(spool, CBOX_PLACE_NAMED, base, true);
	if (rc == -ENOENT) {
		rc = cbox_spool_make_base(base);
		rc = rc < 0 ? fail(spool, -rc) : open_place(spool, CBOX_PLACE_NAMED, base, true);
	}
	return rc;
}

void cbox_spool_close(cbox_spool *spool)
{
	if (spool->fd < 0) {
		return;
	}
	if (spool->control_error == 0) {
		cbox_control_unmap(spool->control);
	}
	if (spool->lock_fd >= 0) {
		close(spool->lock_fd);
	}
	close(spool->fd);
	spool->fd = -1;
	spool->lock_fd = -1;
}
