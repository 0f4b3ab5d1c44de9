<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Copies;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;

/** Merges copies of 20 real profiles, and lists those beside as many copies of a real crash. The files are cached. */
final class Looking
{
    private const MS_PER_PROFILE = 1;
    private const MS_PER_ROW = 0.02;

    public static function run(Lab $lab): void
    {
        (new Process($lab->script($lab->ours, 'profiles', '20')))->wait();
        $copies = new Copies($lab);
        $size = $copies->averageSize(...);

        foreach ([1000, 10000] as $count) {
            $count = min($count, $lab->scaled($count));
            $copies->fill($count, ['profile']);
            Report::title(sprintf('Export: %d profiles of %d bytes on average', $count, $size('profile')));
            foreach (['folded', 'pprof', 'callgrind', 'svg'] as $format) {
                $arguments = ['export', '--format', $format, '--kind', 'profile'];
                self::measure($lab, $format, $arguments, $count * self::MS_PER_PROFILE);
            }
        }
        foreach ([10000, 100000] as $count) {
            $count = 2 * min($count / 2, $lab->scaled($count / 2));
            $copies->fill($count);
            Report::title(sprintf('List: %d records, half of them crashes of %d bytes', $count, $size('crash')));
            $rows = substr_count(Process::output([$lab->drain, '--dir', $lab->spool, 'list']), "\n") - 1;
            $rows === $count || throw new \RuntimeException("the list gave $rows of $count records");
            foreach ([[], ['--json'], ['--group'], ['--name', 'orders']] as $options) {
                self::measure($lab, implode(' ', ['list', ...$options]), ['list', ...$options], $count * self::MS_PER_ROW);
            }
        }
    }

    /** @param list<string> $arguments */
    private static function measure(Lab $lab, string $label, array $arguments, float $targetMs): void
    {
        $time = $lab->timeDrain($arguments);
        Report::row(
            $label,
            $time->format('ms', 0),
            "target $targetMs ms: {$time->judgeAtMost($targetMs)}",
        );
    }
}
