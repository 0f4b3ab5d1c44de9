/* The PHP functions that change what the process is. */
#ifndef CBOX_PROCESS_CALLS_H
#define CBOX_PROCESS_CALLS_H

void cbox_process_calls_wrap(void);

#endif
