#include "tracking.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "file.h"
#include "store.h"

#define MAGIC "CBOXTRK\n"
#define FILE_NAME "tracking"
#define RANDOM_BYTES 16

bool cbox_token_is_valid(cbox_str token)
{
	static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";

	for (size_t i = 0; i < token.size; i++) {
		if (memchr(allowed, token.bytes[i], sizeof(allowed) - 1) == NULL) {
			return false;
		}
	}
	return token.size >= CBOX_MIN_TOKEN && token.size <= CBOX_MAX_TOKEN;
}

static int make_random(char out[2 * RANDOM_BYTES + 1])
{
	uint8_t bytes[RANDOM_BYTES];

	if (getentropy(bytes, sizeof(bytes)) < 0) {
		return -errno;
	}
	cbox_hex_encode(out, bytes, sizeof(bytes));
	return 0;
}

static int write_session(int fd, const void *session)
{
	const ssize_t written = write(fd, session, sizeof(cbox_tracking));

	return written == sizeof(cbox_tracking) ? 0 : (written < 0 ? -errno : -ENOSPC);
}

int cbox_tracking_start(cbox_spool *spool, cbox_str token, cbox_tracking *out)
{
	const uint64_t now_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME);
	char random_token[2 * RANDOM_BYTES + 1];
	char draft_name[sizeof(random_token)];
	cbox_path draft;

	int rc = make_random(random_token);
	if (rc < 0 || (rc = make_random(draft_name)) < 0) {
		return rc;
	}
	token = token.size > 0 ? token : cbox_str_of(random_token);
	if (!cbox_token_is_valid(token)) {
		return -EINVAL;
	}

	*out = (cbox_tracking){.started_ns = now_ns, .expires_ns = now_ns + CBOX_TRACKING_NS};
	memcpy(out->magic, MAGIC, sizeof(out->magic));
	CBOX_TEXT_SET(out->token, token);
	cbox_path_of(&draft, CBOX_TMP, draft_name);
	return cbox_file_replace(spool->fd, draft.path, FILE_NAME, write_session, out);
}

int cbox_tracking_stop(cbox_spool *spool)
{
	return unlinkat(spool->fd, FILE_NAME, 0) == 0 || errno == ENOENT ? 0 : -errno;
}

bool cbox_tracking_read(cbox_spool *spool, cbox_tracking *out)
{
	struct stat st;
	const int fd = cbox_file_open(spool->fd, FILE_NAME, O_RDONLY, &st);

	if (fd < 0) {
		return false;
	}
	const ssize_t size = cbox_file_read(fd, out, sizeof(*out), 0);
	close(fd);
	return size == sizeof(*out) && memcmp(out->magic, MAGIC, sizeof(out->magic)) == 0 &&
	       cbox_token_is_valid(CBOX_TEXT_GET(out->token)) &&
	       out->expires_ns > (uint64_t)cbox_clock_ns(CLOCK_REALTIME);
}

bool cbox_secret_matches(cbox_str secret, cbox_str guess)
{
	const char *other = guess.size == secret.size ? guess.bytes : secret.bytes;
	volatile unsigned difference = guess.size != secret.size;

	for (size_t i = 0; i < secret.size; i++) {
		difference |= (unsigned char)(secret.bytes[i] ^ other[i]);
	}
	return difference == 0;
}
