--TEST--
Only the open handle, or 0, finishes a unit
--FILE--
<?php
require __DIR__ . '/helpers.inc';

show('nothing open', cbox_telemetry_finish(0), cbox_telemetry_finish(1));

$first = cbox_telemetry_begin(['unit' => 'http']);
get_sampled();
$before = hrtime(true);
$second = cbox_telemetry_begin(['unit' => 'queue']);
show('new handle', $first > 0, $second > 0, $second !== $first);
show('misses', ...array_map('cbox_telemetry_finish', [$first, $second + 1, -$second, $second + 2 ** 32, PHP_INT_MAX]));

$result = cbox_telemetry_finish($second, true);
show('the second alone', $result['unit'], $result['duration_ns'] <= hrtime(true) - $before,
    in_array('get_sampled', function_names($result['profile'] ?? ['frames' => []])));
show('twice', cbox_telemetry_finish($second));

cbox_telemetry_begin(['unit' => 'schedule']);
show('zero', cbox_telemetry_finish(0)['unit'], cbox_telemetry_finish(0));
?>
--EXPECT--
nothing open: [] []
new handle: true true true
misses: [] [] [] [] []
the second alone: "queue" true false
twice: []
zero: "schedule" []
