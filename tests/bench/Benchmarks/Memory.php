<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Profiler;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;

final class Memory
{
    private const TARGET_KIB = 512;

    public static function run(Lab $lab): void
    {
        $options = [Profiler::OURS => $lab->ours, Profiler::EXCIMER_CPU => Lab::EXCIMER];
        $resident = static fn (string $variant, int $units): array =>
            json_decode(Process::output($lab->script($options[$variant] ?? [], 'memory', $variant, "$units")));

        $rounds = (new Rounds())->add($lab->scaled(20), array_keys($options), static fn (array $order): array =>
            array_map(static fn (string $variant): float => $resident($variant, 1000)[0], $order));
        $ours = $rounds->added(Profiler::OURS);
        $theirs = $rounds->added(Profiler::EXCIMER_CPU);
        [$early, $late] = $resident(Profiler::OURS, 100000);

        Report::title('Added RSS after 1,000 fast units, shared library pages included');
        Report::row('noise', $rounds->added(Rounds::REPEAT)->format('KiB', 0));
        Report::row(
            Profiler::OURS,
            $ours->format('KiB', 0),
            sprintf('target %d KiB: %s', self::TARGET_KIB, $ours->judgeAtMost(self::TARGET_KIB)),
        );
        Report::row(Profiler::EXCIMER_CPU, $theirs->format('KiB', 0), Report::ratio($ours, $theirs));
        Report::row('growth to 100,000 units', ($late - $early) . ' KiB', 'target: flat');
    }
}
