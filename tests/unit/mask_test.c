#include <stdio.h>

#include "examples.h"
#include "ext/capture/secrets.h"
#include "suites.h"

/* Each text has its secrets in «». */
static const char *const texts[] = {
	"/a?x=1&Access_Token=«a;b'c»&y=2 pass%77ord=«d» u%5Bpwd%5D=«e»",
	"mysql:host=h;PASSWORD=«a,b»;port=1",
	"redis://:«a@b»@host/x@y https://«token»@host https:\\/\\/u:«p»@host",
	"{\"a\":1,\"apiKey\" : \"«x\\\"y\\\\»\",\"b\":\"c\",\"\\u0070in\":«-12.5e3»,\"secret\":null,\"token\":\"\"}",
	"{\"keys\":[«1»,{\"name\":\"«a]}»\",\"n\":[true,«2»]}],\"after\":\"b\"}",
	"{\"in\":\"{\\\"auth\\\":{\\\"a\\\":\\\"«b\\\\\\\"c»\\\"},\\\"d\\\":\\\"e\\\"}\"}",
	"{\"password\":\"«cut in the mid»",
	"{\"note\":\"token='«a\",\"password\":\"it's secret\"}»",
	"{\"note\":\"token=\\\"«a\",\"password\":\"b\\\"c\"}»",
	"{'token': ['«abc'], 'b': 'c'}»",
	"where `secret` = '«it''s»' and pass = ? and pwd=:pwd and otp = «123456» and key = other and keys = 10",
	"['api_key' => '«a»', 'b' => 'c']",
	"Host: h\r\nAuthorization: «Basic a b»\r\nAccept: Token::class",
	"<input name=\"_token\" value=\"«a»\"><input name=\"q\" value=\"b\"><meta name='csrf' content='«c»'>",
	"#0 /a.php(9): A->login(1, «'me', 'hunter2'»)\n#1 [internal function]: f(«'x'»)\n#2 /a.php(3): g(Array)\n'",
	"<input name=\"pw\" id=\"a\" value=\"«a»\"><input value='«b»' type=password><input name=\"q\" value=\"c\">",
	"{\"html\":\"<input name=\\\"_token\\\" value=\\\"«a»\\\">\"}",
	"<textarea name=\"private_key\">«a\nb»</textarea><textarea name=\"note\">c</textarea> list<Token> a <b>",
	"<w:Password Type=\"t\">«a»</w:Password><keys> <a>b</a></keys><pin/>c<token><![CDATA[«<d>»]]></token>e",
	("<p "
	 "data-page=\"{&quot;token&quot;:&quot;«a\\&quot;b»&quot;,&quot;pin&quot;:«12»,&quot;c&quot;:&quot;d&quot;}"
	 "\">"),
	"JSON.parse('{\\u0022secret\\u0022:\\u0022«a»\\u0022,\\u0022b\\u0022:\\u0022c\\u0022}')",
	"f({apiKey: \"«a»\", secret:'«b»', key: \"c\"})\n  password: «d»\nwrong token: «e» for f",
	"a:2:{s:3:\"pwd\";s:1:\"«a»\";s:1:\"b\";s:1:\"c\";} token|s:1:\"«d»\";",
	"(\n  [password] => «a b»\n  [pw:protected] => «c»\n  [token] => \n  [keys] => Array\n  [d] => e\n)",
	"{\n  [\"pass\":\"A\":private]=>\n  string(3) \"«a b»\"\n  [\"c\"]=>\n  string(1) \"d\"\n}",
	"\"<span class=sf-dump-key>pw</span>\" => \"<span class=sf-dump-str title=\"2 characters\">«ab»</span>\"",
	"\"<span class=sf-dump-key>id</span>\" => \"<span class=sf-dump-str>a</span>\"",
	"#<span class=sf-dump-protected>secret</span>: \"<span class=sf-dump-str>«a»</span>\"",
	"author=a&keyboard=b&passenger=c&SESSION_DRIVER=d&pinned=e&=f",
};

START_TEST(the_masker_finds_the_values_that_have_secret_names)
{
	const size_t mark = strlen("«");
	char plain[256] = "";
	char marked[256] = "";
	size_t size = 0;
	size_t done = 0;
	cbox_span span;

	for (const char *at = texts[_i]; *at != '\0';) {
		if (strncmp(at, "«", mark) == 0 || strncmp(at, "»", mark) == 0) {
			at += mark;
		} else {
			plain[size++] = *at++;
		}
	}

	FILE *out = fmemopen(marked, sizeof(marked), "w");
	for (cbox_masker masker = {.text = {plain, size}}; cbox_masker_next(&masker, &span); done = span.end) {
		fprintf(out, "%.*s«%.*s»", (int)(span.start - done), plain + done, (int)(span.end - span.start),
			plain + span.start);
	}
	fputs(plain + done, out);
	fclose(out);
	ck_assert_str_eq(marked, texts[_i]);
}

START_TEST(a_secret_word_is_found_anywhere_in_a_long_name)
{
	char name[400];

	for (size_t at = 0; at + strlen("ToKeN") <= sizeof(name); at++) {
		memset(name, 'x', sizeof(name));
		ck_assert_int_eq(cbox_name_secrecy((cbox_str){name, sizeof(name)}), CBOX_NAME_PLAIN);
		memcpy(name + at, (char[]){'T', 'o', 'K', 'e', 'N'}, strlen("ToKeN"));
		ck_assert_int_eq(cbox_name_secrecy((cbox_str){name, sizeof(name)}), CBOX_NAME_SECRET);
	}
}

/* Two letters make secrets overlap, and start alike. */
START_TEST(erasing_covers_just_what_a_plain_search_finds)
{
	cbox_secrets secrets = {0};
	cbox_str values[12];
	char text[600];
	char erased[sizeof(text)];
	char expected[sizeof(text)];

	random_seed((unsigned)_i);
	for (size_t i = 0; i < sizeof(text); i++) {
		text[i] = erased[i] = expected[i] = (char)('a' + (random_below(4) == 0));
	}
	for (size_t i = 0; i < CBOX_COUNT(values); i++) {
		values[i] = (cbox_str){text + random_below(500), 6 + random_below(i % 4 == 0 ? 57 : 12)};
		cbox_secrets_add(&secrets, values[i]);
		for (size_t at = 0; values[i].size >= CBOX_MIN_SECRET && at < sizeof(text); at++) {
			if (cbox_str_starts_with((cbox_str){text + at, sizeof(text) - at}, values[i])) {
				memset(expected + at, '*', values[i].size);
			}
		}
	}
	cbox_secrets_sort(&secrets);
	cbox_secrets_erase(&secrets, erased, sizeof(erased));
	ck_assert_mem_eq(erased, expected, sizeof(text));
	cbox_secrets_free(&secrets);
}

void add_mask_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_masker_finds_the_values_that_have_secret_names, 0, CBOX_COUNT(texts));
	tcase_add_test(tests, a_secret_word_is_found_anywhere_in_a_long_name);
	tcase_add_loop_test(tests, erasing_covers_just_what_a_plain_search_finds, 0, 60);
}
