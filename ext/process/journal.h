/* Keeps this thread's slot up to date with what it is doing. With no slot, these do nothing. */
#ifndef CBOX_JOURNAL_H
#define CBOX_JOURNAL_H

#include "spool/slot.h"

typedef struct {
	cbox_claim claim;
	cbox_marker marker;	  /* Only while there is no slot. */
	cbox_slot *_Atomic shown; /* The slot, while other threads may use it. */
	uint32_t crumb_mask;	  /* Our own copy: nothing in a shared file may steer a store. */
	uint64_t crumbs_written;
} cbox_journal;

/* Takes over a fresh claim, and fills it in. */
void cbox_journal_open(cbox_journal *journal, const cbox_claim *claim, uint32_t crumb_capacity,
		       const cbox_stamp *stamp);

/* Never during a visit, since it waits for them to end. */
void cbox_journal_close(cbox_journal *journal);

/* Takes a marker in place of a slot, if the spool can be opened. */
void cbox_journal_take_marker(void);

/* For a forked child, which does not have the mapping. */
void cbox_journal_forget(cbox_journal *journal);

/* The slot, or NULL, for any thread. It stays mapped until that thread's visit ends. */
static inline cbox_slot *cbox_journal_visit_sigsafe(const cbox_journal *journal)
{
	return journal->shown;
}

/* These copy CBOX_G(stamp) and CBOX_G(unit) after a change. */
void cbox_journal_stamp(void);
void cbox_journal_unit(void);

/* Notes the settings in force and the profiler's state. */
void cbox_journal_settings(void);

/* The unit stops counting as open until the next cbox_journal_unit(). */
void cbox_journal_suspend_unit(void);

/* The innermost operation in flight, or a time of 0 for none. */
void cbox_journal_operation(cbox_str name, int64_t began_ns);

void cbox_journal_crumb(cbox_crumb_type type, cbox_str label, int64_t now_ns);

/* Notes that the process was alive at `now_ns`, how that maps to Unix time, and its peak memory. */
void cbox_journal_vitals_sigsafe(cbox_slot_head *head, int64_t now_ns);

#endif
