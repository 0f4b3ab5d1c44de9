#include "spare.h"

cbox_thread cbox_spare;

static uint32_t claimed_as;

void cbox_spare_check(void)
{
	cbox_journal *journal = &cbox_spare.journal;
	cbox_stamp stamp = CBOX_G(stamp);
	cbox_claim claim;

	cbox_threads_lock();
	if ((claimed_as != stamp.uid || !cbox_mapping_is_intact(&journal->claim.mapping)) &&
	    cbox_sink_claim(1, &claim) == NULL) {
		claimed_as = stamp.uid;
		CBOX_TEXT_SET(stamp.script, CBOX_LITERAL(""));
		cbox_journal_close(journal);
		cbox_journal_open(journal, &claim, 1, &stamp);
	}
	cbox_threads_unlock();
}

void cbox_spare_forget(void)
{
	/* Its pages are not touched in the many processes that never use it. */
	if (cbox_spare.journal.claim.slot != NULL || cbox_spare.incident.recorded_ns != 0) {
		cbox_journal_forget(&cbox_spare.journal);
		memset(&cbox_spare.incident, 0, sizeof(cbox_spare.incident));
	}
}
