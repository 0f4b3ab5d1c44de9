#include "core/users.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/message.h"

/* The kernel's overflow gid, `nogroup`: a uid with no passwd entry has no group of its own. */
#define NO_GROUP 65534

static bool parse_uid(const char *text, uid_t *uid)
{
	char *end;
	const unsigned long long number = strtoull(text, &end, 10);

	*uid = (uid_t)number;
	return isdigit((unsigned char)text[0]) && *end == '\0' && number < (uid_t)-1;
}

static void add_uid(cbox_users *users, uid_t uid)
{
	size_t at = users->count;

	while (at > 0 && users->uids[at - 1] >= uid) {
		if (users->uids[--at] == uid) {
			return;
		}
	}
	users->uids = cbox_need(reallocarray(users->uids, users->count + 1, sizeof(uid)));
	memmove(&users->uids[at + 1], &users->uids[at], (users->count++ - at) * sizeof(uid));
	users->uids[at] = uid;
}

static void find_in(cbox_users *users, const char *path, const char *prefix)
{
	DIR *dir = opendir(path);

	if (dir == NULL) {
		if (errno != ENOENT) {
			cbox_fail("cannot list %s: %s", path, strerror(errno));
		}
		return;
	}
	for (const struct dirent *item; (item = readdir(dir)) != NULL;) {
		struct stat st;
		uid_t uid;

		/* Anyone can make a name here. Only its owner shows that it is that user's. */
		if (strncmp(item->d_name, prefix, strlen(prefix)) == 0 &&
		    parse_uid(item->d_name + strlen(prefix), &uid) &&
		    fstatat(dirfd(dir), item->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(st.st_mode) &&
		    st.st_uid == uid) {
			add_uid(users, uid);
		}
	}
	closedir(dir);
}

cbox_users cbox_users_find(const char *dir)
{
	cbox_users users = {0};

	find_in(&users, dir != NULL ? dir : CBOX_DEFAULT_BASE, "");
	if (dir == NULL) {
		char fallback[] = CBOX_FALLBACK_PREFIX;
		char *slash = strrchr(fallback, '/');

		*slash = '\0';
		find_in(&users, fallback, slash + 1);
	}
	return users;
}

uid_t cbox_user_parse(const char *name)
{
	uid_t uid;

	if (parse_uid(name, &uid)) {
		return uid;
	}

	const struct passwd *account = getpwnam(name);
	if (account == NULL) {
		cbox_usage_error("there is no user '%s'; a number works without a passwd entry", name);
	}
	return account->pw_uid;
}

bool cbox_user_become(uid_t uid)
{
	if (uid == geteuid()) {
		return true;
	}

	const struct passwd *account = getpwuid(uid);
	const gid_t gid = account != NULL ? account->pw_gid : NO_GROUP;

	/* Not dumpable: root's environment, with its tokens, and its descriptors are still in this process. */
	if ((account != NULL ? initgroups(account->pw_name, gid) : setgroups(0, NULL)) < 0 ||
	    setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0) {
		cbox_fail("cannot become uid %u: %s", uid, strerror(errno));
		return false;
	}
	return true;
}

void cbox_command_run(cbox_command command, const cbox_options *options)
{
	cbox_spools spools;

	cbox_spools_open(&spools, options->dir);
	command(options, &spools);
	cbox_spools_close(&spools);
}

pid_t cbox_user_start(uid_t uid, cbox_command command, const cbox_options *options, int out_fd)
{
	const pid_t parent = getpid();

	(void)fflush(stdout);
	/* An inherited SIG_IGN would throw the children's statuses away. */
	(void)signal(SIGCHLD, SIG_DFL);

	const pid_t pid = fork();
	if (pid < 0) {
		cbox_fail("cannot start a process for uid %u: %s", uid, strerror(errno));
	}
	if (pid != 0) {
		return pid;
	}

	cbox_forget_failure();
	/* In this order, since a change of uid clears the signal. */
	if (dup2(out_fd, STDOUT_FILENO) >= 0 && cbox_user_become(uid) && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 &&
	    getppid() == parent) {
		cbox_command_run(command, options);
		_exit(cbox_exit_status());
	}
	_exit(EXIT_FAILURE);
}

void cbox_user_ended(uid_t uid, int status)
{
	if (WIFSIGNALED(status)) {
		cbox_fail("the process for uid %u ended: %s", uid, strsignal(WTERMSIG(status)));
	} else if (WEXITSTATUS(status) == CBOX_EXIT_USAGE) {
		exit(CBOX_EXIT_USAGE);
	} else if (WEXITSTATUS(status) != 0) {
		cbox_fail("not all went well for uid %u", uid);
	}
}

void cbox_user_run(uid_t uid, cbox_command command, const cbox_options *options, cbox_text *output)
{
	int ends[2] = {-1, STDOUT_FILENO};
	int status;

	if (output != NULL && pipe2(ends, O_CLOEXEC) < 0) {
		cbox_fail("cannot make a pipe: %s", strerror(errno));
		return;
	}

	const pid_t pid = cbox_user_start(uid, command, options, ends[1]);
	if (output != NULL) {
		char bytes[1 << 16];

		close(ends[1]);
		for (ssize_t count; (count = read(ends[0], bytes, sizeof(bytes))) > 0;) {
			cbox_text_add(output, (cbox_str){bytes, (size_t)count});
		}
		close(ends[0]);
	}
	if (pid > 0 && waitpid(pid, &status, 0) == pid) {
		cbox_user_ended(uid, status);
	}
}
