--TEST--
status() has every key, with its type
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$status = cbox_telemetry_status();
show_types($status);
echo "\n";
show_types($status['hook_detail']['pdo']);
show('groups missing', array_diff(['pdo', 'redis', 'curl', 'streams'], array_keys($status['hook_detail'])));
show('active means installed', array_filter($status['hook_detail'], fn ($g) => $g['active'] !== $g['installed'] > 0));
show('hooks_installed is a list', array_is_list($status['hooks_installed']));
?>
--EXPECT--
arena_peak_bytes: int
auto: bool
breadcrumbs_written: int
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
unit_automatic: bool
unit_handle: int
unit_profile: string
version: string

active: bool
installed: int
requested: bool
unavailable: int
groups missing: []
active means installed: []
hooks_installed is a list: true
