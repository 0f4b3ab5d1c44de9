--TEST--
Adopting as unsampled throws the samples away
--INI--
cbox_telemetry.auto=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

get_sampled();
$result = run_unit(fn () => burn(20), ['unit' => 'queue', 'sampled' => false]);
show('result', $result['unit'], $result['automatic'], $result['sampled'], $result['profiling'], $result['profile']);
show('samples', $result['counters']['profiler.samples']);
?>
--EXPECT--
result: "queue" true false false null
samples: 0
