<?php

declare(strict_types=1);

// A web request. Answers with its worker's CPU milliseconds so far.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

Profiler::around(
    $_SERVER['VARIANT'],
    static fn () => (new Workload(Workload::TWIG, $_SERVER['CACHE']))->run((int) $_SERVER['STEPS']),
);
echo Profiler::cpuMs();
