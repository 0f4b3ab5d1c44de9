<?php

declare(strict_types=1);

// Prints the resident KiB after 1,000 fast units and after all. Some of them last long enough to be sampled.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

[, $cache, $variant, $units] = $argv;
$workload = new Workload(Workload::TWIG, $cache);
$measure = static fn (): int => (int) explode('Rss:', file_get_contents('/proc/self/smaps_rollup'))[1];
$measure(); // The first time touches pages of its own.
$resident = [];
for ($unit = 1; $unit <= $units; $unit++) {
    Profiler::around($variant, static fn () => $workload->run($unit % 1000 === 500 ? 100 : 0));
    if ($unit === 1000 || $unit === (int) $units) {
        $resident[] = $measure();
    }
}
echo json_encode($resident);
