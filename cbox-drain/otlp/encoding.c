#include "otlp/encoding.h"

#include "otlp/event.h"

static void add_quoted_number(cbox_text *out, bool is_negative, uint64_t magnitude)
{
	cbox_text_puts(out, is_negative ? "\"-" : "\"");
	cbox_text_add_number(out, magnitude, 10);
	cbox_text_puts(out, "\"");
}

void cbox_otlp_add_count(cbox_text *out, uint64_t count)
{
	add_quoted_number(out, false, count);
}

void cbox_otlp_add_time(cbox_text *out, const char *key, uint64_t time_ns)
{
	if (time_ns > 0) {
		cbox_text_puts(out, key);
		cbox_otlp_add_count(out, time_ns);
		cbox_text_puts(out, ",");
	}
}

static void add_value(cbox_text *out, const json_t *value)
{
	if (json_is_integer(value)) {
		const json_int_t number = json_integer_value(value);

		cbox_text_puts(out, "\"intValue\":");
		add_quoted_number(out, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number);
		return;
	}
	cbox_text_puts(out, json_is_string(value) ? "\"stringValue\":"
			    : json_is_real(value) ? "\"doubleValue\":"
						  : "\"boolValue\":");
	cbox_json_dump(out, value, 0);
}

void cbox_otlp_add_attributes(cbox_text *out, json_t *attributes)
{
	const char *opening = "\"attributes\":[{\"key\":";
	const char *key;
	json_t *value;

	json_object_foreach(attributes, key, value)
	{
		json_t *name = json_string_nocheck(key);

		cbox_text_puts(out, opening);
		cbox_json_dump(out, name, 0);
		cbox_text_puts(out, ",\"value\":{");
		add_value(out, value);
		json_decref(name);
		opening = "}},{\"key\":";
	}
	cbox_text_puts(out, "}}]");
	json_decref(attributes);
}

void cbox_otlp_open_resource(cbox_text *out, const cbox_stamp *stamp)
{
	cbox_text_puts(out, "{\"resource\":{");
	cbox_otlp_add_attributes(out, cbox_event_resource(stamp));
	cbox_text_puts(out, "},");
}
