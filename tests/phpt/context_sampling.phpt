--TEST--
sampled and profile follow the truth of bools, ints and strings; other types are true
--FILE--
<?php
require __DIR__ . '/helpers.inc';

foreach ([true, false, 1, 0, '1', '0', '', 'false', null, 0.0, [], new stdClass()] as $value) {
    $sampled = cbox_telemetry_finish(cbox_telemetry_begin(['sampled' => $value]));
    $profile = cbox_telemetry_finish(cbox_telemetry_begin(['profile' => $value]));
    show(get_debug_type($value) . ' ' . json_encode($value),
        $sampled['sampled'], $sampled['profiling'], $profile['sampled'], $profile['profiling']);
}
$result = run_unit(fn () => burn(20), ['profile' => false]);
show('not sampled', $result['profile'], $result['counters']['profiler.samples']);
?>
--EXPECT--
bool true: true true true true
bool false: false false true false
int 1: true true true true
int 0: false false true false
string "1": true true true true
string "0": false false true false
string "": false false true false
string "false": true true true true
null null: true true true true
float 0: true true true true
array []: true true true true
stdClass {}: true true true true
not sampled: null 0
