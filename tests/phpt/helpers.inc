<?php
// On a busy machine any unit can be slow.
ini_set('cbox_telemetry.profiler.slow_ms', '-1');

function show($label, ...$values)
{
    $flags = JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_THROW_ON_ERROR;
    echo $label, ': ', implode(' ', array_map(fn ($value) => json_encode($value, $flags), $values)), "\n";
}

/** Prints each key with its type, in the order of the alphabet. */
function show_types($map)
{
    ksort($map);
    foreach ($map as $key => $value) {
        echo $key, ': ', get_debug_type($value), "\n";
    }
}

function ticks_seen()
{
    $status = cbox_telemetry_status();
    return $status['profiler_samples'] + $status['profiler_dropped'];
}

/** Uses CPU until the sampler has twice booked time, so that the caller's stack is in the profile. */
function get_sampled()
{
    for ($times = 0; $times < 2; $times++) {
        for ($before = ticks_seen(); ticks_seen() === $before;) {
            for ($i = 0; $i < 2000; $i++);
        }
    }
}

function burn($ms)
{
    for ($end = hrtime(true) + $ms * 1000000; hrtime(true) < $end;) {
        for ($i = 0; $i < 2000; $i++);
    }
}

/** What finish() gives, with stacks, for a unit that runs $work with no ramp. */
function run_unit($work, $context = [])
{
    $handle = cbox_telemetry_begin($context + ['period_us' => 1000]);
    $work();
    return cbox_telemetry_finish($handle, true, true);
}

function function_names($profile)
{
    return array_column($profile['frames'], 'function');
}

/** The call path of each node, outermost first. */
function paths($profile)
{
    $paths = [[]];
    foreach ($profile['stacks'] as [$parent, $frame]) {
        $paths[] = [...$paths[$parent], $profile['frames'][$frame]['function']];
    }
    return array_slice($paths, 1);
}

/** Names each rule of the interface that a result of run_unit() breaks. */
function broken_rules($result)
{
    ['profile' => $profile, 'counters' => $counters] = $result;
    $self = [];
    $edges = [];
    $ordered = true;
    foreach ($profile['stacks'] as $i => [$parent, $frame, $ticks]) {
        $ordered = $ordered && $parent >= 0 && $parent <= $i && isset($profile['frames'][$frame]);
        $edges["$parent/$frame"] = true;
        $self[$frame] = ($self[$frame] ?? 0) + $ticks;
    }
    ksort($self);
    arsort($self);
    $top = array_slice(array_filter($self), 0, 256, true);
    $waits = array_column($profile['top_waits'], 'wait_ns', 'frame_id');
    $descending = $waits;
    arsort($descending);

    $rules = [
        'lists' => array_is_list($profile['frames']) && array_is_list($profile['stacks']),
        'parents precede children' => $ordered,
        'no path is repeated' => count($edges) === count($profile['stacks']),
        'no frame is repeated' => array_unique($profile['frames'], SORT_REGULAR) === $profile['frames'],
        'self ticks sum to sample_count' => array_sum($self) === $profile['sample_count'],
        'top_functions ranks self ticks' => array_column($profile['top_functions'], 'samples', 'frame_id') === $top,
        'top_waits descends' => $waits === $descending && !in_array(0, $waits, true),
        'waits fit in the unit' => array_sum($waits) <= $profile['wait_ns']
            && $profile['wait_ns'] <= $result['duration_ns'],
        'doubtful ticks are among those booked' =>
            $profile['timer_overruns'] + $profile['deferred_samples'] <= $profile['sample_count'],
        'deferred counters agree' => $profile['max_deferred'] <= $profile['deferred_samples']
            && $profile['deferred_events'] <= $profile['deferred_samples'],
        'profiler.samples' => $counters['profiler.samples'] === $profile['sample_count'],
        'profiler.frames' => $counters['profiler.frames'] === count($profile['frames']),
        'profiler.nodes' => $counters['profiler.nodes'] === count($profile['stacks']) + 1,
    ];
    $shared = ['dropped', 'deferred_samples', 'deferred_events', 'max_deferred', 'timer_overruns', 'period_ns'];
    foreach ($shared as $key) {
        $rules["profiler.$key"] = $counters["profiler.$key"] === $profile[$key];
    }
    return array_keys($rules, false, true);
}
