/*
 * Record format 1, as it lies on disk. docs/format.md describes every byte.
 *
 * These layouts are permanent. New data goes in a new section, which older
 * readers skip; anything else needs a new version and a migration.
 */
#ifndef CBOX_FORMAT_H
#define CBOX_FORMAT_H

#include "base.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Records are read and written in place, which needs a little-endian machine"
#endif

#define CBOX_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #type "." #field " moved")
#define CBOX_SIZE(type, size) _Static_assert(sizeof(type) == (size), #type " changed size")

#define CBOX_RECORD_MAGIC "CBOXREC\n"
#define CBOX_FORMAT_VERSION 1
#define CBOX_RECORD_MAX_BYTES (UINT32_C(128) << 20)

typedef enum {
	CBOX_KIND_ANY = 0, /* In filters only. */
	CBOX_KIND_CRASH = 1,
	CBOX_KIND_KILLED = 2,
	CBOX_KIND_PROFILE = 3,
	CBOX_KIND_DROPPED = 4,
	CBOX_KIND_TRACE = 5,
	CBOX_KIND_CAPTURE = 6,
	CBOX_KIND_END
} cbox_kind;

typedef struct {
	char magic[8];
	uint16_t version;
	uint16_t kind;
	uint32_t length;   /* Of the whole file. */
	uint32_t checksum; /* CRC-32 of the whole file, with this field as zero. */
	uint32_t reserved;
	uint8_t id[CBOX_ID_SIZE];
	uint64_t time_ns; /* Unix time of the event. */
} cbox_header;
CBOX_AT(cbox_header, magic, 0);
CBOX_AT(cbox_header, version, 8);
CBOX_AT(cbox_header, kind, 10);
CBOX_AT(cbox_header, length, 12);
CBOX_AT(cbox_header, checksum, 16);
CBOX_AT(cbox_header, reserved, 20);
CBOX_AT(cbox_header, id, 24);
CBOX_AT(cbox_header, time_ns, 40);
CBOX_SIZE(cbox_header, 48);

typedef enum {
	CBOX_SECTION_STAMP = 1,
	CBOX_SECTION_UNIT = 2,
	CBOX_SECTION_DEATH = 3,
	CBOX_SECTION_FAULT = 4,
	CBOX_SECTION_TEXT = 5,
	CBOX_SECTION_FRAMES = 6,
	CBOX_SECTION_NATIVE_FRAMES = 7,
	CBOX_SECTION_MODULES = 8,
	CBOX_SECTION_BREADCRUMBS = 9,
	CBOX_SECTION_PROFILE = 10,
	CBOX_SECTION_NODES = 11,
	CBOX_SECTION_COSTS = 12,
	CBOX_SECTION_OPERATIONS = 13,
	CBOX_SECTION_DROPPED = 14,
	CBOX_SECTION_TRACE = 15,
	CBOX_SECTION_CAPTURE = 16,
	CBOX_SECTION_DETAILS = 17,
	CBOX_SECTION_PACKED = 18,
} cbox_section_type;

/* Followed by `size` bytes, then zeros up to a multiple of 8. */
typedef struct {
	uint32_t type;
	uint32_t size;
} cbox_section;
CBOX_AT(cbox_section, type, 0);
CBOX_AT(cbox_section, size, 4);
CBOX_SIZE(cbox_section, 8);

/* Who wrote the record. An empty text is unknown. */
typedef struct {
	uint32_t pid;
	uint32_t uid;
	CBOX_TEXT(256) service;
	CBOX_TEXT(128) service_version;
	CBOX_TEXT(128) environment;
	CBOX_TEXT(128) host;
	CBOX_TEXT(32) sapi;
	CBOX_TEXT(32) php_version;
	CBOX_TEXT(1024) script;
} cbox_stamp;
CBOX_AT(cbox_stamp, pid, 0);
CBOX_AT(cbox_stamp, uid, 4);
CBOX_AT(cbox_stamp, service, 8);
CBOX_AT(cbox_stamp, service_version, 264);
CBOX_AT(cbox_stamp, environment, 392);
CBOX_AT(cbox_stamp, host, 520);
CBOX_AT(cbox_stamp, sapi, 648);
CBOX_AT(cbox_stamp, php_version, 680);
CBOX_AT(cbox_stamp, script, 712);
CBOX_SIZE(cbox_stamp, 1736);

typedef enum {
	CBOX_UNIT_NONE = 0,
	CBOX_UNIT_OTHER = 1,
	CBOX_UNIT_HTTP = 2,
	CBOX_UNIT_QUEUE = 3,
	CBOX_UNIT_COMMAND = 4,
	CBOX_UNIT_SCHEDULE = 5,
	CBOX_UNIT_END
} cbox_unit_type;

