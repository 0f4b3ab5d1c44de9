#include "control.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file.h"

#define NAME "control"
#define MAGIC UINT64_C(0x0a4c5443584f4243) /* "CBOXCTL\n" */

int cbox_control_map(int dir_fd, cbox_control **out)
{
	struct stat st;
	void *map;

	int fd = cbox_file_open(dir_fd, NAME, O_RDWR | O_CREAT, &st);
	if (fd == -ENODEV && (unlinkat(dir_fd, NAME, 0) == 0 || unlinkat(dir_fd, NAME, AT_REMOVEDIR) == 0)) {
		fd = cbox_file_open(dir_fd, NAME, O_RDWR | O_CREAT, &st);
	}
	if (fd < 0) {
		return fd;
	}

	const int rc = cbox_file_map(fd, &st, sizeof(cbox_control), &map);
	close(fd);
	if (rc < 0) {
		return rc;
	}

	cbox_control *control = map;
	const uint64_t magic = control->magic;
	if (magic != MAGIC) {
		/* Something else was written over it. The counters can be recounted. */
		if (magic != 0) {
			memset(map, 0, sizeof(*control));
		}
		control->magic = MAGIC;
	}
	*out = control;
	return 0;
}

void cbox_control_unmap(cbox_control *control)
{
	munmap(control, sizeof(*control));
}

int64_t cbox_limit_get(const cbox_control *control, cbox_limit limit)
{
	static const int64_t defaults[CBOX_LIMIT_END] = {
		[CBOX_LIMIT_RECORDS] = CBOX_DEFAULT_MAX_RECORDS,
		[CBOX_LIMIT_BYTES] = CBOX_DEFAULT_MAX_BYTES,
		[CBOX_LIMIT_HISTORY_DAYS] = CBOX_DEFAULT_HISTORY_DAYS,
		[CBOX_LIMIT_HISTORY_RECORDS] = CBOX_DEFAULT_HISTORY_RECORDS,
	};
	const int64_t stored = control->limits[limit];

	return stored > 0 ? stored - 1 : defaults[limit];
}

void cbox_limit_set(cbox_control *control, cbox_limit limit, int64_t value)
{
	/* A store would dirty the page even if it changed nothing. */
	if (cbox_limit_get(control, limit) != value) {
		control->limits[limit] = value + 1;
	}
}

void cbox_usage_add(cbox_usage *usage, int64_t records, int64_t bytes)
{
	usage->records += records;
	usage->bytes += bytes;
}

bool cbox_control_take_turn(_Atomic int64_t *last_ns, int64_t interval_ns)
{
	const int64_t now = cbox_clock_ns(CLOCK_REALTIME);
	int64_t last = *last_ns;

	/* A time in the future means that the clock was set back. */
	return (last > now || last <= now - interval_ns) && atomic_compare_exchange_strong(last_ns, &last, now);
}
