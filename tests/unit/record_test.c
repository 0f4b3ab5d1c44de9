#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandbox.h"
#include "spool/packing.h"
#include "suites.h"

static int decode(blob contents, cbox_record *out)
{
	const char *problem = NULL;
	int rc = cbox_record_decode(contents.bytes, contents.size, out, &problem);

	ck_assert_msg(rc == 0 || problem != NULL, "refused without a reason");
	return rc;
}

static blob example_blob(int kind)
{
	const cbox_record record = example_record(kind);

	return blob_of_record(&record);
}

static void assert_decodes_to_example(blob contents, int kind)
{
	const cbox_record expected = example_record(kind);
	cbox_record actual;

	assert_ok(decode(contents, &actual));
	assert_same_record(&actual, &expected);
	free(contents.bytes);
}

static void assert_refused(blob contents, int error)
{
	cbox_record record;

	ck_assert_int_eq(decode(contents, &record), -error);
	free(contents.bytes);
}

static size_t next_section(blob contents, size_t offset)
{
	return offset + sizeof(cbox_section) + ((((cbox_section *)(contents.bytes + offset))->size + 7) & ~7U);
}

static cbox_section *find_section(blob contents, uint32_t type)
{
	for (size_t at = sizeof(cbox_header); at < contents.size; at = next_section(contents, at)) {
		if (((cbox_section *)(contents.bytes + at))->type == type) {
			return (cbox_section *)(contents.bytes + at);
		}
	}
	ck_abort_msg("no section %u", type);
	return NULL;
}

START_TEST(each_kind_survives_a_round_trip)
{
	const cbox_record record = example_record(_i);
	blob contents = blob_of_record(&record);

	ck_assert_uint_eq(contents.size, cbox_record_size(&record));
	assert_decodes_to_example(contents, _i);
}

START_TEST(each_committed_sample_decodes_whole)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), SAMPLES_DIR "/format-1/%s.rec", cbox_kind_name(_i));
	assert_decodes_to_example(blob_read(path), _i);
}

START_TEST(a_record_cut_at_any_length_is_refused)
{
	blob whole = example_blob(_i);

	for (size_t size = 1; size < whole.size; size++) {
		assert_refused((blob){memcpy(malloc(size), whole.bytes, size), size}, EBADMSG);
	}
	whole.size = 0;
	assert_refused(whole, EBADMSG);
}

START_TEST(any_flipped_bit_is_noticed)
{
	blob contents = example_blob(_i);
	const char *problem;
	cbox_record record;

	for (size_t bit = 0; bit < contents.size * 8; bit++) {
		contents.bytes[bit / 8] ^= 1U << (bit % 8);
		if (cbox_record_decode(contents.bytes, contents.size, &record, &problem) == 0) {
			ck_abort_msg("accepted with bit %zu flipped", bit);
		}
		contents.bytes[bit / 8] ^= 1U << (bit % 8);
	}
	assert_decodes_to_example(contents, _i);
}

static bool is_inside(blob contents, const void *start, size_t size)
{
	const uintptr_t offset = (uintptr_t)start - (uintptr_t)contents.bytes;

	return size == 0 || (offset <= contents.size && size <= contents.size - offset);
}

#define ONE_INSIDE(field) (r->field == NULL || is_inside(contents, r->field, sizeof(*r->field)))
#define ALL_INSIDE(field, count) is_inside(contents, r->field, sizeof(*r->field) * r->count)

