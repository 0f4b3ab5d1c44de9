#include "inspector/api.h"

#include <unistd.h>

#include "core/message.h"
#include "core/session.h"
#include "otlp/event.h"
#include "views/diff.h"
#include "views/view.h"

void cbox_inspector_open(cbox_inspector *inspector, const char *dir, cbox_spools *spools, cbox_str secret)
{
	*inspector = (cbox_inspector){.dir = dir, .spools = spools, .secret = secret};
	cbox_rows_refresh(&inspector->rows, spools);
}

void cbox_inspector_close(cbox_inspector *inspector)
{
	cbox_rows_free(&inspector->rows);
	cbox_merge_free(&inspector->merge);
}

/* Returns what is wrong with the spools, which must not keep the page from showing the rest. */
static json_t *refresh(cbox_inspector *inspector)
{
	cbox_text problems = {0};
	cbox_text *before = cbox_divert_failures(&problems);

	/* The spool may be new, and a process that died leaves its record to whoever opens it. */
	cbox_spools_reopen(inspector->spools, inspector->dir);
	cbox_rows_refresh(&inspector->rows, inspector->spools);
	cbox_divert_failures(before);

	json_t *text = cbox_json_text(cbox_text_str(&problems));
	cbox_text_free(&problems);
	return text;
}

static json_t *read_session(cbox_inspector *inspector)
{
	for (size_t i = 0; i < inspector->spools->count; i++) {
		cbox_tracking session;

		if (cbox_tracking_read(&inspector->spools->open[i], &session)) {
			inspector->live_since_ns = session.started_ns;
			return json_pack("{so so}", "token", cbox_json_text(CBOX_TEXT_GET(session.token)), "expires_ns",
					 cbox_json_count(session.expires_ns));
		}
	}
	return json_null();
}

static void add_json(cbox_text *out, json_t *value, size_t flags)
{
	cbox_json_dump(out, value, flags);
	json_decref(value);
}

void cbox_api_updates(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	json_t *status = json_object();

	cbox_json_set(status, "problems", refresh(inspector));
	cbox_json_set(status, "tracking", read_session(inspector));
	cbox_json_set(status, "live_since_ns", cbox_json_count(inspector->live_since_ns));
	cbox_json_set(status, "uid", json_integer(geteuid()));
	cbox_json_set(status, "places", cbox_json_text(cbox_text_str(&inspector->spools->places)));
	cbox_text_puts(out, "{");
	add_json(out, status, JSON_EMBED);
	cbox_text_puts(out, ",");
	cbox_rows_add_json(&inspector->rows, arguments->number, out);
	cbox_text_puts(out, "}");
}

void cbox_api_start(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	cbox_tracking session;

	(void)arguments;
	if (cbox_session_start(inspector->dir, CBOX_LITERAL(""), &session)) {
		inspector->live_since_ns = session.started_ns;
		cbox_text_add(out, CBOX_TEXT_GET(session.token));
	}
}

void cbox_api_stop(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	(void)arguments;
	(void)out;
	cbox_session_stop(inspector->dir);
}

void cbox_api_dismiss(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	(void)out;
	for (size_t i = 0; i < arguments->id_count; i++) {
		cbox_rows_dismiss(&inspector->rows, arguments->ids[i]);
	}
}

const cbox_item *cbox_inspector_load(cbox_inspector *inspector, const char *id, cbox_record *record)
{
	cbox_text ignored = {0};
	cbox_text *before = cbox_divert_failures(&ignored);
	const bool is_listed = cbox_catalog_find(&inspector->rows.catalog, id) != NULL;

	cbox_divert_failures(before);
	cbox_text_free(&ignored);
	if (!is_listed) {
		json_decref(refresh(inspector));
	}
	return cbox_catalog_load_named(&inspector->rows.catalog, id, &(cbox_filter){0}, record);
}

void cbox_api_record(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	cbox_record record;
	const cbox_item *item = cbox_inspector_load(inspector, arguments->ids[0], &record);

	if (item == NULL) {
		return;
	}

	json_t *facts = cbox_view_summary(&record, cbox_item_state(item));
	const bool has_calls = cbox_kind_has_call_tree(record.kind) && record.tree.node_count > 1;

	cbox_json_set(facts, "resource", cbox_event_resource(record.stamp));
	cbox_json_set(facts, "script", cbox_json_text(CBOX_TEXT_GET(record.stamp->script)));
	cbox_json_set(facts, "operations", cbox_view_operation_list(&record));
	cbox_json_set(facts, "has_calls", json_boolean(has_calls));
	if (cbox_kind_is_traced(record.kind)) {
		cbox_json_set(facts, "folded", json_boolean(record.trace->flags & CBOX_TRACE_FOLDED));
	} else {
		cbox_text report = {0};

		cbox_view_record(&report, &record, cbox_item_state(item), 0);
		cbox_json_set(facts, "report", cbox_json_text(cbox_text_str(&report)));
		cbox_text_free(&report);
	}
	add_json(out, facts, 0);
}

/* As they are: the page has to check their shape anyway. */
void cbox_api_details(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	cbox_record record;

	if (cbox_inspector_load(inspector, arguments->ids[0], &record) != NULL && record.details_size > 0) {
		cbox_text_add(out, (cbox_str){record.details, record.details_size});
	}
}

void cbox_api_diff(cbox_inspector *inspector, const cbox_api_arguments *arguments, cbox_text *out)
{
	const char *ids[] = {arguments->ids[0], arguments->ids[1]};
	const cbox_options options = {.given = CBOX_WITH(JSON), .max = INT64_MAX, .ids = ids, .id_count = 2};

	json_decref(refresh(inspector));
	cbox_view_diff(out, &inspector->rows.catalog, &options);
}