enum {
	CBOX_UNIT_AUTOMATIC = 1 << 0,
	CBOX_UNIT_SAMPLED = 1 << 1,
};

/* A unit of work. All zeros outside one. */
typedef struct {
	uint8_t type;
	uint8_t flags;
	uint8_t trace_flags; /* From the traceparent header. */
	uint8_t reserved[5];
	uint64_t duration_ns; /* For a death: the unit's age. */
	uint8_t trace_id[16];
	uint8_t span_id[8];
	CBOX_TEXT(512) name; /* Empty: the script's path. */
} cbox_unit;
CBOX_AT(cbox_unit, type, 0);
CBOX_AT(cbox_unit, flags, 1);
CBOX_AT(cbox_unit, trace_flags, 2);
CBOX_AT(cbox_unit, reserved, 3);
CBOX_AT(cbox_unit, duration_ns, 8);
CBOX_AT(cbox_unit, trace_id, 16);
CBOX_AT(cbox_unit, span_id, 32);
CBOX_AT(cbox_unit, name, 40);
CBOX_SIZE(cbox_unit, 552);

enum {
	CBOX_STACK_TRUNCATED = 1 << 0, /* Deeper than a record holds: the outer frames are missing. */
	CBOX_STACK_PARTIAL = 1 << 1,   /* The frame chain was corrupt or cyclic. */
};

/* What crashed and killed processes have in common. A killed one is as it was last seen. */
typedef struct {
	uint64_t monotonic_ns; /* The record's time on the breadcrumbs' clock. */
	uint64_t peak_rss_bytes;
	uint64_t stack_age_ns; /* How long before the record's time the PHP stack was seen. */
	uint32_t stack_flags;
	uint32_t reserved;
	uint8_t boot_id[16];
	uint64_t operation_elapsed_ns;
	CBOX_TEXT(40) operation; /* The innermost one in flight, or empty. */
} cbox_death;
CBOX_AT(cbox_death, monotonic_ns, 0);
CBOX_AT(cbox_death, peak_rss_bytes, 8);
CBOX_AT(cbox_death, stack_age_ns, 16);
CBOX_AT(cbox_death, stack_flags, 24);
CBOX_AT(cbox_death, reserved, 28);
CBOX_AT(cbox_death, boot_id, 32);
CBOX_AT(cbox_death, operation_elapsed_ns, 48);
CBOX_AT(cbox_death, operation, 56);
CBOX_SIZE(cbox_death, 96);

/* The last step that the crash handler completed. */
typedef enum {
	CBOX_STAGE_NONE = 0,
	CBOX_STAGE_BASIC = 1,
	CBOX_STAGE_PHP_STACK = 2,
	CBOX_STAGE_NATIVE_STACK = 3,
} cbox_stage;

enum {
	CBOX_FAULT_STACK_OVERFLOW = 1 << 0,
	CBOX_FAULT_OTHER_THREAD = 1 << 1, /* Not on PHP's thread, so there is no PHP stack. */
	CBOX_FAULT_NATIVE_TRUNCATED = 1 << 2,
};

typedef struct {
	int32_t signal;
	int32_t code; /* si_code */
	uint32_t stage;
	uint32_t flags;
	uint64_t address; /* Means something only if code > 0. */
	uint64_t program_counter;
	uint64_t extension_base; /* Where cbox_telemetry.so was loaded. */
	uint64_t extension_size;
} cbox_fault;
CBOX_AT(cbox_fault, signal, 0);
CBOX_AT(cbox_fault, code, 4);
CBOX_AT(cbox_fault, stage, 8);
CBOX_AT(cbox_fault, flags, 12);
CBOX_AT(cbox_fault, address, 16);
CBOX_AT(cbox_fault, program_counter, 24);
CBOX_AT(cbox_fault, extension_base, 32);
CBOX_AT(cbox_fault, extension_size, 40);
CBOX_SIZE(cbox_fault, 48);

/*
 * A PHP function; the offsets are into the text section. In a death the frames
 * are the stack, innermost first, with executing lines. In a profile they are
 * what the nodes refer to, with declaration lines.
 */
typedef struct {
	uint32_t name_offset;
	uint32_t file_offset;
	uint16_t name_size;
	uint16_t file_size; /* 0 for an internal function or a marker. */
	uint32_t line;
} cbox_frame;
CBOX_AT(cbox_frame, name_offset, 0);
CBOX_AT(cbox_frame, file_offset, 4);
CBOX_AT(cbox_frame, name_size, 8);
CBOX_AT(cbox_frame, file_size, 10);
CBOX_AT(cbox_frame, line, 12);
CBOX_SIZE(cbox_frame, 16);