/* What record.h promises its callers, checked without its code. */
static void assert_safe_to_read(blob contents, const cbox_record *r)
{
	const cbox_tree *tree = &r->tree;

	ck_assert(r->stamp != NULL && r->unit != NULL);
	ck_assert(r->kind != CBOX_KIND_CRASH || (r->death != NULL && r->fault != NULL));
	ck_assert(r->kind != CBOX_KIND_KILLED || r->death != NULL);
	ck_assert(r->kind != CBOX_KIND_PROFILE || r->profile != NULL);
	ck_assert(r->kind != CBOX_KIND_DROPPED || r->dropped != NULL);
	ck_assert(ONE_INSIDE(unit) || memcmp(r->unit, &(cbox_unit){0}, sizeof(cbox_unit)) == 0);
	ck_assert(ONE_INSIDE(stamp) && ONE_INSIDE(death) && ONE_INSIDE(fault) && ONE_INSIDE(profile) &&
		  ONE_INSIDE(dropped));
	ck_assert(ALL_INSIDE(tree.text, tree.text_size) && ALL_INSIDE(tree.frames, tree.frame_count) &&
		  ALL_INSIDE(tree.nodes, tree.node_count) && ALL_INSIDE(tree.costs, tree.cost_count));
	ck_assert(ALL_INSIDE(native_frames, native_frame_count) && ALL_INSIDE(modules, module_count) &&
		  ALL_INSIDE(crumbs, crumb_count) && ALL_INSIDE(operations, operation_count));
	ck_assert(tree->cost_count >= (uint64_t)tree->node_count * CBOX_PROFILE_WIDTH);
	for (uint32_t i = 0; i < tree->frame_count; i++) {
		const cbox_frame *frame = &tree->frames[i];

		ck_assert((uint64_t)frame->name_offset + frame->name_size <= tree->text_size);
		ck_assert((uint64_t)frame->file_offset + frame->file_size <= tree->text_size);
	}
	for (uint32_t i = 1; i < tree->node_count; i++) {
		ck_assert(tree->nodes[i].parent < i && tree->nodes[i].frame < tree->frame_count);
	}
	for (uint32_t i = 0; i < r->native_frame_count; i++) {
		ck_assert(r->native_frames[i].module == CBOX_NO_MODULE || r->native_frames[i].module < r->module_count);
	}
}

/* Most bytes are text, where a change proves nothing, so this aims at the first words of a section. */
static void mutate(blob contents, const size_t *starts, uint32_t start_count)
{
	static const uint32_t edges[] = {0x7fffffff, 0x80000000, 0xffff, 0x10000, 0xfffffff8, 0xffffffff};
	const size_t at = starts[random_below(start_count)] + sizeof(uint32_t) * random_below(14);
	const uint32_t values[] = {random_below(16), random_below(128), edges[random_below(CBOX_COUNT(edges))]};

	if (at < contents.size) {
		memcpy(contents.bytes + at, &values[random_below(CBOX_COUNT(values))], sizeof(uint32_t));
	}
}

START_TEST(a_mutated_record_with_a_good_checksum_is_refused_or_safe_to_read)
{
	const blob original = example_blob(_i);
	const blob contents = example_blob(_i);
	const unsigned rounds = 5000;
	size_t starts[16] = {0};
	uint32_t start_count = 1;
	unsigned accepted = 0;
	cbox_record record;

	for (size_t at = sizeof(cbox_header); at < original.size; at = next_section(original, at)) {
		starts[start_count++] = at;
	}
	random_seed(_i);
	for (unsigned round = 0; round < rounds; round++) {
		memcpy(contents.bytes, original.bytes, original.size);
		for (uint32_t changes = 1 + random_below(3); changes > 0; changes--) {
			mutate(contents, starts, start_count);
		}
		blob_seal(contents);
		if (decode(contents, &record) == 0) {
			assert_safe_to_read(contents, &record);
			accepted++;
		}
	}
	ck_assert(accepted > rounds / 10 && accepted < rounds);
	free(original.bytes);
	free(contents.bytes);
}

START_TEST(an_unknown_section_is_skipped_wherever_it_stands)
{
	const struct {
		cbox_section head;
		char body[8];
	} unknown = {{4000, 5}, "later"};
	const blob known = example_blob(_i);

	for (size_t at = sizeof(cbox_header);; at = next_section(known, at)) {
		const blob longer = {malloc(known.size + sizeof(unknown)), known.size + sizeof(unknown)};

		memcpy(longer.bytes, known.bytes, at);
		memcpy(longer.bytes + at, &unknown, sizeof(unknown));
		memcpy(longer.bytes + at + sizeof(unknown), known.bytes + at, known.size - at);
		blob_seal(longer);
		assert_decodes_to_example(longer, _i);
		if (at == known.size) {
			break;
		}
	}
	free(known.bytes);
}

