--TEST--
Settings below their range are clamped silently
--INI--
cbox_telemetry.profiler.period_us=1
cbox_telemetry.profiler.max_depth=0
cbox_telemetry.profiler.max_frames=-5
cbox_telemetry.profiler.max_nodes=1
cbox_telemetry.breadcrumbs.size=0
cbox_telemetry.auto_max_ms=5
cbox_telemetry.profiler.ramp_ms=-3
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$limits = cbox_telemetry_status()['limits'];
ksort($limits);
show('limits', $limits);
show('broken rules', broken_rules(run_unit('get_sampled')));
?>
--EXPECT--
limits: {"auto_max_ms":1000,"breadcrumbs":16,"max_depth":1,"max_frames":64,"max_nodes":256,"period_us":100,"ramp_ms":0,"slow_ms":-1}
broken rules: []
