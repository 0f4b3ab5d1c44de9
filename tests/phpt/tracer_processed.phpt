--TEST--
The processed graph has its documented keys, and a second web3tracer_enable() changes nothing
--INI--
cbox_telemetry.tracer.enabled=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function down($n) { $n ? down($n - 1) : strrev('a'); }

web3tracer_enable();
down(2);
web3tracer_enable();
down(1);
$graph = web3tracer_disable(WEB3TRACER_OUTPUT_PROCESSED);

ksort($graph);
foreach ($graph as $name => $node) {
    show($name, array_keys($node), $node['stats']['calls'] ?? null, array_map(fn ($it) => $it['stats']['calls'], $node['callees'] ?? []));
}
show('own', array_map('get_debug_type', $graph['down']['stats']));
show('edge', array_keys($graph['down']['callees']['strrev']['stats']));
?>
--EXPECT--
<CYCLE down>: ["callees"] null {"down":5}
down: ["stats","callees"] 5 {"strrev":2}
strrev: ["stats"] 2 []
{main}: ["stats","callees"] 1 {"<CYCLE down>":2}
own: {"time":"float","mmax":"float","mall":"float","mfre":"float","mvar":"float","calls":"float"}
edge: ["time","mmax","mall","mfre","mvar","calls"]
