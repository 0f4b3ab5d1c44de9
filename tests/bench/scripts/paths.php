<?php

declare(strict_types=1);

// Answers each line, a number of call paths, with the CPU milliseconds that decoupling and writing them takes.

use Cbox\Bench\Support\Profiler;

require __DIR__ . '/../autoload.php';

const FUNCTIONS = 1000;

// Each call shares what is left between two other functions, at random, so the graph is full of loops.
for ($i = 0; $i < FUNCTIONS; $i++) {
    eval("function f$i(\$paths) {
        \$callees = \$GLOBALS['callees'][\$GLOBALS['next']++];
        \$paths > 2 && \$callees[0]((\$paths - 1) >> 1);
        \$paths > 1 && \$callees[1](\$paths >> 1);
    }");
}
while (($line = fgets(STDIN)) !== false) {
    mt_srand(1);
    for ($callees = [], $next = $i = 0; $i < (int) $line; $i++) {
        $first = mt_rand(0, FUNCTIONS - 1);
        $callees[] = ["f$first", 'f' . ($first + mt_rand(1, FUNCTIONS - 1)) % FUNCTIONS];
    }
    Profiler::cpuMs(); // Loads the class outside the trace.
    web3tracer_enable();
    $callees[0][0]((int) $line);
    $start = Profiler::cpuMs();
    web3tracer_disable("$argv[1]/callgrind.out") === WEB3TRACER_OK || throw new RuntimeException('nothing was written');
    echo Profiler::cpuMs() - $start, "\n";
}
