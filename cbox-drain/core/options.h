/* The command line. */
#ifndef CBOX_DRAIN_OPTIONS_H
#define CBOX_DRAIN_OPTIONS_H

#include "core/filter.h"

typedef enum {
	CBOX_OPTION_DIR,
	CBOX_OPTION_MAX,
	CBOX_OPTION_KIND,
	CBOX_OPTION_SERVICE,
	CBOX_OPTION_ROOT,
	CBOX_OPTION_STACKS,
	CBOX_OPTION_KEEP,
	CBOX_OPTION_HISTORY_DAYS,
	CBOX_OPTION_HISTORY_RECORDS,
	CBOX_OPTION_ACK,
	CBOX_OPTION_FOLLOW,
	CBOX_OPTION_ENDPOINT,
	CBOX_OPTION_FORMAT,
	CBOX_OPTION_CLOCK,
	CBOX_OPTION_NAME,
	CBOX_OPTION_TRACE_ID,
	CBOX_OPTION_SINCE,
	CBOX_OPTION_UNTIL,
	CBOX_OPTION_GROUP,
	CBOX_OPTION_TOKEN,
	CBOX_OPTION_PORT,
	CBOX_OPTION_USER,
	CBOX_OPTION_ALL_USERS,
	CBOX_OPTION_JSON,
	CBOX_OPTION_HELP,
	CBOX_OPTION_VERSION,
	CBOX_OPTION_END
} cbox_option;

/* A member of a set of options: CBOX_WITH(DIR) | CBOX_WITH(KIND). */
#define CBOX_WITH(name) (1U << CBOX_OPTION_##name)

/* The options that fill `filter`. */
#define CBOX_FILTER_OPTIONS \
	(CBOX_WITH(KIND) | CBOX_WITH(SERVICE) | CBOX_WITH(ROOT) | CBOX_WITH(NAME) | CBOX_WITH(TRACE_ID) | \
	 CBOX_WITH(SINCE) | CBOX_WITH(UNTIL))

typedef struct {
	unsigned given; /* A set. An option without a value is nothing more. */
	const char *dir;
	int64_t max;
	int64_t history_days;
	int64_t history_records;
	uint16_t port;
	cbox_filter filter;
	const char *values[CBOX_OPTION_END]; /* As given, or NULL. */

	const char *command; /* NULL for a drain. */
	const char **ids;    /* The words after the command. */
	size_t id_count;
} cbox_options;

/* Options may stand before or after the command. Exits on a usage error. */
void cbox_options_parse(cbox_options *options, int argc, char **argv);

void cbox_options_free(cbox_options *options);

/* Without the dashes. */
const char *cbox_option_name(cbox_option option);

#endif
