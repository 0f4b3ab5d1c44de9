<?php

declare(strict_types=1);

// Answers each line, a list of variants, with the CPU microseconds of an empty unit under each.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

const UNITS = 1000;

$nothing = static fn () => null;
while (($line = fgets(STDIN)) !== false) {
    echo json_encode(array_map(static function (string $variant) use ($nothing): float {
        $before = Profiler::cpuMs();
        for ($i = 0; $i < UNITS; $i++) {
            Profiler::around($variant, $nothing);
        }

        return (Profiler::cpuMs() - $before) * 1000 / UNITS;
    }, json_decode($line))), "\n";
}
