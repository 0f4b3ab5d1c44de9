#include "examples.h"

#include <stdlib.h>

/* clang-format off */
#define TEXT(text) {sizeof(text) - 1, text}
/* clang-format on */

static const cbox_stamp stamp = {
	.pid = 4711,
	.uid = 33,
	.service = TEXT("shop"),
	.service_version = TEXT("2.4.1"),
	.environment = TEXT("production"),
	.host = TEXT("web-1.example.com"),
	.sapi = TEXT("fpm-fcgi"),
	.php_version = TEXT("8.3.14"),
	.script = TEXT("/srv/shop/index.php"),
};

static const cbox_unit unit = {
	.type = CBOX_UNIT_HTTP,
	.flags = CBOX_UNIT_AUTOMATIC | CBOX_UNIT_SAMPLED,
	.trace_flags = 1,
	.duration_ns = 812000000,
	.trace_id = {0x4b, 0xf9, 0x2f, 0x35, 0x77, 0xb3, 0x4d, 0xa6, 0xa3, 0xce, 0x92, 0x9d, 0x0e, 0x0e, 0x47, 0x36},
	.span_id = {0x00, 0xf0, 0x67, 0xaa, 0x0b, 0xa9, 0x02, 0xb7},
	.name = TEXT("POST /checkout"),
};

static const cbox_unit no_unit;

static const cbox_death death = {
	.monotonic_ns = 5000812000000,
	.peak_rss_bytes = 48234496,
	.stack_age_ns = 40000000,
	.stack_flags = CBOX_STACK_TRUNCATED,
	.boot_id = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
	.operation_elapsed_ns = 180000000,
	.operation = TEXT("pdo.connect"),
};

static const cbox_fault fault = {
	.signal = 11,
	.code = 1,
	.stage = CBOX_STAGE_NATIVE_STACK,
	.flags = CBOX_FAULT_NATIVE_TRUNCATED,
	.address = 0x18,
	.program_counter = 0x7f0000012345,
	.extension_base = 0x7f0000400000,
	.extension_size = 0x20000,
};

static const char text[] = "PDO::__construct"	/* 0 */
			   "App\\Cart::total"	/* 16 */
			   "/srv/shop/Cart.php" /* 31 */
			   "{main}"		/* 49 */
			   "/srv/shop/index.php" /* 55 */;

static const cbox_frame stack_frames[] = {{0, 0, 16, 0, 0}, {16, 31, 15, 18, 42}, {49, 55, 6, 19, 17}};
static const cbox_frame profile_frames[] = {{49, 55, 6, 19, 1}, {16, 31, 15, 18, 38}, {0, 0, 16, 0, 0}};
static const cbox_node nodes[] = {{0, 0}, {0, 0}, {1, 1}, {2, 2}};
static const uint64_t costs[] = {0, 0, 20, 0, 598, 0, 2, 190000000};

static const cbox_native_frame native_frames[] = {
	{.address = 0x7f0000012345, .module = 0},
	{.address = 0x550000234567, .module = 1},
	{.address = 0x48000010, .module = CBOX_NO_MODULE},
};

static const cbox_module modules[] = {
	{0x7f0000000000, TEXT("\xde\xad\x00\xef\x01\x02\x03\x04"), TEXT("/opt/php/lib/pdo_mysql.so")},
	{0x550000000000, TEXT("\xca\xfe\xf0\x0d\x05\x06\x07\x08"), TEXT("/opt/php/sbin/php-fpm")},
};

static const cbox_crumb crumbs[] = {
	{7, 5000000000000, CBOX_CRUMB_UNIT_BEGIN, TEXT("http")},
	{8, 5000100000000, CBOX_CRUMB_USER, TEXT("cart loaded")},
	{9, 5000632000000, CBOX_CRUMB_OP_BEGIN, TEXT("pdo.connect")},
};

static const cbox_profile profile = {
	.flags = CBOX_PROFILE_SAMPLED,
	.period_ns = 1000000,
	.cpu_ns = 622000000,
	.wait_ns = 190000000,
	.sample_count = 620,
	.dropped = 2,
	.timer_overruns = 90,
	.deferred_samples = 7,
	.deferred_events = 3,
	.max_deferred = 4,
	.gc_runs = 5,
	.gc_collected = 1200,
	.operation_overflow = 1,
};

static const cbox_operation operations[] = {
	{TEXT("pdo.connect"), 2, 192000000, 180000000, {12000000, 30000000, 140000000}, 7, 0},
	{TEXT("curl.exec"), 1, 900000, 900000, {0, 0, 0}, 0, 0},
};

static const cbox_trace_totals trace = {.flags = CBOX_TRACE_TSC, .overhead_ps = 9500};
static const uint64_t trace_costs[][CBOX_TRACE_WIDTH] = {
	{0},
	{20000000, 1, 4096, 8192, 0},
	{598000000, 3, 65536, 70000, 1024},
	{190000000, 2, 0, 512, 256},
};

