<?php

declare(strict_types=1);

// Answers a number of calls with the nanoseconds that one call of each function takes.

$long = str_repeat('x', 100_000);
$functions = [
    'an empty closure' => static fn () => null,
    'version()' => static fn () => cbox_telemetry_version(),
    'status()' => static fn () => cbox_telemetry_status(),
    'annotate()' => static fn () => cbox_telemetry_annotate(['name' => 'GET /orders', 'service' => 'shop']),
    'annotate(), 100 KB' => static fn () => cbox_telemetry_annotate(['name' => $long]),
    'breadcrumb()' => static fn () => cbox_telemetry_breadcrumb('cart.loaded'),
    'breadcrumb(), 100 KB' => static fn () => cbox_telemetry_breadcrumb($long),
    'web3tracer_tag()' => static fn () => web3tracer_tag('cart'),
];
$calls = (int) fgets(STDIN);
cbox_telemetry_begin(['sampled' => false]);
ini_set('cbox_telemetry.profiler.slow_ms', '-1');
foreach ($functions as $name => $function) {
    $name === 'web3tracer_tag()' && web3tracer_enable();
    for ($i = 0, $start = hrtime(true); $i < $calls; $i++) {
        $function();
    }
    $results[$name] = (hrtime(true) - $start) / $calls;
}
echo json_encode($results), "\n";
