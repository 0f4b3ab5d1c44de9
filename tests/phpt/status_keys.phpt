--TEST--
status() has every key, with its type
--FILE--
<?php
require __DIR__ . '/helpers.inc';

show_types(cbox_telemetry_status());
?>
--EXPECT--
arena_peak_bytes: int
auto: bool
breadcrumbs_written: int
capture_status: string
crash_path: string
crash_recorder: string
debug: bool
enabled: bool
hook_detail: array
hooks: string
hooks_armed: bool
hooks_installed: array
limits: array
php_api: int
profiler_dropped: int
profiler_enabled: bool
profiler_running: bool
profiler_samples: int
profiler_status: string
sapi: string
spool_dropped: int
spool_path: string
spool_status: string
thread_safe: bool
timer_backend: string
timer_cpu_time: bool
timer_signal: int
tracer_status: string
unit_automatic: bool
unit_handle: int
unit_profile: string
version: string
