#include "slow.h"

#include "ext/globals.h"
#include "spool/pending.h"

static void try_to_add(bool may_hold)
{
	const int saved_errno = errno;
	cbox_slow *slow = &CBOX_G(slow);
	const int rc = cbox_sink_add(&slow->record, cbox_pending_add);

	slow->is_held = may_hold && (rc == -EMFILE || rc == -ENFILE);
	if (rc < 0 && !slow->is_held) {
		cbox_sink_count_loss(CBOX_KIND_PROFILE);
	}
	errno = saved_errno;
}

void cbox_slow_spool(void)
{
	cbox_slow *slow = &CBOX_G(slow);

	slow->stamp = CBOX_G(stamp);
	slow->record = (cbox_record){
		.kind = CBOX_KIND_PROFILE,
		.time_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME),
		.stamp = &slow->stamp,
		.unit = &CBOX_G(unit).facts,
		.profile = &CBOX_G(sampler).totals,
		.operations = CBOX_G(operations).totals,
		.operation_count = CBOX_G(operations).count,
		.tree = cbox_sampler_tree(&CBOX_G(sampler)),
	};
	cbox_id_generate(slow->record.id);
	try_to_add(true);
}

void cbox_slow_settle(void)
{
	if (CBOX_G(slow).is_held) {
		try_to_add(false);
	}
}
