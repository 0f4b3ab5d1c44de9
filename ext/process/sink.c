#include "sink.h"

#include "ext/globals.h"
#include "spool/pending.h"

bool cbox_sink_configure(void)
{
	const char *setting = CBOX_G(settings).dir;
	cbox_sink *sink = &CBOX_G(sink);

	if (strncmp(sink->setting, setting, sizeof(sink->setting) - 1) == 0) {
		return false;
	}
	strlcpy(sink->setting, setting, sizeof(sink->setting));

	sink->base[0] = '\0';
	if (setting[0] != '\0' && setting[0] != '/' && getcwd(sink->base, PATH_MAX) != NULL) {
		strlcat(sink->base, "/", sizeof(sink->base));
	}
	strlcat(sink->base, sink->setting, sizeof(sink->base));
	return true;
}

void cbox_sink_note_problem(const char *path, const char *why)
{
	(void)snprintf(CBOX_G(sink).problem, sizeof(CBOX_G(sink).problem), "%.384s: %s", path, why);
}

int cbox_sink_open(cbox_spool *spool)
{
	cbox_sink *sink = &CBOX_G(sink);
	const int rc = cbox_spool_create(spool, sink->base);

	if (rc < 0) {
		sink->path[0] = '\0';
		cbox_sink_note_problem(spool->path, spool->problem);
		return rc;
	}
	strlcpy(sink->path, spool->path, sizeof(sink->path));
	if (spool->control_error < 0) {
		cbox_sink_note_problem(spool->path, strerror(-spool->control_error));
		return 0;
	}

	cbox_limit_set(spool->control, CBOX_LIMIT_RECORDS, CBOX_G(settings).max_records);
	cbox_limit_set(spool->control, CBOX_LIMIT_BYTES, CBOX_G(settings).max_bytes);
	for (cbox_kind kind = 0; kind < CBOX_KIND_END; kind++) {
		if (sink->uncounted[kind] > 0) {
			cbox_pending_count_drop(spool, kind, sink->uncounted[kind]);
			sink->uncounted[kind] = 0;
		}
	}
	return 0;
}

const char *cbox_sink_claim(uint32_t crumb_capacity, cbox_claim *out)
{
	cbox_spool spool;

	if (cbox_sink_open(&spool) < 0) {
		return "unavailable: directory";
	}
	const int rc = cbox_slot_claim(&spool, crumb_capacity, out);
	cbox_spool_close(&spool);
	if (rc < 0) {
		cbox_sink_note_problem(spool.path, strerror(-rc));
		return "unavailable: sink";
	}
	if (spool.control_error == 0) {
		CBOX_G(sink).problem[0] = '\0';
	}
	return NULL;
}

int cbox_sink_add(const cbox_record *record, int (*add)(cbox_spool *, const cbox_record *))
{
	cbox_spool spool;
	int rc = cbox_sink_open(&spool);

	if (rc < 0) {
		return rc;
	}
	rc = add(&spool, record);
	if (rc == 0) {
		CBOX_G(sink).problem[0] = '\0';
	} else {
		cbox_sink_note_problem(spool.path, rc == -ENOBUFS ? "it is at its limit; drain it" : strerror(-rc));
	}
	cbox_spool_close(&spool);
	return rc;
}

void cbox_sink_count_loss(cbox_kind kind)
{
	cbox_spool spool;

	CBOX_G(sink).lost++;
	CBOX_G(sink).uncounted[kind]++;
	if (cbox_sink_open(&spool) == 0) {
		cbox_spool_close(&spool);
	}
}
