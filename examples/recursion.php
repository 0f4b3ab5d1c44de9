<?php

/*
 * Traces three functions that call each other, and writes their call graph with the recursion counted once.
 *
 *   php -d cbox_telemetry.tracer.enabled=1 examples/recursion.php [FILE]
 *   callgrind_annotate --inclusive=yes callgrind.out.recursion
 */

declare(strict_types=1);

function a(int $round): void
{
    usleep(1000);
    if ($round < 5) {
        b(1);
        c($round);
    }
}

function b(int $depth): void
{
    usleep(2000);
    if ($depth < 3) {
        b($depth + 1);
    }
}

function c(int $round): void
{
    usleep(3000);
    a($round + 1);
}

$path = $argv[1] ?? 'callgrind.out.recursion';

web3tracer_enable();
a(1);
$result = web3tracer_disable($path);

if ($result !== WEB3TRACER_OK) {
    fwrite(STDERR, $result === WEB3TRACER_ERROR_WRITE ? "Cannot write $path\n" : "Nothing was traced\n");
    exit(1);
}
echo "Wrote $path\n";
