<?php

declare(strict_types=1);

// Leaves real profiles of half a second in the spool, of Twig and PHP-Parser in turn.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

[, $cache, $count] = $argv;
$workloads = [new Workload(Workload::TWIG, $cache), new Workload(Workload::PARSER, $cache)];
for ($i = 0; $i < $count; $i++) {
    cbox_telemetry_begin(['unit' => 'http', 'name' => $i % 2 === 0 ? 'GET /orders' : 'POST /format']);
    for ($end = Profiler::cpuMs() + 500; Profiler::cpuMs() < $end; usleep(5000)) {
        $workloads[$i % 2]->run(100);
    }
    cbox_telemetry_finish(0);
}
