/* What the fuzz targets share. Each target is one file with libFuzzer's two entry points. */
#ifndef CBOX_FUZZ_H
#define CBOX_FUZZ_H

#include "core/json.h"
#include "core/users.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A broken property ends the run as a crash does, so libFuzzer keeps the input. */
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Prepares the CLI's code, and makes stdout a file that take_stdout() reads. */
void fuzz_start(void);

/* These take from the front of the input. Past its end there are zeros, or nothing. */
uint8_t take_byte(cbox_str *input);
cbox_str take_bytes(cbox_str *input, size_t size);
cbox_str take_until(cbox_str *input, char separator);

/* What was printed since the last call, followed by a NUL. Valid until the next. */
cbox_str take_stdout(void);

/* UTF-8 with no control character but the line feed. Returns the number of lines. */
size_t require_printable(cbox_str text);

/* Returns the value, which the caller releases. */
json_t *require_json(cbox_str text);

/* Well-formed XML. Returns the number of its scripts. */
unsigned require_svg(cbox_str out);

/* An OTLP logs request on one line, within Loki's limits. Returns the number of its records. */
size_t require_otlp_logs(cbox_str line);

/* Puts a decoded record through every view, and checks what they make. */
void require_presentable(const cbox_record *record);

/* An empty spool, open for writing, in a base that is removed at exit. */
const char *scratch_base(void);
void scratch_spool_open(cbox_spool *spool);

#endif
