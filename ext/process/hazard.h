/* Builds and modes of PHP in which a VM interrupt, anyone's, can crash the program or change its results. */
#ifndef CBOX_HAZARD_H
#define CBOX_HAZARD_H

/* Once all extensions have their settings. */
void cbox_hazard_watch(void);
void cbox_hazard_unwatch(void);

/* NULL, or why PHP must not be interrupted. For any thread. */
const char *cbox_hazard_sigsafe(void);

#endif
