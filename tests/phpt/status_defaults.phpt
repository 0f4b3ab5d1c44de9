--TEST--
By default the CLI is armed and ready, with no unit open
--FILE--
<?php
require __DIR__ . '/helpers.inc';

ini_restore('cbox_telemetry.profiler.slow_ms');
$status = cbox_telemetry_status();
foreach (['enabled', 'profiler_enabled', 'profiler_status', 'timer_cpu_time', 'auto', 'unit_handle', 'unit_automatic',
    'crash_recorder', 'profiler_running', 'profiler_samples', 'sapi', 'spool_dropped'] as $key) {
    show($key, $status[$key]);
}
ksort($status['limits']);
show('limits', $status['limits']);
show('build', $status['thread_safe'] === (bool) PHP_ZTS, $status['debug'] === (bool) PHP_DEBUG);
show('spool mode', decoct(fileperms($status['spool_path']) & 07777));
foreach (['auto', 'spool.max_records'] as $name) {
    show($name, ini_get("cbox_telemetry.$name"));
}
?>
--EXPECT--
enabled: true
profiler_enabled: true
profiler_status: "ready"
timer_cpu_time: true
auto: false
unit_handle: 0
unit_automatic: false
crash_recorder: "armed"
profiler_running: false
profiler_samples: 0
sapi: "cli"
spool_dropped: 0
limits: {"auto_max_ms":60000,"breadcrumbs":256,"max_depth":256,"max_frames":4096,"max_nodes":65536,"period_us":1000,"ramp_ms":100,"slow_ms":500}
build: true true
spool mode: "700"
auto: "web"
spool.max_records: "10000"
