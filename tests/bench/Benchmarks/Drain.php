<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Estimate;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;

/** Drains copies of a real crash and a real profile, half of each, into a pipe. */
final class Drain
{
    private const TARGET_RATE = 10000;
    private const TARGET_MIB = 64;

    public static function run(Lab $lab): void
    {
        $options = [...$lab->ours, '-d', 'cbox_telemetry.spool.max_records=1000000'];
        array_push($options, '-d', 'cbox_telemetry.spool.max_bytes=16G');
        (new Process($lab->script($options, 'record', 'crash')))->wait();
        Process::output($lab->script($options, 'record', 'profile'));

        $originals = [];
        foreach (glob("$lab->spool/*/pending/*") as $path) {
            $originals[pathinfo($path, PATHINFO_EXTENSION)] = file_get_contents($path);
        }
        count($originals) === 2 || throw new \RuntimeException('the spool lacks the crash or the profile');

        $sizes = array_map('strlen', $originals);
        Report::title("Drain: crashes of {$sizes['crash']} bytes and profiles of {$sizes['profile']}");
        foreach ([10000 => 5, 100000 => 1] as $count => $runs) {
            $count = min($count, $lab->scaled($count));
            $rates = $peaks = [];
            for ($run = 0; $run < $runs; $run++) {
                self::fill(dirname($path, 2), $originals, $count);
                [$rates[], $peaks[]] = self::drain($lab, $count);
            }
            self::report($count, $rates, max($peaks));
        }
    }

    /** @param array<string, string> $originals By kind. docs/format.md has the offsets. */
    private static function fill(string $directory, array $originals, int $count): void
    {
        Process::output(['find', "$directory/pending", "$directory/history", '-type', 'f', '-delete']);
        for ($i = 0; $i < $count; $i++) {
            $kind = $i % 2 === 0 ? 'crash' : 'profile';
            $id = random_bytes(16);
            $time = unpack('P', $originals[$kind], 40)[1] + $i;
            $record = substr_replace($originals[$kind], pack('x8a16P', $id, $time), 16, 32);
            $record = substr_replace($record, pack('V', crc32($record)), 16, 4);
            file_put_contents(sprintf('%s/pending/%020d-%s.%s', $directory, $time, bin2hex($id), $kind), $record);
        }
        Process::output(['sync', '--file-system', $directory]);
    }

    /** @return array{float, float} Records a second, and peak MiB. */
    private static function drain(Lab $lab, int $count): array
    {
        // A child of this process would inherit its peak RSS, so time(1) stands between.
        $peak = "$lab->directory/peak";
        $start = hrtime(true);
        $drain = new Process([
            'time', '-f', '%M', '-o', $peak, $lab->drain, '--dir', $lab->spool, '--history-records', '1000000',
        ]);
        $delivered = 0;
        foreach ($drain->lines() as $line) {
            $delivered += substr_count($line, '"log.record.uid"');
        }
        $seconds = (hrtime(true) - $start) / 1e9;
        $delivered === $count || throw new \RuntimeException("the drain gave $delivered of $count records");

        return [$count / $seconds, (int) file_get_contents($peak) / 1024];
    }

    /** @param list<float> $rates */
    private static function report(int $count, array $rates, float $peakMib): void
    {
        $rate = count($rates) > 1 ? Estimate::of($rates) : new Estimate($rates[0], 0);
        $met = static fn (bool $isMet): string => $isMet ? 'met' : 'MISSED';

        Report::row(
            number_format($count) . ' records',
            count($rates) > 1 ? $rate->format('a second', 0) : sprintf('%.0f a second, in one run', $rate->value),
            sprintf('target %d: %s', self::TARGET_RATE, $met($rate->value >= self::TARGET_RATE)),
        );
        Report::row(
            '  peak RSS',
            sprintf('%.1f MiB', $peakMib),
            sprintf('target %d MiB: %s', self::TARGET_MIB, $met($peakMib < self::TARGET_MIB)),
        );
    }
}
