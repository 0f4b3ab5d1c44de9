<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;

final class Operations
{
    private const HOOKED = 'hooks on';

    /** By their names in scripts/operations.php: what the call is, and the most nanoseconds that it may gain. */
    private const CALLS = [
        'other' => ['a function that is not wrapped', 0],
        'pdo' => ['new PDO, persistent SQLite', 100],
        'stream' => ['a refused stream connect, with phases', 1000],
        'curl' => ['a refused curl_exec, with phases', 1000],
    ];

    public static function run(Lab $lab): void
    {
        $options = $lab->ours;
        $builtIn = array_map('strtolower', explode("\n", Process::output([PHP_BINARY, '-n', '-m'])));
        foreach (array_diff(['curl', 'pdo', 'pdo_sqlite'], $builtIn) as $module) {
            array_push($options, '-d', "extension=$module");
        }
        $unhooked = $options;
        foreach (['pdo', 'mysqli', 'pgsql', 'redis', 'curl', 'streams'] as $group) {
            array_push($unhooked, '-d', "cbox_telemetry.hooks.$group=0");
        }

        foreach (self::CALLS as $call => [$what, $targetNs]) {
            $rounds = new Rounds();
            // Hooks are set at start-up, and each process has its own luck with memory layout: so use many.
            for ($set = 0; $set < $lab->scaled(40); $set++) {
                $processes = array_map(
                    static fn (array $each): Process => new Process($lab->script($each, 'operations')),
                    [Rounds::BASELINE => $unhooked, Rounds::REPEAT => $unhooked, self::HOOKED => $options],
                );
                $rounds->add(3, [self::HOOKED], static fn (array $order): array =>
                    array_map(static fn (string $variant): float => $processes[$variant]->ask($call), $order));
            }
            $added = $rounds->added(self::HOOKED);
            $isNothing = $targetNs === 0 && abs($added->value) <= $added->margin;
            $verdict = $isNothing ? 'no difference measured' : $added->judgeAtMost($targetNs);

            Report::title(sprintf('Added CPU in a unit: %s, of %.0f ns', $what, $rounds->baseline()));
            Report::row('noise', $rounds->added(Rounds::REPEAT)->format('ns', 1));
            Report::row(self::HOOKED, $added->format('ns', 1), "target $targetNs ns: $verdict");
        }
    }
}
