--TEST--
GC counters cover the unit alone, sampled or not
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function collect($cycles)
{
    for ($i = 0; $i < $cycles; $i++) {
        $object = new stdClass();
        $object->self = $object;
    }
    unset($object);
    return gc_collect_cycles();
}

collect(50);
foreach ([true, false] as $sampled) {
    $counters = run_unit(fn () => collect(10) + collect(20), ['sampled' => $sampled])['counters'];
    show('two runs', $counters['gc.runs'], $counters['gc.collected']);
}
$counters = run_unit(fn () => null)['counters'];
show('none', $counters['gc.runs'], $counters['gc.collected']);
?>
--EXPECT--
two runs: 2 30
two runs: 2 30
none: 0 0
