--TEST--
An unadopted unit stops sampling at auto_max_ms and keeps its data
--INI--
cbox_telemetry.auto=1
cbox_telemetry.auto_max_ms=1000
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function early()
{
    get_sampled();
}

function late()
{
    burn(30);
}

early();
usleep(1100000);
while (cbox_telemetry_status()['profiler_running']) {
    burn(1);
}
$result = run_unit('late');
$names = function_names($result['profile']);
show('capped', $result['counters']['profiler.capped'], $result['profiling'], $result['automatic']);
show('early, late', in_array('early', $names), in_array('late', $names));
show('the next', run_unit('get_sampled')['counters']['profiler.capped']);
?>
--EXPECT--
capped: true true true
early, late: true false
the next: false
