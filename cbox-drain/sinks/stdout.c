#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sinks/sink.h"

/* stdout itself is open for writing only. */
static int reader_fd = -1;

static bool stat_file(struct stat *st)
{
	return fstat(STDOUT_FILENO, st) == 0 && S_ISREG(st->st_mode);
}

void cbox_sink_stdout_prepare(void)
{
	struct stat st;

	if (reader_fd < 0 && stat_file(&st)) {
		reader_fd = open("/proc/self/fd/1", O_RDONLY | O_CLOEXEC);
	}
}

/* Adds what it wrote to *written. Returns 0 or -errno. */
static int write_all(cbox_str bytes, size_t *written)
{
	for (size_t at = 0; at < bytes.size;) {
		const ssize_t count = write(STDOUT_FILENO, bytes.bytes + at, bytes.size - at);

		if (count >= 0) {
			at += (size_t)count;
			*written += (size_t)count;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

/*
 * False if a killed drain left half a line at the end of the file. Where that
 * cannot be seen, an empty line does less harm than a spoiled one.
 */
static bool ends_with_newline(off_t size)
{
	char last = '\0';

	cbox_sink_stdout_prepare();
	return reader_fd >= 0 && pread(reader_fd, &last, 1, size - 1) == 1 && last == '\n';
}

/* Only if all that the file has gained is ours: others may append to it too. */
static void take_back(off_t old_size, size_t written)
{
	struct stat st;

	if (fstat(STDOUT_FILENO, &st) == 0 && st.st_size == old_size + (off_t)written &&
	    ftruncate(STDOUT_FILENO, old_size) == 0) {
		lseek(STDOUT_FILENO, old_size, SEEK_SET);
	}
}

static int write_to_file(cbox_str line, off_t size)
{
	static off_t end_of_last_line;
	const bool is_mid_line = size > 0 && size != end_of_last_line && !ends_with_newline(size);
	size_t written = 0;
	int rc = is_mid_line ? write_all(CBOX_LITERAL("\n"), &written) : 0;

	if (rc == 0) {
		rc = write_all(line, &written);
	}
	/* EINVAL: this file system has nothing to sync. */
	if (rc == 0 && fsync(STDOUT_FILENO) < 0 && errno != EINVAL) {
		rc = -errno;
	}
	if (rc < 0 && written > 0) {
		take_back(size, written);
	}
	end_of_last_line = rc == 0 ? size + (off_t)written : 0;
	return rc;
}

static cbox_outcome send_line(cbox_sink *sink, cbox_str line)
{
	struct stat st;
	size_t written = 0;
	const int rc = stat_file(&st) ? write_to_file(line, st.st_size) : write_all(line, &written);

	return rc == 0 ? CBOX_SEND_TAKEN
		       : cbox_sink_problem(sink, CBOX_SEND_BROKEN, "cannot write to stdout: %s", strerror(-rc));
}

cbox_sink cbox_sink_stdout(void)
{
	struct stat st;

	return (cbox_sink){.send = send_line, .is_piped = !stat_file(&st)};
}
