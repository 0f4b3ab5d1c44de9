<?php

declare(strict_types=1);

// Leaves a real record of the kind asked for in the spool.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

[, $cache, $kind] = $argv;
$workload = new Workload(Workload::TWIG, $cache);
$workload->run(1);
cbox_telemetry_begin(['unit' => 'http', 'name' => 'GET /orders', 'trace_id' => bin2hex(random_bytes(16))]);
if ($kind === 'crash') {
    posix_setrlimit(POSIX_RLIMIT_CORE, 0, 0);
    array_map(static fn (int $signal): bool => posix_kill(getmypid(), $signal), [11]);
}
for ($end = Profiler::cpuMs() + 600; Profiler::cpuMs() < $end; usleep(1000)) {
    $workload->run(100);
}
cbox_telemetry_finish(0);
