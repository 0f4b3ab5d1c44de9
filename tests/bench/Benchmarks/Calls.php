<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Profiler;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;

final class Calls
{
    private const TARGET_US = 5;

    public static function run(Lab $lab): void
    {
        $php = new Process($lab->script([...$lab->ours, ...Lab::EXCIMER], 'calls'));
        $rounds = (new Rounds())->add($lab->scaled(100), [Profiler::OURS, Profiler::EXCIMER_CPU], $php->ask(...));
        $ours = $rounds->added(Profiler::OURS);
        $theirs = $rounds->added(Profiler::EXCIMER_CPU);

        Report::title('CPU of an empty unit: status + begin + finish');
        Report::row('noise', $rounds->added(Rounds::REPEAT)->format('µs'));
        Report::row(
            Profiler::OURS,
            $ours->format('µs'),
            sprintf('target %d µs: %s', self::TARGET_US, $ours->judgeAtMost(self::TARGET_US)),
        );
        Report::row(Profiler::EXCIMER_CPU, $theirs->format('µs'), Report::ratio($ours, $theirs));
    }
}