#define CBOX_NO_MODULE UINT32_MAX

/* Innermost first. The first address is the faulting one; the others are return addresses. */
typedef struct {
	uint64_t address;
	uint32_t module; /* An index into the modules, or CBOX_NO_MODULE (JIT code, a wild jump). */
	uint32_t reserved;
} cbox_native_frame;
CBOX_AT(cbox_native_frame, address, 0);
CBOX_AT(cbox_native_frame, module, 8);
CBOX_AT(cbox_native_frame, reserved, 12);
CBOX_SIZE(cbox_native_frame, 16);

typedef struct {
	uint64_t bias;		/* An address less the bias is the address in the ELF file. */
	CBOX_TEXT(40) build_id; /* Raw bytes. */
	CBOX_TEXT(464) path;
} cbox_module;
CBOX_AT(cbox_module, bias, 0);
CBOX_AT(cbox_module, build_id, 8);
CBOX_AT(cbox_module, path, 48);
CBOX_SIZE(cbox_module, 512);

typedef enum {
	CBOX_CRUMB_UNIT_BEGIN = 1,
	CBOX_CRUMB_UNIT_END = 2,
	CBOX_CRUMB_OP_BEGIN = 3,
	CBOX_CRUMB_OP_END = 4,
	CBOX_CRUMB_USER = 5,
} cbox_crumb_type;

/* Oldest first. */
typedef struct {
	uint64_t seq; /* From 1, in one process. */
	uint64_t monotonic_ns;
	uint16_t type;
	CBOX_TEXT(110) label;
} cbox_crumb;
CBOX_AT(cbox_crumb, seq, 0);
CBOX_AT(cbox_crumb, monotonic_ns, 8);
CBOX_AT(cbox_crumb, type, 16);
CBOX_AT(cbox_crumb, label, 18);
CBOX_SIZE(cbox_crumb, 128);

enum {
	CBOX_PROFILE_SAMPLED = 1 << 0, /* The sampler ran. Without it there is no tree, and no CPU or waiting time. */
	CBOX_PROFILE_CAPPED = 1 << 1,  /* It stopped at auto_max_ms. */
	CBOX_PROFILE_HANDED = 1 << 2,  /* finish() gave the CPU part to its caller, who reports it. */
};

/* A slow unit's totals. A tick is one period of CPU time. */
typedef struct {
	uint32_t flags;
	uint32_t reserved;
	uint64_t period_ns;
	uint64_t cpu_ns;
	uint64_t wait_ns;
	uint64_t sample_count;
	uint64_t dropped;
	uint64_t timer_overruns;
	uint64_t deferred_samples;
	uint64_t deferred_events;
	uint64_t max_deferred;
	uint64_t gc_runs;
	uint64_t gc_collected;
	uint64_t operation_overflow;
} cbox_profile;
CBOX_AT(cbox_profile, flags, 0);
CBOX_AT(cbox_profile, reserved, 4);
CBOX_AT(cbox_profile, period_ns, 8);
CBOX_AT(cbox_profile, cpu_ns, 16);
CBOX_AT(cbox_profile, wait_ns, 24);
CBOX_AT(cbox_profile, sample_count, 32);
CBOX_AT(cbox_profile, dropped, 40);
CBOX_AT(cbox_profile, timer_overruns, 48);
CBOX_AT(cbox_profile, deferred_samples, 56);
CBOX_AT(cbox_profile, deferred_events, 64);
CBOX_AT(cbox_profile, max_deferred, 72);
CBOX_AT(cbox_profile, gc_runs, 80);
CBOX_AT(cbox_profile, gc_collected, 88);
CBOX_AT(cbox_profile, operation_overflow, 96);
CBOX_SIZE(cbox_profile, 104);

/* One call path. Node 0 is the root, whose fields mean nothing; a parent precedes its children. */
typedef struct {
	uint32_t parent;
	uint32_t frame;
} cbox_node;
CBOX_AT(cbox_node, parent, 0);
CBOX_AT(cbox_node, frame, 4);
CBOX_SIZE(cbox_node, 8);

/* The costs section has a row of 64-bit self costs for each node. These are a profile's columns. */
enum { CBOX_COST_TICKS, CBOX_COST_WAIT_NS, CBOX_PROFILE_WIDTH };

/* And these are a trace's. Time is without the tracer's own. */
enum {
	CBOX_COST_TIME_NS,
	CBOX_COST_CALLS,
	CBOX_COST_PEAK_BYTES,	   /* Growth of the peak. */
	CBOX_COST_ALLOCATED_BYTES, /* The net change of each call in which memory use rose, */
	CBOX_COST_FREED_BYTES,	   /* and of each in which it fell. */
	CBOX_TRACE_WIDTH
};

