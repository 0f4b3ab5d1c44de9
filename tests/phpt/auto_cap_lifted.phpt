--TEST--
Adoption lifts the time cap
--INI--
cbox_telemetry.auto=1
cbox_telemetry.auto_max_ms=1000
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$result = run_unit(function () {
    usleep(1100000);
    get_sampled();
});
show('capped', $result['counters']['profiler.capped']);
show('still sampled', in_array('get_sampled', function_names($result['profile'])));
?>
--EXPECT--
capped: false
still sampled: true
