--TEST--
Settings above their range are clamped silently
--INI--
cbox_telemetry.profiler.period_us=9999999999
cbox_telemetry.profiler.max_depth=9999999999
cbox_telemetry.profiler.max_frames=9999999999
cbox_telemetry.profiler.max_nodes=9999999999
cbox_telemetry.breadcrumbs.size=9999999999
cbox_telemetry.auto_max_ms=9999999999
cbox_telemetry.profiler.ramp_ms=9999999999
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$limits = cbox_telemetry_status()['limits'];
ksort($limits);
show('limits', $limits);
show('broken rules', broken_rules(run_unit('get_sampled')));
?>
--EXPECT--
limits: {"auto_max_ms":3600000,"breadcrumbs":4096,"max_depth":256,"max_frames":65536,"max_nodes":262144,"period_us":100000,"ramp_ms":86400000,"slow_ms":-1}
broken rules: []
