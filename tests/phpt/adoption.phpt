--TEST--
The first begin() adopts the automatic unit with its start, samples, period and depth
--INI--
cbox_telemetry.auto=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function bootstrap()
{
    get_sampled();
}

$start = hrtime(true);
$automatic = cbox_telemetry_status()['unit_handle'];
bootstrap();
$handle = cbox_telemetry_begin(['period_us' => 5000, 'max_depth' => 1]);
get_sampled();
$elapsed = hrtime(true) - $start;
$result = cbox_telemetry_finish($handle, true);
$names = function_names($result['profile']);

show('same unit', $handle === $automatic, $result['automatic'], $result['unit'], $result['duration_ns'] >= $elapsed);
show('same sampler', in_array('bootstrap', $names), $result['profile']['period_ns'], in_array('<truncated>', $names));
?>
--EXPECT--
same unit: true true "command" true
same sampler: true 1000000 false
