--TEST--
status() follows the open unit, and a copy that was taken never changes
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$idle = cbox_telemetry_status();
$handle = cbox_telemetry_begin();
get_sampled();
$open = cbox_telemetry_status();
$open['limits']['period_us'] = 1;
cbox_telemetry_finish($handle);
$closed = cbox_telemetry_status();

show('idle', $idle['unit_handle'], $idle['profiler_running'], $idle['profiler_samples']);
show('open', $open['unit_handle'] === $handle, $open['profiler_running'], $open['profiler_samples'] > 0);
show('closed', $closed['unit_handle'], $closed['profiler_running'], $closed['profiler_samples']);
show('period', $idle['limits']['period_us'], $closed['limits']['period_us']);
show('frame text was used', $closed['arena_peak_bytes'] > 0);

cbox_telemetry_begin(['sampled' => false]);
show('reasons differ', count(array_unique([
    $idle['unit_profile'], $open['unit_profile'], cbox_telemetry_status()['unit_profile'],
])));
?>
--EXPECT--
idle: 0 false 0
open: true true true
closed: 0 false 0
period: 1000 1000
frame text was used: true
reasons differ: 3
