--TEST--
auto=1 opens a profiled command unit before the script starts
--INI--
cbox_telemetry.auto=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$status = cbox_telemetry_status();
show('status', $status['auto'], $status['unit_handle'] > 0, $status['unit_automatic'], $status['profiler_running']);
get_sampled();
$result = cbox_telemetry_finish(0, true);
show('result', $result['unit'], $result['automatic'], $result['profile']['sample_count'] > 0);
$next = cbox_telemetry_finish(cbox_telemetry_begin());
show('the next', $next['unit'], $next['automatic']);
?>
--EXPECT--
status: true true true true
result: "command" true true
the next: "other" false
