--TEST--
finish() has every key, with its type
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$result = run_unit(function () {
    get_sampled();
    usleep(30000);
});
$profile = $result['profile'];
$own = $profile['frames'][array_search('get_sampled', function_names($profile))];
foreach ([$result, $result['counters'], $profile, $own, $profile['top_functions'][0], $profile['top_waits'][0],
    $profile['stacks'][0]] as $map) {
    show_types($map);
    echo "\n";
}
show('values', $profile['clock'], $profile['period_ns'], $result['operations'], $result['automatic']);
?>
--EXPECT--
automatic: bool
counters: array
duration_ns: int
operations: array
profile: array
profiling: bool
sampled: bool
unit: string

arena.peak_bytes_total: int
breadcrumbs.written_total: int
gc.collected: int
gc.runs: int
ops.overflow: int
profiler.capped: bool
profiler.deferred_events: int
profiler.deferred_samples: int
profiler.dropped: int
profiler.frame_capacity_hits: int
profiler.frames: int
profiler.max_deferred: int
profiler.node_capacity_hits: int
profiler.nodes: int
profiler.period_ns: int
profiler.samples: int
profiler.timer_overruns: int

clock: string
deferred_events: int
deferred_samples: int
dropped: int
frames: array
max_deferred: int
period_ns: int
sample_count: int
stacks: array
timer_overruns: int
top_functions: array
top_waits: array
wait_ns: int

file: string
function: string
line: int

frame_id: int
samples: int

frame_id: int
wait_ns: int

0: int
1: int
2: int

values: "cpu" 1000000 [] false
