<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Estimate;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;

/** Merges copies of 20 real profiles, and lists those beside as many copies of a real crash. The files are cached. */
final class Looking
{
    private const RUNS = 5;
    private const MS_PER_PROFILE = 1;
    private const MS_PER_ROW = 0.02;

    public static function run(Lab $lab): void
    {
        (new Process($lab->script($lab->ours, 'profiles', '20')))->wait();
        Process::output([$lab->drain, '--dir', $lab->spool, 'list']); // Takes the crash out of its slot.
        $directory = glob("$lab->spool/*")[0];
        $read = static fn (string $kind): array => array_map('file_get_contents', glob("$directory/pending/*.$kind"))
            ?: throw new \RuntimeException("the spool lacks a $kind");
        $originals = ['crash' => $read('crash'), 'profile' => $read('profile')];
        $size = static fn (string $kind): float => strlen(implode($originals[$kind])) / count($originals[$kind]);

        foreach ([1000, 10000] as $count) {
            $count = min($count, $lab->scaled($count));
            self::fill($directory, ['profile' => $originals['profile']], $count);
            Report::title(sprintf('Export: %d profiles of %d bytes on average', $count, $size('profile')));
            foreach (['folded', 'pprof', 'callgrind', 'svg'] as $format) {
                $arguments = ['export', '--format', $format, '--kind', 'profile'];
                self::measure($lab, $format, $arguments, $count * self::MS_PER_PROFILE);
            }
        }
        foreach ([10000, 100000] as $count) {
            $count = 2 * min($count / 2, $lab->scaled($count / 2));
            self::fill($directory, $originals, $count);
            Report::title(sprintf('List: %d records, half of them crashes of %d bytes', $count, $size('crash')));
            $rows = substr_count(Process::output([$lab->drain, '--dir', $lab->spool, 'list']), "\n") - 1;
            $rows === $count || throw new \RuntimeException("the list gave $rows of $count records");
            foreach ([[], ['--json'], ['--group'], ['--name', 'orders']] as $options) {
                self::measure($lab, implode(' ', ['list', ...$options]), ['list', ...$options], $count * self::MS_PER_ROW);
            }
        }
    }

    /** @param array<string, list<string>> $originals By kind. docs/format.md has the offsets. */
    private static function fill(string $directory, array $originals, int $count): void
    {
        Process::output(['find', "$directory/pending", '-type', 'f', '-delete']);
        foreach ($originals as $kind => $records) {
            for ($i = intdiv($count, count($originals)); $i-- > 0;) {
                $id = random_bytes(16);
                $time = (time() - $i) * 1_000_000_000;
                $record = substr_replace($records[$i % count($records)], pack('x8a16P', $id, $time), 16, 32);
                $record = substr_replace($record, pack('V', crc32($record)), 16, 4);
                file_put_contents(sprintf('%s/pending/%020d-%s.%s', $directory, $time, bin2hex($id), $kind), $record);
            }
        }
        Process::output(['sync', '--file-system', $directory]);
    }

    /** @param list<string> $arguments */
    private static function measure(Lab $lab, string $label, array $arguments, float $targetMs): void
    {
        $times = [];
        for ($run = 0; $run < self::RUNS; $run++) {
            $start = hrtime(true);
            Process::output([$lab->drain, '--dir', $lab->spool, ...$arguments]);
            $times[] = (hrtime(true) - $start) / 1e6;
        }
        $time = Estimate::of($times);
        Report::row(
            $label,
            $time->format('ms', 0),
            "target $targetMs ms: {$time->judgeAtMost($targetMs)}",
        );
    }
}
