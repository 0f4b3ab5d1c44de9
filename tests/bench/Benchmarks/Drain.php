<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Copies;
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

        $copies = new Copies($lab);
        $sizes = ['crash' => $copies->averageSize('crash'), 'profile' => $copies->averageSize('profile')];
        Report::title("Drain: crashes of {$sizes['crash']} bytes and profiles of {$sizes['profile']}");
        foreach ([10000 => 5, 100000 => 1] as $count => $runs) {
            $count = min($count, $lab->scaled($count));
            $rates = $peaks = [];
            for ($run = 0; $run < $runs; $run++) {
                $copies->fill($count);
                [$rates[], $peaks[]] = self::drain($lab, $count);
            }
            self::report($count, $rates, max($peaks));
        }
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
