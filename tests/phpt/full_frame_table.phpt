--TEST--
Ticks that find the frame table full are dropped and counted
--INI--
cbox_telemetry.profiler.max_frames=64
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$result = run_unit(function () {
    for ($i = 0; $i < 100; $i++) {
        eval("function f$i() { get_sampled(); }");
        "f$i"();
    }
});
$counters = $result['counters'];
show('full', $counters['profiler.frames'], $counters['profiler.frame_capacity_hits'] > 0, $counters['profiler.dropped'] > 0);
show('broken rules', broken_rules($result));
$counters = run_unit('f99')['counters'];
show('the next unit', $counters['profiler.frame_capacity_hits'], $counters['profiler.samples'] > 0);
?>
--EXPECT--
full: 64 true true
broken rules: []
the next unit: 0 true
