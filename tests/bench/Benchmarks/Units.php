<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;
use Cbox\Bench\Support\Workload;

/**
 * Two processes differ by more than the effect, so the variants take turns inside one that has both extensions
 * loaded. Loading measures what that leaves out.
 */
final class Units
{
    private const ROUNDS = [5 => 700, 50 => 130, 1000 => 13];

    /** @param list<int> $lengths In milliseconds. */
    public static function run(Lab $lab, array $lengths): void
    {
        foreach ($lengths as $ms) {
            foreach ([Workload::TWIG, Workload::PARSER] as $workload) {
                $php = new Process($lab->script([...$lab->ours, ...Lab::EXCIMER], 'units', $workload));
                $steps = self::calibrate($php, $ms);
                $rounds = (new Rounds())->add(
                    $lab->scaled(self::ROUNDS[$ms]),
                    Report::variants($ms),
                    static fn (array $order): array => $php->ask([$steps, $order]),
                );
                Report::addedCpu("$workload units", $ms, $rounds);
            }
        }
    }

    /** @param Process $php Running scripts/units.php. */
    public static function calibrate(Process $php, int $ms): int
    {
        return Workload::calibrate($ms, static fn (int $steps): float => $php->ask([$steps, [Rounds::BASELINE]])[0]);
    }
}