enum {
	CBOX_TRACE_TSC = 1 << 0,    /* The clock was the TSC, and not clock_gettime(). */
	CBOX_TRACE_FOLDED = 1 << 1, /* The tree was full, and later paths are under <folded>, by function alone. */
};

typedef struct {
	uint32_t flags;
	uint32_t reserved;
	uint64_t overhead_ps; /* What was taken off the times for each call, in picoseconds. */
} cbox_trace_totals;
CBOX_AT(cbox_trace_totals, flags, 0);
CBOX_AT(cbox_trace_totals, reserved, 4);
CBOX_AT(cbox_trace_totals, overhead_ps, 8);
CBOX_SIZE(cbox_trace_totals, 16);

enum {
	CBOX_CAPTURE_MASKED = 1 << 0, /* Secrets were masked. The token always is. */
};

/* A captured request, as lists show it. The details section has the rest, as JSON. */
typedef struct {
	uint32_t flags;
	uint32_t status;
	uint64_t user_cpu_ns;
	uint64_t system_cpu_ns;
	uint64_t peak_bytes; /* Of PHP's memory. */
	uint32_t error_count;
	uint32_t reserved;
	CBOX_TEXT(24) method;
	CBOX_TEXT(1024) url; /* With scheme and host. */
} cbox_capture;
CBOX_AT(cbox_capture, flags, 0);
CBOX_AT(cbox_capture, status, 4);
CBOX_AT(cbox_capture, user_cpu_ns, 8);
CBOX_AT(cbox_capture, system_cpu_ns, 16);
CBOX_AT(cbox_capture, peak_bytes, 24);
CBOX_AT(cbox_capture, error_count, 32);
CBOX_AT(cbox_capture, reserved, 36);
CBOX_AT(cbox_capture, method, 40);
CBOX_AT(cbox_capture, url, 64);
CBOX_SIZE(cbox_capture, 1088);

/* Metrics files have operations by these numbers. Records have their names. */
typedef enum {
	CBOX_OP_PDO_CONNECT = 0,
	CBOX_OP_MYSQLI_CONNECT = 1,
	CBOX_OP_PGSQL_CONNECT = 2,
	CBOX_OP_REDIS_CONNECT = 3,
	CBOX_OP_REDIS_PCONNECT = 4,
	CBOX_OP_CURL_EXEC = 5,
	CBOX_OP_CURL_MULTI = 6,
	CBOX_OP_STREAM_CONNECT = 7,
	CBOX_OP_STREAM_CRYPTO = 8,
	CBOX_OP_END
} cbox_op;

typedef enum { CBOX_PHASE_DNS, CBOX_PHASE_TCP, CBOX_PHASE_TLS, CBOX_PHASE_END } cbox_phase;

typedef enum {
	CBOX_DRIVER_OTHER = 0,
	CBOX_DRIVER_MYSQL = 1,
	CBOX_DRIVER_PGSQL = 2,
	CBOX_DRIVER_SQLITE = 3,
	CBOX_DRIVER_ODBC = 4,
	CBOX_DRIVER_FIREBIRD = 5,
	CBOX_DRIVER_DBLIB = 6,
	CBOX_DRIVER_OCI = 7,
	CBOX_DRIVER_SQLSRV = 8,
	CBOX_DRIVER_END
} cbox_driver;

/* All calls of one operation in a unit. */
typedef struct {
	CBOX_TEXT(40) name;
	uint64_t count;
	uint64_t total_ns;
	uint64_t max_ns;
	uint64_t phase_ns[CBOX_PHASE_END];
	uint32_t known_phases; /* Bit n: phase n was measured in some call. */
	uint32_t drivers;      /* For PDO, bit n: some call named driver n. */
} cbox_operation;
CBOX_AT(cbox_operation, name, 0);
CBOX_AT(cbox_operation, count, 40);
CBOX_AT(cbox_operation, total_ns, 48);
CBOX_AT(cbox_operation, max_ns, 56);
CBOX_AT(cbox_operation, phase_ns, 64);
CBOX_AT(cbox_operation, known_phases, 88);
CBOX_AT(cbox_operation, drivers, 92);
CBOX_SIZE(cbox_operation, 96);

/* Records that the spool could not take. */
typedef struct {
	uint64_t count;
	uint32_t kind;
	uint32_t reserved;
} cbox_dropped;
CBOX_AT(cbox_dropped, count, 0);
CBOX_AT(cbox_dropped, kind, 8);
CBOX_AT(cbox_dropped, reserved, 12);
CBOX_SIZE(cbox_dropped, 16);

#endif
