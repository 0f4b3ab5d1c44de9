#include "core/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"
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

static bool parse_age(int64_t count, const char *unit, cbox_moment *out)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = {{"s", 1}, {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}, {"w", 7 * DAY}};

	for (size_t i = 0; i < CBOX_COUNT(units); i++) {
		if (strcasecmp(unit, units[i].name) == 0) {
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

bool cbox_moment_parse(const char *text, cbox_moment *out)
{
	const size_t digits = strspn(text, DIGITS);
	const int64_t number = strtoll(text, NULL, 10);

	if (digits == 0) {
		return false;
	}
	if (text[digits] == '-') {
		return digits == 4 && parse_date(text, out);
	}
	return text[digits] == '\0' ? set_seconds(out, number, 1) : parse_age(number, text + digits, out);
}
