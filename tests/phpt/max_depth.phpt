--TEST--
A deep stack keeps its innermost frames under a marker
--INI--
cbox_telemetry.profiler.max_depth=6
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function leaf()
{
    for ($i = 0; $i < 3000000; $i++);
}

function descend($levels)
{
    $levels > 0 ? descend($levels - 1) : leaf();
}

function sample_leaf($context)
{
    do {
        $result = run_unit(fn () => descend(20), $context);
        $paths = array_filter(paths($result['profile'] ?? ['stacks' => []]), fn ($path) => end($path) === 'leaf');
    } while ($paths === []);
    return [$result, reset($paths)];
}

foreach ([3, 1, 0, '3', 100] as $depth) {
    [$result, $path] = sample_leaf(['max_depth' => $depth]);
    show(json_encode($depth), $path[0], count($path), broken_rules($result));
}
$frames = sample_leaf([])[0]['profile']['frames'];
show('marker', ...array_filter($frames, fn ($frame) => $frame['function'] === '<truncated>'));
?>
--EXPECT--
3: "<truncated>" 4 []
1: "<truncated>" 2 []
0: "<truncated>" 2 []
"3": "<truncated>" 7 []
100: "{main}" 26 []
marker: {"function":"<truncated>","file":null,"line":0}
