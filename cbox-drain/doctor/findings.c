#include "doctor/findings.h"

#include <unistd.h>

#include "views/view.h"

#define SHOWN_PIDS 4
#define INDENT "         "

static const char *const level_names[] = {[CBOX_FINE] = "ok", [CBOX_NOTE] = "note", [CBOX_PROBLEM] = "problem"};

/* Paths and names in a sentence are anyone's bytes. */
__attribute__((format(printf, 1, 0))) static json_t *sentence(const char *format, va_list arguments)
{
	cbox_text raw = {0};
	cbox_text safe = {0};

	cbox_text_vprintf(&raw, format, arguments);
	cbox_text_add_printable(&safe, cbox_text_str(&raw));
	json_t *value = cbox_json_text(cbox_text_str(&safe));
	cbox_text_free(&raw);
	cbox_text_free(&safe);
	return value;
}

void cbox_find(cbox_findings *findings, cbox_level level, const char *check, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_t *message = sentence(format, arguments);
	va_end(arguments);

	findings->last = json_object_get(findings->by_message, json_string_value(message));
	if (findings->last == NULL) {
		findings->last = json_pack("{s:s, s:s, s:O, s:n, s:[]}", "level", level_names[level], "check", check,
					   "message", message, "advice", "pids");
		cbox_json_set(findings->by_message, json_string_value(message), findings->last);
	}
	json_decref(message);
}

void cbox_advise(cbox_findings *findings, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cbox_finding_set(findings, "advice", sentence(format, arguments));
	va_end(arguments);
}

void cbox_finding_add_pid(cbox_findings *findings, pid_t pid)
{
	json_t *pids = json_object_get(findings->last, "pids");

	/* Each thread of a thread-safe PHP holds a slot. */
	for (size_t i = 0; i < json_array_size(pids); i++) {
		if (json_integer_value(json_array_get(pids, i)) == pid) {
			return;
		}
	}
	json_array_append_new(pids, json_integer(pid));
}

void cbox_finding_set(cbox_findings *findings, const char *key, json_t *value)
{
	cbox_json_set(findings->last, key, value);
}

static const char *field(const json_t *finding, const char *key)
{
	return json_string_value(json_object_get(finding, key));
}

static void add_lines(cbox_text *out, const json_t *finding)
{
	const json_t *pids = json_object_get(finding, "pids");
	const size_t count = json_array_size(pids);

	cbox_text_printf(out, "%-*s%s", (int)strlen(INDENT), field(finding, "level"), field(finding, "message"));
	for (size_t i = 0; i < CBOX_MIN(count, SHOWN_PIDS); i++) {
		cbox_text_printf(out, "%s%lld", i == 0 ? " (pid " : ", ", json_integer_value(json_array_get(pids, i)));
	}
	if (count > SHOWN_PIDS) {
		cbox_text_printf(out, " and %zu more", count - SHOWN_PIDS);
	}
	cbox_text_puts(out, count > 0 ? ")\n" : "\n");
	if (field(finding, "advice") != NULL) {
		cbox_text_printf(out, INDENT "-> %s\n", field(finding, "advice"));
	}
}

size_t cbox_findings_print(const cbox_findings *findings, bool as_json)
{
	json_t *list = json_array();
	cbox_text out = {0};
	size_t problems = 0;
	const char *message;
	json_t *finding;

	json_object_foreach(findings->by_message, message, finding)
	{
		problems += strcmp(field(finding, "level"), level_names[CBOX_PROBLEM]) == 0;
		if (as_json) {
			json_array_append(list, finding);
		} else {
			add_lines(&out, finding);
		}
	}
	if (as_json) {
		cbox_view_json(&out,
			       json_pack("{s:I, s:I, s:O}", "uid", (json_int_t)geteuid(), "problems",
					 (json_int_t)problems, "findings", list),
			       0);
		cbox_text_puts(&out, "\n");
	}
	cbox_view_print(&out);
	cbox_text_free(&out);
	json_decref(list);
	return problems;
}
