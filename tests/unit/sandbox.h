/* Each test runs in its own process, with an empty working directory. These helpers fail the test on an error. */
#ifndef CBOX_TEST_SANDBOX_H
#define CBOX_TEST_SANDBOX_H

#include <sys/types.h>

#include "examples.h"
#include "spool/pending.h"

#define assert_ok(call) ck_assert_int_eq((call), 0)

void sandbox_make_root(void);
void sandbox_remove_root(void);
void sandbox_enter(void);

/* The absolute path of `name` in the working directory, until the next call. */
const char *sandbox_path(const char *name);

/* The test's spool, under base/, and how many notices it has given. */
extern cbox_spool spool;
extern unsigned notice_count;
void open_spool(void);

/* The names in an area, whatever they are. */
unsigned count_files(cbox_area area);
unsigned count_records(cbox_area area, cbox_kind kind);
bool holds_record(cbox_area area, cbox_kind kind, uint32_t number);

/* Adds numbered_record(kind, number), and returns what cbox_pending_add() did. */
int add_record(cbox_kind kind, uint32_t number);

/* The record is valid until the next call. */
cbox_record read_oldest(cbox_area area, cbox_kind kind, cbox_entry *entry);

/* What a drain does once the receiver has the oldest record. */
cbox_entry deliver_oldest(cbox_kind kind);

/* A file's contents, in an allocation of exactly their size. The caller frees `bytes`. */
typedef struct {
	uint8_t *bytes;
	size_t size;
} blob;

blob blob_read(const char *path);
blob blob_of_record(const cbox_record *record);
void blob_write(blob contents, cbox_area area, const char *name);

/* Sets the length and checksum in the header to match, as the format says. */
void blob_seal(blob contents);

/* Runs `work` in a new process. */
pid_t spawn(void (*work)(unsigned), unsigned argument);
void assert_exits_cleanly(pid_t pid);

#endif
