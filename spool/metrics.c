#include "metrics.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "store.h"

const uint64_t cbox_metric_bounds_ns[CBOX_METRIC_BUCKETS - 1] = {
	500 * CBOX_US, 1 * CBOX_MS,    2500 * CBOX_US,	5 * CBOX_MS,	  10 * CBOX_MS,
	25 * CBOX_MS,  50 * CBOX_MS,   100 * CBOX_MS,	250 * CBOX_MS,	  500 * CBOX_MS,
	CBOX_SECOND,   2500 * CBOX_MS, 5 * CBOX_SECOND, 10 * CBOX_SECOND, 30 * CBOX_SECOND,
};

bool cbox_metrics_match(const cbox_stamp *a, const cbox_stamp *b)
{
	return cbox_str_equals(CBOX_TEXT_GET(a->service), CBOX_TEXT_GET(b->service)) &&
	       cbox_str_equals(CBOX_TEXT_GET(a->environment), CBOX_TEXT_GET(b->environment));
}

/* Opens a file and reads its first `size` bytes. Returns the descriptor, or as cbox_store_read() does. */
static int open_checked(cbox_spool *spool, const cbox_path *path, struct stat *st, cbox_metrics *out, size_t size,
			const char **problem)
{
	const int fd = cbox_file_open(spool->fd, path->path, O_RDWR, st);

	memset(out, 0, size);
	const ssize_t got = fd < 0 ? fd : cbox_file_read(fd, out, size, 0);
	int rc = fd;

	if (got < 0 && got != -ENODEV) {
		*problem = strerror((int)-got);
		rc = (int)got;
	} else if (got < (ssize_t)offsetof(cbox_metrics, stamp) ||
		   memcmp(out->magic, CBOX_METRICS_MAGIC, sizeof(out->magic)) != 0) {
		*problem = "not a cbox-telemetry metrics file";
		rc = -EBADMSG;
	} else if (out->version > CBOX_FORMAT_VERSION) {
		*problem = CBOX_NEWER_FORMAT;
		rc = -EPROTONOSUPPORT;
	} else if ((size_t)st->st_size < sizeof(*out)) {
		*problem = "truncated";
		rc = -EBADMSG;
	}
	if (rc < 0 && fd >= 0) {
		close(fd);
	}
	return rc;
}

/* The file appears whole, by a link that fails if another process was first. */
static int create(cbox_spool *spool, const cbox_path *path, const cbox_stamp *stamp)
{
	uint8_t id[CBOX_ID_SIZE];
	char name[2 * CBOX_ID_SIZE + 1];
	cbox_path draft;
	struct stat st;
	void *map;

	cbox_id_generate(id);
	cbox_hex_encode(name, id, sizeof(id));
	cbox_path_of(&draft, CBOX_TMP, name);

	const int fd = cbox_file_open(spool->fd, draft.path, O_RDWR | O_CREAT | O_EXCL, &st);
	if (fd < 0) {
		return fd;
	}
	int rc = cbox_file_map(fd, &st, sizeof(cbox_metrics), &map);
	close(fd);
	if (rc == 0) {
		cbox_metrics *metrics = map;

		memcpy(metrics->magic, CBOX_METRICS_MAGIC, sizeof(metrics->magic));
		metrics->version = CBOX_FORMAT_VERSION;
		metrics->start_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME);
		metrics->stamp = *stamp;
		munmap(map, sizeof(*metrics));
		rc = linkat(spool->fd, draft.path, spool->fd, path->path, 0) < 0 && errno != EEXIST ? -errno : 0;
	}
	unlinkat(spool->fd, draft.path, 0);
	return rc;
}

/* Returns 1 if the file is another service's, or of no use. */
static int map_number(cbox_spool *spool, unsigned number, const cbox_stamp *stamp, cbox_mapping *out)
{
	const size_t head_size = offsetof(cbox_metrics, units);
	const char *problem;
	cbox_metrics head;
	cbox_path path;
	struct stat st;
	char name[16];

	(void)snprintf(name, sizeof(name), "%u", number);
	cbox_path_of(&path, CBOX_METRICS, name);

	int fd = open_checked(spool, &path, &st, &head, head_size, &problem);
	if (fd == -ENOENT && (fd = create(spool, &path, stamp)) == 0) {
		fd = open_checked(spool, &path, &st, &head, head_size, &problem);
	}
	if (fd < 0) {
		return fd == -EBADMSG || fd == -EPROTONOSUPPORT ? 1 : fd;
	}

	const int rc = cbox_metrics_match(&head.stamp, stamp)
			       ? cbox_mapping_open(out, fd, &st, sizeof(head), spool->path, path.path)
			       : 1;
	close(fd);
	return rc;
}

int cbox_metrics_map(cbox_spool *spool, const cbox_stamp *stamp, cbox_mapping *out)
{
	const cbox_str service = CBOX_TEXT_GET(stamp->service);
	const uLong hash = crc32_z(0, (const Bytef *)service.bytes, service.size);
	int rc = 1;

	for (unsigned probe = 0; rc == 1 && probe < CBOX_MAX_SERVICES; probe++) {
		rc = map_number(spool, (unsigned)((hash + probe) % CBOX_MAX_SERVICES), stamp, out);
	}
	return rc == 1 ? -EUSERS : rc;
}

void cbox_metrics_add_operation(cbox_unit_totals *unit, cbox_op op, const cbox_operation *totals)
{
	cbox_series *series = &unit->operations[op];
	size_t bucket = 0;

	while (bucket < CBOX_COUNT(cbox_metric_bounds_ns) && totals->total_ns > cbox_metric_bounds_ns[bucket]) {
		bucket++;
	}
	series->calls += totals->count;
	series->total_ns += totals->total_ns;
	series->buckets[bucket]++;
	for (cbox_phase phase = 0; phase < CBOX_PHASE_END; phase++) {
		if (totals->phase_ns[phase] > 0) {
			series->phase_ns[phase] += totals->phase_ns[phase];
		}
	}
}

typedef struct {
	void (*visit)(const cbox_metrics *metrics, void *context);
	void *context;
} reading;

static int read_one(cbox_spool *spool, const char *name, void *context)
{
	const reading *reader = context;
	const char *problem;
	cbox_metrics metrics;
	cbox_path path;
	struct stat st;

	cbox_path_of(&path, CBOX_METRICS, name);
	const int fd = open_checked(spool, &path, &st, &metrics, sizeof(metrics), &problem);
	if (fd < 0) {
		cbox_store_reject(spool, CBOX_METRICS, name, fd, problem);
	} else {
		close(fd);
		reader->visit(&metrics, reader->context);
	}
	return 0;
}

int cbox_metrics_read(cbox_spool *spool, void (*visit)(const cbox_metrics *metrics, void *context), void *context)
{
	reading reader = {visit, context};

	return cbox_store_visit(spool, CBOX_METRICS, read_one, &reader);
}
