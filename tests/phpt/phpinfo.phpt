--TEST--
phpinfo() shows the status and the settings
--FILE--
<?php
require __DIR__ . '/helpers.inc';

ob_start();
phpinfo(INFO_MODULES);
preg_match('/^cbox_telemetry\n\n(.*?)\n\nDirective(.*?)\n\n/ms', ob_get_clean(), $sections);

$status = cbox_telemetry_status();
foreach (['version', 'profiler_status', 'timer_backend', 'crash_recorder', 'spool_path', 'spool_status'] as $key) {
    show($key, str_contains($sections[1], "=> $status[$key]"));
}
show('settings', str_contains($sections[2], 'cbox_telemetry.profiler.period_us => 1000 => 1000'));
?>
--EXPECT--
version: true
profiler_status: true
timer_backend: true
crash_recorder: true
spool_path: true
spool_status: true
settings: true
