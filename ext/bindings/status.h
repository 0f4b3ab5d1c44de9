/* version() and status(): the extension's report on itself. */
#ifndef CBOX_STATUS_H
#define CBOX_STATUS_H

/* The same report, as a table of phpinfo(). */
void cbox_status_print(void);

#endif
