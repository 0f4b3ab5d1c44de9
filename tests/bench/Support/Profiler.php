<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** The variants, as the measured process sees them. */
final class Profiler
{
    public const OURS = 'cbox-telemetry';
    public const EXCIMER_CPU = 'excimer-cpu';
    public const EXCIMER_WALL = 'excimer-wall';

    /** Runs one unit as a framework would, and throws its profile away. Any other variant runs it bare. */
    public static function around(string $variant, callable $work): void
    {
        if ($variant === self::OURS) {
            cbox_telemetry_status();
            $handle = cbox_telemetry_begin(['unit' => 'http']);
            $work();
            cbox_telemetry_finish($handle)['profiling'] || throw new \RuntimeException('the sampler did not run');
        } elseif ($variant === self::EXCIMER_CPU || $variant === self::EXCIMER_WALL) {
            $excimer = new \ExcimerProfiler();
            $excimer->setEventType($variant === self::EXCIMER_CPU ? EXCIMER_CPU : EXCIMER_REAL);
            $excimer->setPeriod(0.001);
            $excimer->setMaxDepth(256);
            $excimer->start();
            $work();
            $excimer->stop();
        } else {
            $work();
        }
    }

    /** Of all this process's threads, those that have exited too: Excimer starts one for each tick. */
    public static function cpuMs(bool $ofChildren = false): float
    {
        $usage = getrusage((int) $ofChildren);

        return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1e3
            + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e3;
    }
}
