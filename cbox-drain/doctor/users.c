/* Other users' spools: a drain reads only its own user's, and PHP often runs as another. */
#include "core/users.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "doctor/checks.h"

/* A base that is no directory has been reported, and one that is closed to listing is no fault. */
static bool can_be_searched(const char *base)
{
	char inside[PATH_MAX + 2];

	(void)snprintf(inside, sizeof(inside), "%s/.", base);
	return access(inside, R_OK) == 0 || errno == ENOENT;
}

void cbox_check_other_users(cbox_exam *exam)
{
	const cbox_users users = can_be_searched(exam->base) ? cbox_users_find(exam->dir) : (cbox_users){0};

	for (size_t i = 0; i < users.count; i++) {
		const cbox_user_name user = cbox_user_name_of(users.uids[i]);

		if (users.uids[i] != geteuid()) {
			cbox_find(&exam->findings, CBOX_NOTE, "other-user", "user %s has a spool of its own",
				  user.text);
			cbox_advise(&exam->findings,
				    "Run cbox-drain as that user, or as root with --user %s. A drain with --all-users "
				    "reads every spool.",
				    user.text);
		}
	}
	free(users.uids);
}
