<?php

declare(strict_types=1);

// Answers each line, [steps, variants], with the CPU milliseconds of one unit under each variant.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

$workload = new Workload($argv[2], $argv[1]);
while (($line = fgets(STDIN)) !== false) {
    [$steps, $variants] = json_decode($line);
    $workload->run(2); // The wait for this line left the caches cold.
    echo json_encode(array_map(static function (string $variant) use ($workload, $steps): float {
        $before = Profiler::cpuMs();
        Profiler::around($variant, static fn () => $workload->run($steps));

        return Profiler::cpuMs() - $before;
    }, $variants)), "\n";
}
