<?php

declare(strict_types=1);

// Leaves real profiles of half a second in the spool, of Twig and PHP-Parser in turn. Then it crashes, as a worker
// does: deep in a stack, and with all the breadcrumbs that it has room for.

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

cbox_telemetry_begin(['unit' => 'http', 'name' => 'GET /orders']);
array_map('cbox_telemetry_breadcrumb', array_fill(0, 1000, 'a step'));
posix_setrlimit(POSIX_RLIMIT_CORE, 0, 0);
$descend = static function (int $depth) use (&$descend): void {
    $depth > 0 ? $descend($depth - 1) : posix_kill(getmypid(), 11);
};
$descend(100);
