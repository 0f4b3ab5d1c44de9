/* Root on other users' spools: it becomes a user before it touches that user's files. */
#ifndef CBOX_DRAIN_USERS_H
#define CBOX_DRAIN_USERS_H

#include "core/options.h"
#include "core/spools.h"

typedef void (*cbox_command)(const cbox_options *options, cbox_spools *spools);

typedef struct {
	uid_t *uids; /* Ascending. The caller frees this. */
	size_t count;
} cbox_users;

/* Those who own a spool directory under `dir` or, if that is NULL, in the default places. Opens none of them. */
cbox_users cbox_users_find(const char *dir);

/* A name or a number, which needs no passwd entry. Exits on a usage error. */
uid_t cbox_user_parse(const char *name);

/* For good, with that user's groups. False after cbox_fail(). */
CBOX_MUST_CHECK bool cbox_user_become(uid_t uid);

/* Opens the effective user's spools, runs the command and closes them. */
void cbox_command_run(cbox_command command, const cbox_options *options);

/* The same in a child that becomes `uid`, with `out_fd` as its stdout. Returns its pid, or -1 after cbox_fail(). */
pid_t cbox_user_start(uid_t uid, cbox_command command, const cbox_options *options, int out_fd);

/* Makes a child's failure ours, given its wait status. Exits if it was a usage error, which all would repeat. */
void cbox_user_ended(uid_t uid, int status);

/* Starts a child and waits for it. Adds its stdout to `output`, unless that is NULL. */
void cbox_user_run(uid_t uid, cbox_command command, const cbox_options *options, cbox_text *output);

#endif
