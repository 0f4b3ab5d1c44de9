<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Profiler;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;

/** A whole process that does nothing, from its start to its exit. */
final class Start
{
    private const TARGET_MS = 0.5;

    public static function run(Lab $lab): void
    {
        $variants = [
            Profiler::OURS => $lab->ours,
            'with a unit (auto=1)' => [...$lab->ours, '-d', 'cbox_telemetry.auto=1'],
            'excimer' => Lab::EXCIMER,
        ];
        $php = static fn (string $variant, string $code): string =>
            Process::output([PHP_BINARY, '-n', ...$variants[$variant] ?? [], '-r', $code]);
        $recorder = $php(Profiler::OURS, 'echo cbox_telemetry_status()["crash_recorder"];');
        $recorder === 'armed' || throw new \RuntimeException("the crash recorder is not armed: $recorder");

        $clocks = [
            'wall time' => static fn (): float => hrtime(true) / 1e6,
            'CPU' => static fn (): float => Profiler::cpuMs(ofChildren: true),
        ];
        foreach ($clocks as $name => $clock) {
            $cost = static function (string $variant) use ($php, $clock): float {
                $before = $clock();
                $php($variant, ';');

                return $clock() - $before;
            };
            $measure = static fn (array $order): array => array_map($cost, $order);
            self::report($name, (new Rounds())->add($lab->scaled(150), array_keys($variants), $measure), $variants);
        }
    }

    /** @param array<string, list<string>> $variants */
    private static function report(string $clock, Rounds $rounds, array $variants): void
    {
        Report::title(sprintf("Added to a process's start: %s, of %.1f ms", $clock, $rounds->baseline()));
        Report::row('noise', $rounds->added(Rounds::REPEAT)->format('ms'));
        foreach (array_keys($variants) as $variant) {
            $added = $rounds->added($variant);
            Report::row($variant, $added->format('ms'), match ($variant) {
                Profiler::OURS => sprintf('target %s ms: %s', self::TARGET_MS, $added->judgeAtMost(self::TARGET_MS)),
                'excimer' => Report::ratio($rounds->added(Profiler::OURS), $added),
                default => '',
            });
        }
    }
}
