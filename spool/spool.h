/*
 * One user's spool directory. Nothing in spool/ prints or exits: functions
 * return 0 or -errno, and tell `notify` about files that people should know of.
 */
#ifndef CBOX_SPOOL_H
#define CBOX_SPOOL_H

#include <limits.h>

#include "control.h"

#define CBOX_DEFAULT_BASE "/var/spool/cbox-telemetry"
#define CBOX_FALLBACK_PREFIX "/tmp/cbox-telemetry-"

/* The subdirectories. */
typedef enum { CBOX_PENDING, CBOX_HISTORY, CBOX_SLOTS, CBOX_DAMAGED, CBOX_TMP, CBOX_METRICS, CBOX_AREA_END } cbox_area;

typedef struct cbox_spool cbox_spool;

typedef struct {
	cbox_area area;
	const char *name;    /* Of the file: anyone's bytes. */
	const char *problem; /* "truncated" */
	const char *outcome; /* "moved to damaged/" */
	int error;	     /* An errno if the spool failed at something, otherwise 0. */
} cbox_notice;

struct cbox_spool {
	int fd;
	int lock_fd;
	cbox_control *control;
	/* Nonzero (-errno) if `control` is a private stand-in: reading works, and adding is refused. */
	int control_error;
	/* The user's directory. After a failed open: the directory at fault. */
	char path[PATH_MAX];
	/* After a failed open: why, as a phrase for people. */
	const char *problem;

	/* The caller may set these after opening. */
	void (*notify)(const cbox_spool *spool, const cbox_notice *notice);
	void *context;
	cbox_control stand_in;
};

/* Where a user's directory is. */
typedef enum {
	CBOX_PLACE_NAMED,    /* <base>/<euid> */
	CBOX_PLACE_DEFAULT,  /* CBOX_DEFAULT_BASE/<euid> */
	CBOX_PLACE_FALLBACK, /* CBOX_FALLBACK_PREFIX<euid> */
} cbox_place;

/*
 * For readers: opens the effective user's directory in one place. `base` is
 * for CBOX_PLACE_NAMED. Returns -ENOENT if there is none, and -EPERM if the
 * directory or its base cannot be trusted. A failed open needs no close.
 * The user's own directory may stand in for its base.
 */
CBOX_MUST_CHECK int cbox_spool_open(cbox_spool *spool, cbox_place place, const char *base);

/*
 * For writers: opens the directory under `base`, making what is missing. With
 * a NULL or empty base: the default place or, failing that, the fallback.
 */
CBOX_MUST_CHECK int cbox_spool_create(cbox_spool *spool, const char *base);

/* Makes a missing base: shared by all users if root makes it, otherwise private. */
CBOX_MUST_CHECK int cbox_spool_make_base(const char *base);

void cbox_spool_close(cbox_spool *spool);

const char *cbox_area_name(cbox_area area);

/* Passes a notice to `notify`, if that is set. */
void cbox_spool_notify(const cbox_spool *spool, cbox_notice notice);

#endif
