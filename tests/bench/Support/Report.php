<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

final class Report
{
    /** By a unit's milliseconds: the most added CPU in percent, and the most as a share of each peer's. */
    private const TARGETS = [
        5 => [0.5, [Profiler::EXCIMER_CPU => 0.5, Profiler::EXCIMER_WALL => 0.25]],
        50 => [1.0, [Profiler::EXCIMER_CPU => 0.5, Profiler::EXCIMER_WALL => 0.25]],
        1000 => [null, [Profiler::EXCIMER_WALL => 0.5]],
    ];

    public static function title(string $title): void
    {
        echo "\n$title\n";
    }

    public static function row(string $label, string $figure, string $remark = ''): void
    {
        echo rtrim(sprintf('  %-24s %s  %s', $label, $figure, $remark)), "\n";
    }

    public static function ratio(Estimate $ours, Estimate $peer): string
    {
        return $peer->value > $peer->margin ? sprintf('ratio %.2f', $ours->value / $peer->value) : 'ratio unresolved';
    }

    /** @return list<string> The variants that addedCpu() compares. */
    public static function variants(int $unitMs): array
    {
        return [Profiler::OURS, ...array_keys(self::TARGETS[$unitMs][1])];
    }

    /** The rounds hold CPU milliseconds for one unit. */
    public static function addedCpu(string $what, int $unitMs, Rounds $rounds): void
    {
        [$limit, $shares] = self::TARGETS[$unitMs];
        $ours = $rounds->addedPercent(Profiler::OURS);

        self::title(sprintf('Added CPU: %s of %.1f ms', $what, $rounds->baseline()));
        self::row('noise', $rounds->addedPercent(Rounds::REPEAT)->format('%'));
        self::row(Profiler::OURS, $ours->format('%'), $limit ? "target $limit %: {$ours->judgeAtMost($limit)}" : '');
        foreach ($shares as $peer => $share) {
            $theirs = $rounds->addedPercent($peer);
            $verdict = $rounds->addedPercent(Profiler::OURS, $peer, $share)->judgeAtMost(0);
            self::row($peer, $theirs->format('%'), self::ratio($ours, $theirs) . ", target $share: $verdict");
        }
    }
}
