/*
 * The inspector's requests, behind the HTTP library. An input is lines of "METHOD HOST KEY PATH", an empty line, and
 * the recipe of record a1. Record b2 is a small trace, and c3 a crash.
 */
#include <regex.h>
#include <stdlib.h>

#include "fuzz.h"
#include "inspector/router.h"
#include "recipe.h"
#include "spool/tracking.h"

#define KEY "open-sesame"
#define TOKEN "the-tracking-token"
#define SERVICE "private-service"
#define MAX_REQUESTS 8

static regex_t loopback;

static void add_grown(cbox_spool *spool, cbox_str recipe, uint8_t id)
{
	cbox_text file = record_grow(recipe, id);
	const char *problem;
	cbox_record record;

	require(cbox_record_decode(file.bytes, file.size, &record, &problem) == 0);
	require(cbox_store_write(spool, CBOX_HISTORY, &record) == 0);
	cbox_text_free(&file);
}

static void fill_spool(cbox_str recipe)
{
	static const cbox_stamp stamp = {.service = {sizeof(SERVICE) - 1, SERVICE}};
	const cbox_record crash = {.kind = CBOX_KIND_CRASH,
				   .id = {0xc3},
				   .stamp = &stamp,
				   .death = &(cbox_death){0},
				   .fault = &(cbox_fault){.signal = 11}};
	cbox_tracking session;
	cbox_spool spool;

	scratch_spool_open(&spool);
	add_grown(&spool, recipe, 0xa1);
	add_grown(&spool, CBOX_LITERAL("\1\0\nmain@/index.php,f@/a.php\n\0aaaaa\1bbbbb"), 0xb2);
	require(cbox_store_write(&spool, CBOX_PENDING, &crash) == 0);
	require(cbox_tracking_start(&spool, CBOX_LITERAL(TOKEN), &session) == 0);
	cbox_spool_close(&spool);
}

static bool is_loopback(cbox_str host)
{
	char *text = cbox_need(strndup(host.bytes, host.size));
	const bool matches = strlen(text) == host.size && regexec(&loopback, text, 0, NULL, 0) == 0;

	free(text);
	return matches;
}

static bool has_first_token(cbox_inspector *inspector)
{
	cbox_tracking session;

	return cbox_tracking_read(&inspector->spools->open[0], &session) &&
	       cbox_str_equals(CBOX_TEXT_GET(session.token), CBOX_LITERAL(TOKEN));
}

static void ask(cbox_inspector *inspector, cbox_str line)
{
	cbox_request request;

	request.method = take_until(&line, ' ');
	request.host = take_until(&line, ' ');
	request.secret = take_until(&line, ' ');
	request.path = line;

	const bool had_token = has_first_token(inspector);
	const bool is_allowed = is_loopback(request.host) && cbox_str_equals(request.secret, CBOX_LITERAL(KEY));
	cbox_reply reply = cbox_inspector_answer(inspector, &request);
	const cbox_str body = cbox_text_str(&reply.body);

	require(reply.status == 200 || reply.status == 403 || reply.status == 404 || reply.status == 422);
	require(is_loopback(request.host) || reply.status == 403);
	require(!is_allowed || reply.status != 403);
	if (!is_allowed) {
		require(reply.status != 422 && strcmp(reply.type, "application/json") != 0);
		require(cbox_str_find(body, TOKEN) == NULL && cbox_str_find(body, SERVICE) == NULL &&
			cbox_str_find(body, KEY) == NULL);
	}
	if (!is_allowed || cbox_str_equals(request.method, CBOX_LITERAL("GET"))) {
		require(has_first_token(inspector) == had_token);
	}

	if (strcmp(reply.type, "application/json") == 0) {
		json_decref(require_json(body));
	} else if (reply.status == 200 && cbox_str_find(request.path, "/api/") != NULL) {
		/* A browser must never run what a record holds. */
		require(strncmp(reply.type, "text/plain", strlen("text/plain")) == 0);
		require(cbox_str_find(request.path, "/flame/") == NULL || require_svg(body) == 0);
	}
	cbox_text_free(&reply.body);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	fuzz_start();
	require(regcomp(&loopback, "^(127\\.0\\.0\\.1|localhost|\\[::1])(:[0-9]{1,15})?$",
			REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cbox_str input = {(const char *)data, size};
	cbox_str lines[MAX_REQUESTS];
	cbox_inspector inspector;
	cbox_spools spools;
	size_t count = 0;

	while (count < MAX_REQUESTS && (lines[count] = take_until(&input, '\n')).size > 0) {
		count++;
	}
	fill_spool(input);
	cbox_spools_open(&spools, scratch_base());
	cbox_inspector_open(&inspector, scratch_base(), &spools, CBOX_LITERAL(KEY));
	for (size_t i = 0; i < count; i++) {
		ask(&inspector, lines[i]);
	}
	cbox_inspector_close(&inspector);
	cbox_spools_close(&spools);
	require(take_stdout().size == 0);
	return 0;
}
