--TEST--
period_us must be an int, is clamped, and holds for one unit
--INI--
cbox_telemetry.profiler.period_us=2000
--FILE--
<?php
require __DIR__ . '/helpers.inc';

foreach ([500, 99, 0, PHP_INT_MIN, 100001, PHP_INT_MAX, '500', 500.0, true, null] as $period) {
    $result = cbox_telemetry_finish(cbox_telemetry_begin(['period_us' => $period]));
    show(get_debug_type($period) . ' ' . json_encode($period), $result['counters']['profiler.period_ns']);
}
?>
--EXPECT--
int 500: 500000
int 99: 100000
int 0: 100000
int -9223372036854775808: 100000
int 100001: 100000000
int 9223372036854775807: 100000000
string "500": 2000000
float 500: 2000000
bool true: 2000000
null null: 2000000
