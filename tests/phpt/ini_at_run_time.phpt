--TEST--
A script can change the sampler's settings and the size of a trace, and no others
--INI--
cbox_telemetry.breadcrumbs.size=100
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$changeable = array_filter(ini_get_all('cbox_telemetry'), fn ($entry) => $entry['access'] & INI_USER);
show('changeable', ...array_keys($changeable));

ini_set('cbox_telemetry.profiler.period_us', '7');
ini_set('cbox_telemetry.profiler.max_depth', '12');
$limits = cbox_telemetry_status()['limits'];
show('limits', $limits['period_us'], $limits['max_depth']);
show('next unit', cbox_telemetry_finish(cbox_telemetry_begin())['counters']['profiler.period_ns']);
show('ring rounded up', $limits['breadcrumbs']);
?>
--EXPECT--
changeable: "cbox_telemetry.profiler.max_depth" "cbox_telemetry.profiler.period_us" "cbox_telemetry.profiler.ramp_ms" "cbox_telemetry.profiler.slow_ms" "cbox_telemetry.tracer.max_nodes"
limits: 100 12
next unit: 100000
ring rounded up: 128
