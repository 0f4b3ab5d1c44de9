--TEST--
The profile and its stacks come only when asked for
--FILE--
<?php
require __DIR__ . '/helpers.inc';

foreach ([[false, false], [false, true], [true, false], [true, true]] as $wanted) {
    $handle = cbox_telemetry_begin(['period_us' => 1000]);
    get_sampled();
    $result = cbox_telemetry_finish($handle, ...$wanted);
    show(json_encode($wanted), isset($result['profile']), isset($result['profile']['stacks']),
        $result['counters']['profiler.samples'] > 0);
}

// A unit that ends before its first tick has nothing to show. Retried in case this process was descheduled.
do {
    $result = run_unit(fn () => null, ['period_us' => 100000]);
} while ($result['duration_ns'] > 500000);
show('no tick', $result['profiling'], $result['profile']);
?>
--EXPECT--
[false,false]: false false true
[false,true]: false false true
[true,false]: true false true
[true,true]: true true true
no tick: true null
