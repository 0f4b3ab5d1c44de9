/* Other users' spools: a drain reads only its own user's, and PHP often runs as another. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "doctor/checks.h"

/* Looks only at the names and owners in `directory`, never into a spool. */
static void find_spools(cbox_exam *exam, const char *directory, const char *prefix)
{
	DIR *listing = opendir(directory);

	if (listing == NULL) {
		return;
	}
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		char name[NAME_MAX];
		struct stat st;

		if (!cbox_str_starts_with(cbox_str_of(entry->d_name), cbox_str_of(prefix)) ||
		    fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0) {
			continue;
		}
		(void)snprintf(name, sizeof(name), "%s%u", prefix, st.st_uid);
		if (S_ISDIR(st.st_mode) && st.st_uid != geteuid() && strcmp(name, entry->d_name) == 0) {
			const cbox_user_name user = cbox_user_name_of(st.st_uid);

			cbox_find(&exam->findings, CBOX_NOTE, "other-user", "user %s has a spool of its own, %s/%s",
				  user.text, directory, name);
			cbox_advise(&exam->findings,
				    "Examine and drain it as that user, or as root with --user %s or --all-users.",
				    user.text);
		}
	}
	closedir(listing);
}

void cbox_check_other_users(cbox_exam *exam)
{
	find_spools(exam, exam->base, "");
	if (exam->dir == NULL) {
		find_spools(exam, "/tmp", cbox_str_basename(CBOX_LITERAL(CBOX_FALLBACK_PREFIX)).bytes);
	}
}
