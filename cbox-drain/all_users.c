/* --all-users: a child for each user, and one output from them all. */
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "core/json.h"
#include "core/message.h"
#include "core/stop.h"
#include "views/view.h"

#define LOCK_WAIT_SECONDS 5

typedef struct {
	uid_t uid;
	pid_t pid;
} follower;

typedef struct {
	follower *items;
	size_t count;
} followers;

/* Prints the rows of one user's array as part of the whole, each with its `uid`. */
static void print_rows(const cbox_text *listed, uid_t uid, size_t *printed)
{
	json_t *rows = json_loadb(cbox_text_str(listed).bytes, listed->size, JSON_ALLOW_NUL, NULL);
	cbox_text out = {0};

	for (size_t i = 0; i < json_array_size(rows); i++) {
		cbox_json_set(json_array_get(rows, i), "uid", json_integer(uid));
		cbox_text_puts(&out, (*printed)++ == 0 ? "[\n" : ",\n");
		cbox_view_json(&out, json_incref(json_array_get(rows, i)), 0);
	}
	cbox_view_print(&out);
	cbox_text_free(&out);
	json_decref(rows);
}

static void print_table(const cbox_text *listed, uid_t uid, size_t *printed)
{
	const struct passwd *account = getpwuid(uid);

	(void)printf("%suid %u (%s):\n", (*printed)++ == 0 ? "" : "\n", uid,
		     account != NULL ? account->pw_name : "no name");
	(void)fwrite(listed->bytes, 1, listed->size, stdout);
}

void cbox_all_users_list(const cbox_options *options, const cbox_users *users)
{
	const bool as_json = options->given & CBOX_WITH(JSON);
	size_t printed = 0;

	for (size_t i = 0; i < users->count; i++) {
		cbox_text listed = {0};

		cbox_user_run(users->uids[i], cbox_command_list, options, &listed);
		if (listed.size > 0) {
			(as_json ? print_rows : print_table)(&listed, users->uids[i], &printed);
		}
		cbox_text_free(&listed);
	}
	if (as_json) {
		(void)fputs(printed > 0 ? "\n]\n" : "[]\n", stdout);
	} else if (users->count == 0) {
		cbox_note("no user has a spool in %s",
			  options->dir != NULL ? options->dir : CBOX_DEFAULT_BASE " or " CBOX_FALLBACK_PREFIX "UID");
	}
}

static void start_missing(followers *running, const cbox_options *options)
{
	const cbox_users users = cbox_users_find(options->dir);

	running->items = cbox_need(reallocarray(running->items, running->count + users.count + 1, sizeof(follower)));
	for (size_t i = 0; i < users.count; i++) {
		size_t at = 0;

		while (at < running->count && running->items[at].uid != users.uids[i]) {
			at++;
		}
		if (at == running->count) {
			const pid_t pid = cbox_user_start(users.uids[i], cbox_command_drain, options, STDOUT_FILENO);

			running->items[at] = (follower){users.uids[i], pid};
			running->count += pid > 0;
		}
	}
	free(users.uids);
}

static void reap(followers *running, int flags)
{
	for (size_t i = running->count; i-- > 0;) {
		int status;

		if (waitpid(running->items[i].pid, &status, flags) > 0) {
			cbox_user_ended(running->items[i].uid, status);
			running->items[i] = running->items[--running->count];
		}
	}
}

/* Keeps a following drain running for each user, also for one who comes later. */
static void follow(const cbox_options *options)
{
	followers running = {0};

	do {
		reap(&running, WNOHANG);
		start_missing(&running, options);
	} while (cbox_pause(CBOX_ROUND_NS));

	cbox_forget_failure();
	reap(&running, WNOHANG);
	start_missing(&running, options);
	for (size_t i = 0; i < running.count; i++) {
		kill(running.items[i].pid, SIGTERM);
	}
	reap(&running, 0);
	free(running.items);
}

void cbox_all_users_drain(const cbox_options *options, const cbox_users *users)
{
	if (options->given & CBOX_WITH(FOLLOW)) {
		follow(options);
		return;
	}
	/* One user's stuck drain, such as one piped to a pager, must not stop everyone's. */
	cbox_spools_limit_lock_wait(LOCK_WAIT_SECONDS);
	for (size_t i = 0; i < users->count; i++) {
		cbox_user_run(users->uids[i], cbox_command_drain, options, NULL);
	}
}
