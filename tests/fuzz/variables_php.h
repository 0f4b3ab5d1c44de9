/* The extension's half of the variables target. It runs on PHP's own library, and reads the environment. */
#ifndef CBOX_FUZZ_VARIABLES_PHP_H
#define CBOX_FUZZ_VARIABLES_PHP_H

void start_php(void);
void require_traceparent(void);
void require_stamp(const char *any_text);

#endif
