#include <stdlib.h>

#include "sandbox.h"
#include "suites.h"

START_TEST(text_is_cut_between_characters)
{
	const cbox_str text = CBOX_LITERAL("a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80");
	const size_t kept[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};

	for (size_t limit = 0; limit < CBOX_COUNT(kept); limit++) {
		ck_assert_uint_eq(cbox_str_cut(text, limit).size, kept[limit]);
	}
}

START_TEST(bytes_that_are_not_text_are_not_cut_to_nothing)
{
	ck_assert_uint_ge(cbox_str_cut(CBOX_LITERAL("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80"), 8).size, 5);
}

START_TEST(a_stored_text_keeps_nuls_and_wipes_the_old_value)
{
	CBOX_TEXT(10) field = {0};

	CBOX_TEXT_SET(field, CBOX_LITERAL("much too long"));
	assert_str(CBOX_TEXT_GET(field), "much too");
	CBOX_TEXT_SET(field, CBOX_LITERAL("a\0b"));
	assert_str(CBOX_TEXT_GET(field), "a\0b");
	ck_assert_mem_eq(field.bytes, "a\0b\0\0\0\0\0", 8);
}

START_TEST(hex_is_read_in_any_case_and_written_in_lowercase)
{
	uint8_t bytes[3];
	char text[7];

	ck_assert(cbox_hex_decode(bytes, sizeof(bytes), CBOX_LITERAL("00aBfF")));
	cbox_hex_encode(text, bytes, sizeof(bytes));
	ck_assert_str_eq(text, "00abff");
}

START_TEST(only_the_exact_number_of_hex_digits_is_an_id)
{
	const cbox_str wrong[] = {CBOX_LITERAL(""),	CBOX_LITERAL("abc"),  CBOX_LITERAL("abcde"),
				  CBOX_LITERAL("abcg"), CBOX_LITERAL("0x12"), CBOX_LITERAL(" 1 2"),
				  CBOX_LITERAL("+1-2"), CBOX_LITERAL("ab\0c")};
	uint8_t bytes[2];

	for (size_t i = 0; i < CBOX_COUNT(wrong); i++) {
		ck_assert_msg(!cbox_hex_decode(bytes, sizeof(bytes), wrong[i]), "accepted \"%s\"", wrong[i].bytes);
	}
}

static int compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, CBOX_ID_SIZE);
}

START_TEST(generated_ids_differ)
{
	static uint8_t ids[1000][CBOX_ID_SIZE];

	ck_assert(!cbox_id_is_set(ids[0], CBOX_ID_SIZE));
	for (size_t i = 0; i < CBOX_COUNT(ids); i++) {
		cbox_id_generate(ids[i]);
		ck_assert(cbox_id_is_set(ids[i], CBOX_ID_SIZE));
	}
	qsort(ids, CBOX_COUNT(ids), CBOX_ID_SIZE, compare_ids);
	for (size_t i = 1; i < CBOX_COUNT(ids); i++) {
		ck_assert_mem_ne(ids[i - 1], ids[i], CBOX_ID_SIZE);
	}
}

void add_base_tests(TCase *tests)
{
	tcase_add_test(tests, text_is_cut_between_characters);
	tcase_add_test(tests, bytes_that_are_not_text_are_not_cut_to_nothing);
	tcase_add_test(tests, a_stored_text_keeps_nuls_and_wipes_the_old_value);
	tcase_add_test(tests, hex_is_read_in_any_case_and_written_in_lowercase);
	tcase_add_test(tests, only_the_exact_number_of_hex_digits_is_an_id);
	tcase_add_test(tests, generated_ids_differ);
}
