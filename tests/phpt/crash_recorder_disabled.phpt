--TEST--
The profiler works with the crash recorder off
--INI--
cbox_telemetry.crash.enabled=0
--FILE--
<?php
require __DIR__ . '/helpers.inc';

show('status', cbox_telemetry_status()['crash_recorder'], cbox_telemetry_status()['crash_path']);
show('profiled', run_unit('get_sampled')['profile']['sample_count'] > 0);
?>
--EXPECT--
status: "off" null
profiled: true
