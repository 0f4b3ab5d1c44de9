/* What /proc shows of a PHP process. */
#ifndef CBOX_DRAIN_PROC_H
#define CBOX_DRAIN_PROC_H

#include <sys/types.h>

#include "core/text.h"

typedef struct {
	pid_t pid;
	pid_t inner_pid; /* In its own pid namespace. */
	uid_t uid;
	char name[128]; /* FPM's title, or else the program's name: arguments may hold secrets. */
	bool is_server;
	bool is_master;	 /* Runs no requests itself. */
	bool has_served; /* A request has begun in it. */
	bool is_armed;	 /* It catches the signals that the crash recorder does. */

	/* Only root can see these of a process that changed its user, as FPM's workers do. */
	bool shows_maps;
	bool has_extension;
	bool slot_is_deleted;
	char spool[PATH_MAX]; /* The user's directory that its slot is in, or empty. */
} cbox_php_process;

/* False if it is not PHP, or has ended. */
bool cbox_php_process_read(pid_t pid, cbox_php_process *out);

/* Every PHP process that /proc shows. Returns how many; the caller frees *out. */
size_t cbox_php_processes_read(cbox_php_process **out);

typedef struct {
	bool is_shared; /* The path leads to the same files as it does for us. Also true if that cannot be told. */
	bool is_read_only;
} cbox_mount_view;

/* How a process sees an absolute path with no symlinks in it. Needs no privilege. */
cbox_mount_view cbox_mount_view_of(pid_t pid, const char *path);

#endif
