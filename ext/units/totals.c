#include "totals.h"

#include "ext/globals.h"

static cbox_metrics *map_file(cbox_totals *totals)
{
	cbox_mapping *mapping = &totals->mappings[totals->next];
	cbox_spool spool;

	cbox_mapping_close(mapping);
	if (cbox_sink_open(&spool) < 0) {
		return NULL;
	}

	const int rc = cbox_metrics_map(&spool, &CBOX_G(stamp), mapping);
	if (rc < 0) {
		cbox_sink_note_problem(spool.path,
				       rc == -EUSERS ? "it has metrics for too many services" : strerror(-rc));
	} else {
		totals->next = (totals->next + 1) % CBOX_MAPPED_SERVICES;
	}
	cbox_spool_close(&spool);
	return mapping->bytes;
}

static cbox_metrics *find_file(int64_t now_ns)
{
	cbox_totals *totals = &CBOX_G(totals);

	if (totals->mappings == NULL &&
	    (totals->mappings = calloc(CBOX_MAPPED_SERVICES, sizeof(cbox_mapping))) == NULL) {
		return NULL;
	}
	for (size_t i = 0; i < CBOX_MAPPED_SERVICES; i++) {
		cbox_metrics *metrics = totals->mappings[i].bytes;

		if (metrics != NULL && cbox_metrics_match(&metrics->stamp, &CBOX_G(stamp))) {
			return metrics;
		}
	}
	if (now_ns < totals->retry_ns) {
		return NULL;
	}

	const int saved_errno = errno;
	cbox_metrics *metrics = map_file(totals);
	totals->retry_ns = metrics == NULL ? now_ns + CBOX_SECOND : 0;
	errno = saved_errno;
	return metrics;
}

void cbox_totals_add(int64_t now_ns)
{
	const cbox_operations *operations = &CBOX_G(operations);
	const cbox_profile *profile = &CBOX_G(sampler).totals;
	const bool has_any = operations->count > 0 || profile->gc_runs > 0;
	cbox_metrics *metrics = has_any && CBOX_G(settings).metrics ? find_file(now_ns) : NULL;

	if (metrics == NULL) {
		return;
	}

	cbox_unit_totals *unit = &metrics->units[CBOX_G(unit).facts.type];
	unit->gc_runs += profile->gc_runs;
	unit->gc_collected += profile->gc_collected;
	for (uint32_t i = 0; i < operations->count; i++) {
		cbox_metrics_add_operation(unit, operations->ops[i], &operations->totals[i]);
	}
}

void cbox_totals_check(cbox_totals *totals, bool drop_all)
{
	cbox_mapping *mappings = totals->mappings;

	for (size_t i = 0; mappings != NULL && i < CBOX_MAPPED_SERVICES; i++) {
		if (drop_all || !cbox_mapping_is_intact(&mappings[i])) {
			cbox_mapping_close(&mappings[i]);
		}
	}
	totals->retry_ns = 0;
}

void cbox_totals_free(cbox_totals *totals)
{
	cbox_totals_check(totals, true);
	free(totals->mappings);
	totals->mappings = NULL;
}

bool cbox_totals_absorb_fault_sigsafe(const cbox_totals *totals, const void *address)
{
	cbox_mapping *mappings = totals->mappings;

	for (size_t i = 0; mappings != NULL && i < CBOX_MAPPED_SERVICES; i++) {
		if (cbox_mapping_absorb_fault_sigsafe(&mappings[i], address)) {
			return true;
		}
	}
	return false;
}
