/* Which functions are operations. */
#ifndef CBOX_TABLE_H
#define CBOX_TABLE_H

#include "ext/settings.h"

/* Wraps the functions of each group that is on at start-up. */
void cbox_table_install(void);
void cbox_table_remove(void);

typedef struct {
	const char *function;
	cbox_group group;
	bool is_installed;
} cbox_hook;

/* Describes row `index`. False past the last. */
bool cbox_table_row(size_t index, cbox_hook *out);

#endif
