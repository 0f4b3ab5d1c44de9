<?php

declare(strict_types=1);

// Answers each line, a workload and its steps, with the CPU milliseconds that they take under the variant $argv[2].

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

function leaf(int $number): int
{
    return $number;
}

$workloads = [];
while (($line = fgets(STDIN)) !== false) {
    [$name, $steps] = json_decode($line);
    $workload = $name === Tracing::CALLS ? null : $workloads[$name] ??= new Workload($name, $argv[1]);

    $before = Profiler::cpuMs();
    Tracing::around($argv[2], static function () use ($workload, $steps): void {
        for ($i = 0; $workload === null && $i < $steps; $i++) {
            leaf($i);
        }
        $workload?->run($steps);
    });
    echo Profiler::cpuMs() - $before, "\n";
}