static const struct {
	cbox_kind kind;
	cbox_section_type section;
} required[] = {
	{CBOX_KIND_CRASH, CBOX_SECTION_STAMP},	   {CBOX_KIND_CRASH, CBOX_SECTION_DEATH},
	{CBOX_KIND_CRASH, CBOX_SECTION_FAULT},	   {CBOX_KIND_CRASH, CBOX_SECTION_TEXT},
	{CBOX_KIND_CRASH, CBOX_SECTION_MODULES},   {CBOX_KIND_KILLED, CBOX_SECTION_DEATH},
	{CBOX_KIND_PROFILE, CBOX_SECTION_PROFILE}, {CBOX_KIND_PROFILE, CBOX_SECTION_FRAMES},
	{CBOX_KIND_PROFILE, CBOX_SECTION_COSTS},   {CBOX_KIND_DROPPED, CBOX_SECTION_DROPPED},
	{CBOX_KIND_TRACE, CBOX_SECTION_TRACE},	   {CBOX_KIND_TRACE, CBOX_SECTION_COSTS},
	{CBOX_KIND_CAPTURE, CBOX_SECTION_TRACE},   {CBOX_KIND_CAPTURE, CBOX_SECTION_CAPTURE},
};

START_TEST(a_record_without_a_section_that_it_needs_is_refused)
{
	const blob contents = example_blob(required[_i].kind);

	find_section(contents, required[_i].section)->type = 4000;
	blob_seal(contents);
	assert_refused(contents, EBADMSG);
}

START_TEST(a_newer_version_is_told_from_damage)
{
	const blob contents = example_blob(CBOX_KIND_CRASH);

	/* Not sealed: a later version may check itself in another way. */
	((cbox_header *)contents.bytes)->version++;
	assert_refused(contents, EPROTONOSUPPORT);
}

START_TEST(a_newer_kind_is_told_from_damage)
{
	const blob contents = example_blob(CBOX_KIND_CRASH);

	((cbox_header *)contents.bytes)->kind = 30;
	blob_seal(contents);
	assert_refused(contents, EPROTONOSUPPORT);
}

START_TEST(the_header_alone_rules_out_a_file_of_another_size)
{
	const blob contents = example_blob(CBOX_KIND_PROFILE);
	const char *problem;

	assert_ok(cbox_record_check_header(contents.bytes, contents.size, &problem));
	ck_assert_int_eq(cbox_record_check_header(contents.bytes, contents.size + 8, &problem), -EBADMSG);
	ck_assert_int_eq(cbox_record_check_header(contents.bytes, contents.size + (1ULL << 32), &problem), -EBADMSG);
	free(contents.bytes);
}

START_TEST(a_full_disk_is_reported_to_the_writer)
{
	const cbox_record record = example_record(CBOX_KIND_CRASH);
	int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);

	ck_assert_int_eq(cbox_record_write(fd, &record), -ENOSPC);
	close(fd);
}

START_TEST(a_unit_with_no_name_goes_by_its_script)
{
	const cbox_record named = example_record(CBOX_KIND_CRASH);
	const cbox_record unnamed = example_record(CBOX_KIND_DROPPED);

	assert_str(cbox_record_unit_name(&named), "POST /checkout");
	assert_str(cbox_record_unit_name(&unnamed), "/srv/shop/index.php");
}

START_TEST(only_a_fault_inside_the_extension_has_an_offset)
{
	cbox_fault fault = {.extension_base = 0x1000, .extension_size = 0x100, .program_counter = 0x10ff};
	uint64_t offset;

	ck_assert(cbox_fault_extension_offset(&fault, &offset));
	ck_assert_uint_eq(offset, 0xff);
	fault.program_counter = 0x1100;
	ck_assert(!cbox_fault_extension_offset(&fault, &offset));
	fault.program_counter = 0xfff;
	ck_assert(!cbox_fault_extension_offset(&fault, &offset));
}

START_TEST(values_from_a_later_release_still_have_a_name)
{
	ck_assert_str_eq(cbox_kind_name(999), "unknown");
	ck_assert_str_eq(cbox_crumb_type_name(999), "unknown");
	ck_assert_str_eq(cbox_crumb_type_name(0), "unknown");
	ck_assert_str_eq(cbox_phase_name(999), "unknown");
	ck_assert_str_eq(cbox_unit_type_name(999), "other");
	ck_assert_ptr_nonnull(cbox_signal_name(-1));
}