static const cbox_capture capture = {
	.flags = CBOX_CAPTURE_MASKED,
	.status = 201,
	.user_cpu_ns = 31000000,
	.system_cpu_ns = 4000000,
	.peak_bytes = 2097152,
	.error_count = 1,
	.method = TEXT("POST"),
	.url = TEXT("https://shop.test/checkout?token=[masked]"),
};
static const char details[] = "{\"variables\":{\"_GET\":{\"token\":\"[masked]\"}},\"tabs\":[{\"plugin\":\"database\","
			      "\"name\":\"Queries\",\"rows\":[{\"SQL\":\"select 1\"}]}]}";

static const cbox_dropped dropped = {.count = 17, .kind = CBOX_KIND_PROFILE};

static void add_frames(cbox_record *record, const cbox_frame frames[3])
{
	record->tree = (cbox_tree){.text = text, .text_size = sizeof(text) - 1, .frames = frames, .frame_count = 3};
}

static void add_tree(cbox_record *record, const uint64_t *rows, unsigned width)
{
	add_frames(record, profile_frames);
	record->tree.nodes = nodes;
	record->tree.node_count = CBOX_COUNT(nodes);
	record->tree.costs = rows;
	record->tree.cost_count = CBOX_COUNT(nodes) * width;
}

static void add_death(cbox_record *record)
{
	add_frames(record, stack_frames);
	record->death = &death;
	record->crumbs = crumbs;
	record->crumb_count = CBOX_COUNT(crumbs);
}

cbox_record example_record(cbox_kind kind)
{
	cbox_record record = {.kind = kind, .time_ns = 1767225600123456789 + kind, .stamp = &stamp, .unit = &unit};

	memset(record.id, 0x11 * (int)kind, sizeof(record.id));
	switch (kind) {
	case CBOX_KIND_CRASH:
		add_death(&record);
		record.fault = &fault;
		record.native_frames = native_frames;
		record.native_frame_count = CBOX_COUNT(native_frames);
		record.modules = modules;
		record.module_count = CBOX_COUNT(modules);
		break;
	case CBOX_KIND_KILLED:
		add_death(&record);
		break;
	case CBOX_KIND_PROFILE:
		add_tree(&record, costs, CBOX_PROFILE_WIDTH);
		record.profile = &profile;
		record.operations = operations;
		record.operation_count = CBOX_COUNT(operations);
		break;
	case CBOX_KIND_CAPTURE:
		record.capture = &capture;
		record.details = details;
		record.details_size = sizeof(details) - 1;
		__attribute__((fallthrough));
	case CBOX_KIND_TRACE:
		add_tree(&record, (const uint64_t *)trace_costs, CBOX_TRACE_WIDTH);
		record.trace = &trace;
		break;
	default:
		record.unit = &no_unit;
		record.dropped = &dropped;
	}
	return record;
}

cbox_record numbered_record(cbox_kind kind, uint32_t number)
{
	cbox_record record = example_record(kind);

	memcpy(record.id, &number, sizeof(number));
	record.time_ns += number * CBOX_SECOND;
	return record;
}

static void assert_same_section(const char *name, const void *actual, const void *expected, size_t size)
{
	if (expected == NULL) {
		ck_assert_msg(actual == NULL, "%s should be absent", name);
	} else if (size > 0) {
		ck_assert_msg(actual != NULL, "%s is missing", name);
		for (size_t i = 0; i < size; i++) {
			if (((const char *)actual)[i] != ((const char *)expected)[i]) {
				ck_abort_msg("%s differs at offset %zu", name, i);
			}
		}
	}
}

/* No layout has padding, so equal bytes are equal fields. */
#define SAME_ONE(field) assert_same_section(#field, actual->field, expected->field, sizeof(*actual->field))
#define SAME_ALL(field, count) \
	ck_assert_uint_eq(actual->count, expected->count); \
	assert_same_section(#field, actual->field, expected->field, sizeof(*actual->field) * actual->count)

void assert_same_record(const cbox_record *actual, const cbox_record *expected)
{
	ck_assert_int_eq(actual->kind, expected->kind);
	ck_assert_mem_eq(actual->id, expected->id, CBOX_ID_SIZE);
	ck_assert_uint_eq(actual->time_ns, expected->time_ns);
	SAME_ONE(stamp);
	SAME_ONE(unit);
	SAME_ONE(death);
	SAME_ONE(fault);
	SAME_ONE(profile);
	SAME_ONE(trace);
	SAME_ONE(capture);
	SAME_ONE(dropped);
	ck_assert_uint_eq(actual->tree.text_size, expected->tree.text_size);
	if (expected->tree.text_size > 0) {
		SAME_ALL(tree.text, tree.text_size);
	}
	SAME_ALL(tree.frames, tree.frame_count);
	SAME_ALL(tree.nodes, tree.node_count);
	SAME_ALL(tree.costs, tree.cost_count);
	SAME_ALL(native_frames, native_frame_count);
	SAME_ALL(modules, module_count);
	SAME_ALL(crumbs, crumb_count);
	SAME_ALL(operations, operation_count);
	SAME_ALL(details, details_size);
}

void random_seed(unsigned seed)
{
	srand48(seed);
}

uint32_t random_below(uint32_t bound)
{
	return (uint32_t)lrand48() % bound;
}
