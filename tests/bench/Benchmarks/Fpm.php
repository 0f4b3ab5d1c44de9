<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\PinnedWorker;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Profiler;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;
use Cbox\Bench\Support\Workload;

/** Short bursts take turns between the pools of one master, and each keeps all of its pool's workers busy. */
final class Fpm
{
    private const WORKERS = 2;
    private const ROUNDS_PER_MASTER = 10;

    /** By a request's milliseconds: rounds, and each worker's requests in a burst. */
    private const PLAN = [5 => [240, 4], 50 => [100, 1]];

    public static function run(Lab $lab): void
    {
        $pools = [Rounds::BASELINE, Rounds::REPEAT, ...Report::variants(5)];
        foreach (self::PLAN as $ms => [$count, $requests]) {
            $rounds = new Rounds();
            $steps = null;
            // A new master now and then, so that no variant keeps a lucky or unlucky worker.
            for ($left = $lab->scaled($count); $left > 0; $left -= self::ROUNDS_PER_MASTER) {
                $master = self::start($lab, $pools);
                $workers = self::connect($lab, $pools);
                $burst = static fn (string $pool, int $steps): float =>
                    self::burst($workers[$pool], $pool, $steps, $requests);
                $steps ??= Workload::calibrate($ms, static fn (int $steps): float => $burst(Rounds::BASELINE, $steps));
                $rounds->add(
                    min($left, self::ROUNDS_PER_MASTER),
                    Report::variants($ms),
                    static fn (array $order): array =>
                        array_map(static fn (string $pool): float => $burst($pool, $steps), $order),
                );
                unset($burst, $workers, $master);
            }
            Report::addedCpu('FPM under load, Twig requests', $ms, $rounds);
        }
    }

    /** @param list<string> $pools */
    private static function start(Lab $lab, array $pools): Process
    {
        $config = "[global]\nerror_log = $lab->directory/fpm.log\n";
        foreach ($pools as $pool) {
            $config .= "[$pool]\nlisten = $lab->directory/$pool\npm = static\n"
                . 'pm.max_children = ' . self::WORKERS . "\n"
                . ($pool === Profiler::OURS ? '' : "php_admin_value[cbox_telemetry.auto] = 0\n");
        }
        file_put_contents("$lab->directory/fpm.conf", $config);

        // PREFIX/bin/php8.2 has PREFIX/sbin/php-fpm8.2.
        $fpm = dirname(PHP_BINARY, 2) . '/sbin/' . str_replace('php', 'php-fpm', basename(PHP_BINARY));
        is_executable($fpm) || throw new \RuntimeException("$fpm is not installed");

        return new Process([
            $fpm, ...$lab->options, ...$lab->ours, ...Lab::EXCIMER, '-F', '-R', '-y', "$lab->directory/fpm.conf",
        ]);
    }

    /**
     * @param list<string> $pools
     * @return array<string, list<PinnedWorker>>
     */
    private static function connect(Lab $lab, array $pools): array
    {
        $workers = [];
        foreach ($pools as $pool) {
            for ($i = 0; $i < self::WORKERS; $i++) {
                $workers[$pool][] = new PinnedWorker("$lab->directory/$pool", $lab->directory);
            }
        }

        return $workers;
    }

    /**
     * @param list<PinnedWorker> $workers
     * @return float CPU milliseconds for each request.
     */
    private static function burst(array $workers, string $variant, int $steps, int $requests): float
    {
        $cpuMs = 0;
        for ($i = 0; $i < $requests; $i++) {
            foreach ($workers as $worker) {
                $worker->send($variant, $steps);
            }
            foreach ($workers as $worker) {
                $cpuMs += $worker->receive();
            }
        }

        return $cpuMs / $requests / count($workers);
    }
}
