<?php

declare(strict_types=1);

/*
 * Usage: php run.php EXTENSION DRAIN [BENCHMARK...]
 *
 * Measures the PHP that runs it. All benchmarks take about ten minutes, and need a machine that is doing nothing else.
 * BENCH_SCALE multiplies the rounds: 4 halves the margins. Needs Debian's php-excimer, php-tideways, php-twig,
 * php-parser, php-cgi, php-fpm and time.
 */

namespace Cbox\Bench;

require __DIR__ . '/autoload.php';

$benchmarks = [
    'units' => static fn (Support\Lab $lab) => Benchmarks\Units::run($lab, [5, 50, 1000]),
    'fpm' => Benchmarks\Fpm::run(...),
    'loading' => Benchmarks\Loading::run(...),
    'calls' => Benchmarks\Calls::run(...),
    'operations' => Benchmarks\Operations::run(...),
    'start' => Benchmarks\Start::run(...),
    'memory' => Benchmarks\Memory::run(...),
    'looking' => Benchmarks\Looking::run(...),
    'inspector' => Benchmarks\Inspector::run(...),
    'laravel' => Benchmarks\Laravel::run(...),
    'tracer' => Benchmarks\Tracer::run(...),
    'interfaces' => Benchmarks\Interfaces::run(...),
    'drain' => Benchmarks\Drain::run(...),
];
$names = array_map('strtolower', array_slice($argv, 3)) ?: array_keys($benchmarks);
foreach ([5 => 'units-5ms', 50 => 'units-50ms', 1000 => 'units-1s'] as $ms => $name) {
    $benchmarks[$name] = static fn (Support\Lab $lab) => Benchmarks\Units::run($lab, [$ms]);
}

$scale = getenv('BENCH_SCALE') ?: '1';
if ($argc < 3 || array_diff($names, array_keys($benchmarks)) !== [] || !is_numeric($scale) || $scale <= 0) {
    fwrite(STDERR, "Usage: [BENCH_SCALE=NUMBER] php run.php EXTENSION DRAIN [BENCHMARK...]\n");
    fwrite(STDERR, 'Benchmarks: ' . implode(', ', array_keys($benchmarks)) . "\n");
    exit(2);
}

printf("PHP %s, Linux %s, %s, scale %s.\n", PHP_VERSION, php_uname('r'), php_uname('m'), $scale);
echo "A figure is a trimmed mean over paired rounds, with its 95% margin. Noise is the baseline against itself.\n";
try {
    foreach ($names as $name) {
        $benchmarks[$name](new Support\Lab($argv[1], $argv[2], (float) $scale));
    }
} catch (\RuntimeException $error) {
    fwrite(STDERR, "bench: {$error->getMessage()}\n");
    exit(1);
}