START_TEST(kinds_are_parsed_in_any_case)
{
	ck_assert_int_eq(cbox_kind_parse("Crash"), CBOX_KIND_CRASH);
	ck_assert_int_eq(cbox_kind_parse("PROFILE"), CBOX_KIND_PROFILE);
	ck_assert_int_eq(cbox_kind_parse("crashes"), CBOX_KIND_ANY);
	ck_assert_int_eq(cbox_kind_parse(""), CBOX_KIND_ANY);
}

static int unpack(blob contents, cbox_buffer *buffer, cbox_record *out)
{
	const char *problem;

	*buffer = (cbox_buffer){contents.bytes, contents.size};
	return cbox_record_unpack(buffer, contents.size, out, &problem);
}

START_TEST(a_packed_tree_comes_back_whole)
{
	const cbox_record example = example_record(CBOX_KIND_CAPTURE);
	uint64_t costs[4 * CBOX_TRACE_WIDTH] = {0, 127, 128, UINT64_MAX, UINT64_C(1) << 63};
	cbox_record wide = example;
	cbox_buffer buffers[3] = {0};
	cbox_record record;

	assert_ok(unpack(blob_read(SAMPLES_DIR "/format-1/capture-packed.rec"), &buffers[0], &record));
	assert_same_record(&record, &example);

	wide.tree.costs = costs;
	record = wide;
	cbox_record_pack(&record, &buffers[1]);
	ck_assert_uint_lt(cbox_record_size(&record), cbox_record_size(&wide));
	assert_ok(unpack(blob_of_record(&record), &buffers[2], &record));
	assert_same_record(&record, &wide);
	for (size_t i = 0; i < CBOX_COUNT(buffers); i++) {
		free(buffers[i].bytes);
	}
}

/* A number is missing, one never ends, a node is its own parent, and a frame does not exist. */
static const uint8_t bad_trees[][15] = {{13}, {14, [14] = 0x80}, {14}, {14, [8] = 1, 9}};

START_TEST(a_wrong_packed_tree_is_refused)
{
	cbox_record record = example_record(CBOX_KIND_CAPTURE);
	cbox_buffer buffer;

	record.tree.node_count = record.tree.cost_count = 0;
	record.packed_size = bad_trees[_i][0];
	record.packed = &bad_trees[_i][1];
	ck_assert_int_eq(unpack(blob_of_record(&record), &buffer, &record), -EBADMSG);
	free(buffer.bytes);
}

static void add_for_each_kind(TCase *tests, const TTest *test)
{
	tcase_add_loop_test(tests, test, CBOX_KIND_CRASH, CBOX_KIND_END);
}

void add_record_tests(TCase *tests)
{
	add_for_each_kind(tests, each_kind_survives_a_round_trip);
	add_for_each_kind(tests, each_committed_sample_decodes_whole);
	add_for_each_kind(tests, a_record_cut_at_any_length_is_refused);
	add_for_each_kind(tests, any_flipped_bit_is_noticed);
	add_for_each_kind(tests, a_mutated_record_with_a_good_checksum_is_refused_or_safe_to_read);
	add_for_each_kind(tests, an_unknown_section_is_skipped_wherever_it_stands);
	tcase_add_loop_test(tests, a_record_without_a_section_that_it_needs_is_refused, 0, CBOX_COUNT(required));
	tcase_add_test(tests, a_packed_tree_comes_back_whole);
	tcase_add_loop_test(tests, a_wrong_packed_tree_is_refused, 0, CBOX_COUNT(bad_trees));
	tcase_add_test(tests, a_newer_version_is_told_from_damage);
	tcase_add_test(tests, a_newer_kind_is_told_from_damage);
	tcase_add_test(tests, the_header_alone_rules_out_a_file_of_another_size);
	tcase_add_test(tests, a_full_disk_is_reported_to_the_writer);
	tcase_add_test(tests, a_unit_with_no_name_goes_by_its_script);
	tcase_add_test(tests, only_a_fault_inside_the_extension_has_an_offset);
	tcase_add_test(tests, values_from_a_later_release_still_have_a_name);
	tcase_add_test(tests, kinds_are_parsed_in_any_case);
}
