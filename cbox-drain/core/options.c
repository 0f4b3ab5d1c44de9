#include "core/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

#include "core/message.h"
#include "core/moment.h"
#include "spool/tracking.h"

/* What getopt_long() returns: WORD for what is no option, and FIRST and up for the long options. */
enum { WORD = 1, FIRST = 256 };

#define OPTION(id, name, has_value) [CBOX_OPTION_##id] = {name, has_value, NULL, FIRST + CBOX_OPTION_##id}

static const struct option table[CBOX_OPTION_END + 1] = {
	OPTION(DIR, "dir", required_argument),
	OPTION(MAX, "max", required_argument),
	OPTION(KIND, "kind", required_argument),
	OPTION(SERVICE, "service", required_argument),
	OPTION(ROOT, "root", required_argument),
	OPTION(STACKS, "stacks", no_argument),
	OPTION(KEEP, "keep", no_argument),
	OPTION(HISTORY_DAYS, "history-days", required_argument),
	OPTION(HISTORY_RECORDS, "history-records", required_argument),
	OPTION(ACK, "ack", no_argument),
	OPTION(FOLLOW, "follow", no_argument),
	OPTION(ENDPOINT, "endpoint", required_argument),
	OPTION(FORMAT, "format", required_argument),
	OPTION(CLOCK, "clock", required_argument),
	OPTION(NAME, "name", required_argument),
	OPTION(TRACE_ID, "trace-id", required_argument),
	OPTION(SINCE, "since", required_argument),
	OPTION(UNTIL, "until", required_argument),
	OPTION(GROUP, "group", no_argument),
	OPTION(TOKEN, "token", required_argument),
	OPTION(PORT, "port", required_argument),
	OPTION(USER, "user", required_argument),
	OPTION(ALL_USERS, "all-users", no_argument),
	OPTION(JSON, "json", no_argument),
	OPTION(HELP, "help", no_argument),
	OPTION(VERSION, "version", no_argument),
};

const char *cbox_option_name(cbox_option option)
{
	return table[option].name;
}

static int64_t parse_number(cbox_option option, const char *text, int least)
{
	char *end;
	const long long number = strtoll(text, &end, 10);

	if (!isdigit((unsigned char)text[0]) || *end != '\0' || number < least) {
		cbox_usage_error("--%s needs a whole number of at least %d, not '%s'", table[option].name, least, text);
	}
	if (number == LLONG_MAX) {
		cbox_usage_error("--%s %s is too large", table[option].name, text);
	}
	return number;
}

static cbox_moment parse_moment(cbox_option option, const char *text)
{
	cbox_moment moment;

	if (!cbox_moment_parse(text, &moment)) {
		cbox_usage_error("--%s needs an age such as 15m, 2h or 7d, a time such as 2026-01-31T14:00, or Unix "
				 "seconds, not '%s'",
				 table[option].name, text);
	}
	return moment;
}

static void take_value(cbox_options *options, cbox_option option, const char *value)
{
	/* An unset shell variable must not widen a drain to other applications' records. */
	if (value[0] == '\0') {
		cbox_usage_error("--%s needs a value", table[option].name);
	}

	options->values[option] = value;
	switch (option) {
	case CBOX_OPTION_DIR:
		options->dir = value;
		break;
	case CBOX_OPTION_MAX:
		options->max = parse_number(option, value, 1);
		break;
	case CBOX_OPTION_HISTORY_DAYS:
		options->history_days = parse_number(option, value, 0);
		break;
	case CBOX_OPTION_HISTORY_RECORDS:
		options->history_records = parse_number(option, value, 0);
		break;
	case CBOX_OPTION_KIND:
		options->filter.kind = cbox_kind_parse(value);
		if (options->filter.kind == CBOX_KIND_ANY) {
			cbox_usage_error("unknown kind '%s': use crash, killed, profile, trace, capture or dropped",
					 value);
		}
		break;
	case CBOX_OPTION_SERVICE:
		cbox_filter_set_service(&options->filter, value);
		break;
	case CBOX_OPTION_ROOT:
		if (!cbox_filter_set_root(&options->filter, value)) {
			cbox_usage_error("--root %s: %s", value, strerror(errno));
		}
		break;
	case CBOX_OPTION_NAME:
		cbox_filter_set_name(&options->filter, value);
		break;
	case CBOX_OPTION_TRACE_ID:
		if (!cbox_filter_set_trace_id(&options->filter, value)) {
			cbox_usage_error("--trace-id needs up to 32 hex digits or a traceparent, not '%s'", value);
		}
		break;
	case CBOX_OPTION_SINCE:
		options->filter.since_ns = parse_moment(option, value).start_ns;
		break;
	case CBOX_OPTION_UNTIL:
		options->filter.before_ns = parse_moment(option, value).end_ns;
		break;
	case CBOX_OPTION_PORT:
		if (parse_number(option, value, 0) > UINT16_MAX) {
			cbox_usage_error("--port needs a number up to %d, not '%s'", UINT16_MAX, value);
		}
		options->port = (uint16_t)parse_number(option, value, 0);
		break;
	case CBOX_OPTION_TOKEN:
		if (!cbox_token_is_valid(cbox_str_of(value))) {
			cbox_usage_error("--token needs %d to %d letters, digits, '-', '.', '_' or '~'", CBOX_MIN_TOKEN,
					 CBOX_MAX_TOKEN);
		}
		break;
	default:
		break;
	}
}

static void take_option(cbox_options *options, cbox_option option)
{
	if (table[option].has_arg == required_argument) {
		if (options->given & 1U << option) {
			cbox_usage_error("--%s is given more than once", table[option].name);
		}
		take_value(options, option, optarg);
	}
	options->given |= 1U << option;
}

static void take_word(cbox_options *options, const char *word)
{
	if (options->command == NULL) {
		options->command = word;
	} else {
		options->ids[options->id_count++] = word;
	}
}

static _Noreturn void refuse(int found, const char *argument)
{
	if (optopt >= FIRST) {
		cbox_usage_error("--%s %s", table[optopt - FIRST].name,
				 found == ':' ? "needs a value" : "takes no value");
	}
	if (optopt != 0) {
		cbox_usage_error("unknown option '-%c'", optopt);
	}
	cbox_usage_error("unknown option '%s'", argument);
}

void cbox_options_parse(cbox_options *options, int argc, char **argv)
{
	*options = (cbox_options){.max = INT64_MAX, .ids = cbox_allocate((size_t)argc, sizeof(*options->ids))};

	/* "-" keeps POSIXLY_CORRECT from ending the options at the command; ":" leaves the messages to us. */
	for (int found; (found = getopt_long(argc, argv, "-:h", table, NULL)) != -1;) {
		if (found == WORD) {
			take_word(options, optarg);
		} else if (found == 'h') {
			take_option(options, CBOX_OPTION_HELP);
		} else if (found >= FIRST) {
			take_option(options, (cbox_option)(found - FIRST));
		} else {
			refuse(found, argv[optind - 1]);
		}
	}
	while (optind < argc) {
		take_word(options, argv[optind++]);
	}
	if (options->filter.before_ns != 0 && options->filter.before_ns <= options->filter.since_ns) {
		cbox_usage_error("--until %s is earlier than --since %s", options->values[CBOX_OPTION_UNTIL],
				 options->values[CBOX_OPTION_SINCE]);
	}
}

void cbox_options_free(cbox_options *options)
{
	cbox_filter_free(&options->filter);
	free(options->ids);
}
