--TEST--
With the profiler off a unit still has a handle and a result
--INI--
cbox_telemetry.profiler.enabled=0
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$status = cbox_telemetry_status();
show('status', $status['enabled'], $status['profiler_enabled'], $status['profiler_status']);
$result = run_unit(fn () => burn(20));
show('result', $result['sampled'], $result['profiling'], $result['profile'], $result['counters']['profiler.samples']);
show('timed', $result['duration_ns'] >= 20000000);
?>
--EXPECT--
status: true false "disabled by configuration"
result: true false null 0
timed: true
