#include "core/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"
#define UNIX_DIGITS 10
#define MINUTE INT64_C(60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define LAST_SECOND (INT64_MAX / CBOX_SECOND)

static bool set_seconds(cbox_moment *out, int64_t start, int64_t length)
{
	if (start > LAST_SECOND) {
		return false;
	}
	out->start_ns = (uint64_t)CBOX_MAX(start, 0) * CBOX_SECOND;
	out->end_ns = (uint64_t)CBOX_MAX(start + length, 1) * CBOX_SECOND;
	return true;
}

/* `rest` is a unit or its first letters, and may have a space before it and " ago" after it. */
static bool parse_age(int64_t count, const char *rest, cbox_moment *out)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = {{"seconds", 1},  {"secs", 1},   {"minutes", MINUTE}, {"mins", MINUTE},
		     {"hours", HOUR}, {"hrs", HOUR}, {"days", DAY},	  {"weeks", 7 * DAY}};
	const char *unit = rest + strspn(rest, " ");
	const size_t size = strcspn(unit, " ");

	if (size == 0 || (unit[size] != '\0' && strcasecmp(unit + size, " ago") != 0)) {
		return false;
	}
	for (size_t i = 0; i < CBOX_COUNT(units); i++) {
		if (strncasecmp(unit, units[i].name, size) == 0) {
			const int64_t now = cbox_clock_ns(CLOCK_REALTIME) / CBOX_SECOND;

			return set_seconds(out, now - CBOX_MIN(count, LAST_SECOND) * units[i].seconds, 1);
		}
	}
	return false;
}

/* Sets *length to the seconds in its last part, and returns what follows, or NULL. */
static const char *parse_time_of_day(const char *text, struct tm *parts, int64_t *length)
{
	const char *rest = strptime(text, "%H:%M", parts);

	*length = MINUTE;
	if (rest != NULL && *rest == ':') {
		*length = 1;
		rest = strptime(rest, ":%S", parts);
	}
	return rest != NULL && *rest == '.' && *length == 1 ? rest + 1 + strspn(rest + 1, DIGITS) : rest;
}

static bool parse_zone(const char *text, int64_t *offset)
{
	struct tm zone = {0};

	text += strspn(text, " ");
	if (*text == '\0' || strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0) {
		return true;
	}

	const char *rest = strptime(text, "%z", &zone);
	*offset = zone.tm_gmtoff;
	return rest != NULL && *rest == '\0';
}

static bool parse_date(const char *text, cbox_moment *out)
{
	struct tm parts = {0};
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	const int day = parts.tm_mday;
	int64_t length = DAY;
	int64_t offset = 0;

	if (rest != NULL && (toupper((unsigned char)*rest) == 'T' || *rest == ' ') && isdigit((unsigned char)rest[1])) {
		rest = parse_time_of_day(rest + 1, &parts, &length);
	}
	if (rest == NULL || !parse_zone(rest, &offset)) {
		return false;
	}

	/* timegm() would turn 30 February into a day of March. */
	const int64_t seconds = timegm(&parts);
	return parts.tm_mday == day && set_seconds(out, seconds - offset, length);
}

/* Seconds, or a log store's milli-, micro- or nanoseconds. Fewer digits, as in 30 or 20270104, mean something else. */
static bool parse_unix_time(const char *text, size_t digits, cbox_moment *out)
{
	char seconds[UNIX_DIGITS + 1] = "";

	if (strcmp(text, "0") != 0 && (digits < UNIX_DIGITS || digits > 19 || (digits - UNIX_DIGITS) % 3 != 0)) {
		return false;
	}
	memcpy(seconds, text, CBOX_MIN(digits, UNIX_DIGITS));
	return set_seconds(out, strtoll(seconds, NULL, 10), 1);
}

bool cbox_moment_parse(const char *text, cbox_moment *out)
{
	const size_t digits = strspn(text, DIGITS);

	if (digits == 0) {
		return false;
	}
	if (text[digits] == '-') {
		return digits == 4 && parse_date(text, out);
	}
	return text[digits] == '\0' ? parse_unix_time(text, digits, out)
				    : parse_age(strtoll(text, NULL, 10), text + digits, out);
}
