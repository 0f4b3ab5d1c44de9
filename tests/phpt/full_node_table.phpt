--TEST--
Ticks that find the node table full are dropped and counted
--INI--
cbox_telemetry.profiler.max_nodes=256
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function descend($levels)
{
    $levels > 0 ? descend($levels - 1) : get_sampled();
}

$result = run_unit(function () {
    descend(200);
    (fn () => descend(200))();
});
$counters = $result['counters'];
show('full', $counters['profiler.nodes'], $counters['profiler.node_capacity_hits'] > 0, $counters['profiler.dropped'] > 0);
show('broken rules', broken_rules($result));
$counters = run_unit(fn () => descend(200))['counters'];
show('the next unit', $counters['profiler.node_capacity_hits'], $counters['profiler.samples'] > 0);
?>
--EXPECT--
full: 256 true true
broken rules: []
the next unit: 0 true
