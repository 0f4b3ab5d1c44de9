<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Estimate;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\PinnedWorker;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;
use Cbox\Bench\Support\Tracing;
use Cbox\Bench\Support\Workload;

/** The tracer beside tideways_xhprof, if this PHP has it. An observer is for life, so each variant is a process. */
final class Tracer
{
    private const PEERS = [
        Tracing::RECORDING => Tracing::TIDEWAYS_FASTEST,
        Tracing::GRAPH => Tracing::TIDEWAYS_FASTEST,
        Tracing::CAPTURED => Tracing::TIDEWAYS_DEFAULT,
    ];
    private const SHARE = 0.5;
    private const CALLS = 200_000;
    private const STEPS = 50;
    private const PROCESSES = 10;
    private const ROUNDS_PER_PROCESS = 8;
    private const PATHS = 100_000;
    private const PATHS_TARGET_MS = 300;

    public static function run(Lab $lab): void
    {
        $variants = self::variants($lab);
        $script = static fn (string $work, int $steps, float $scale): \Closure =>
            static function (string $variant, array $options) use ($lab, $work, $steps, $scale): \Closure {
                $php = new Process($lab->script([...$options, '-d', 'error_reporting=E_ERROR'], 'tracing', $variant));

                return static fn (): float => $scale * $php->ask([$work, $steps]);
            };

        self::compare($lab, 'one call', 'ns', $variants, $script(Tracing::CALLS, self::CALLS, 1e6 / self::CALLS));
        foreach ([Workload::TWIG, Workload::PARSER] as $name) {
            self::compare($lab, $name, 'ms', $variants, $script($name, self::STEPS, 1));
        }

        Process::output([PHP_BINARY, Laravel::FIXTURES . '/install.php', "$lab->directory/installed", PHP_VERSION]);
        $root = Laravel::create($lab, Rounds::BASELINE);
        $all = $variants + array_fill_keys([Tracing::NO_TOKEN, Tracing::CAPTURED], $lab->capturing());
        self::compare($lab, 'a Laravel request', 'µs', $all, static fn (string $variant, array $options) =>
            self::serve($lab, $root, $variant, $options));
        self::decouple($lab, $variants[Tracing::GRAPH]);
    }

    /** @return array<string, list<string>> The options of each. */
    private static function variants(Lab $lab): array
    {
        $off = [...$lab->ours, '-d', 'cbox_telemetry.auto=0'];
        $on = [...$off, '-d', 'cbox_telemetry.tracer.enabled=1'];
        $tideways = ['-d', 'extension=tideways_xhprof'];
        $peers = [
            Tracing::TIDEWAYS_FASTEST => [...$tideways, '-d', 'tideways_xhprof.clock_use_rdtsc=1'],
            Tracing::TIDEWAYS_DEFAULT => $tideways,
        ];

        return [Tracing::OFF => $off, Tracing::IDLE => $on, Tracing::RECORDING => $on, Tracing::GRAPH => $on]
            + (is_file(PHP_EXTENSION_DIR . '/tideways_xhprof.so') ? $peers : []);
    }

    /**
     * @param array<string, list<string>> $variants
     * @param callable(string, list<string>): (callable(): float) $start Gives what measures one variant.
     */
    private static function compare(Lab $lab, string $what, string $unit, array $variants, callable $start): void
    {
        $rounds = new Rounds();
        // New processes now and then, so that no variant keeps a lucky or unlucky one.
        for ($left = $lab->scaled(self::PROCESSES); $left > 0; $left--) {
            $meters = [];
            foreach ($variants + [Rounds::BASELINE => [], Rounds::REPEAT => []] as $variant => $options) {
                $meters[$variant] = $start($variant, $options);
            }
            $rounds->add(self::ROUNDS_PER_PROCESS, array_keys($variants), static fn (array $order): array =>
                array_map(static fn (string $variant): float => $meters[$variant](), $order));
        }

        Report::title(sprintf('Added CPU of tracing: %s of %.1f %s', $what, $rounds->baseline(), $unit));
        Report::row('noise', $rounds->added(Rounds::REPEAT)->format($unit));
        foreach (array_keys($variants) as $variant) {
            $remark = '';
            $peer = self::PEERS[$variant] ?? '';
            if (isset($variants[$peer])) {
                $remark = sprintf(
                    '%s to %s, target %s: %s',
                    Report::ratio($rounds->added($variant), $rounds->added($peer)),
                    $peer,
                    self::SHARE,
                    $rounds->addedPercent($variant, $peer, self::SHARE)->judgeAtMost(0),
                );
            }
            Report::row($variant, $rounds->added($variant)->format($unit), $remark);
        }
    }

    /**
     * Whole requests, in which every trace meets every function for the first time.
     *
     * @param list<string> $options
     * @return \Closure(): float CPU microseconds for each.
     */
    private static function serve(Lab $lab, string $root, string $variant, array $options): \Closure
    {
        $socket = "$lab->directory/" . uniqid() . '.sock';
        $server = new Process([
            'env', 'PHP_FCGI_MAX_REQUESTS=0', "APPLICATION=$root/public/bench.php", $lab->cgi(), ...$lab->options,
            ...$options, '-d', 'auto_prepend_file=' . Lab::scriptPath('traced-request'), '-b', $socket,
        ]);
        $parts = (object) ['worker' => null, 'server' => $server];

        // Connects once all have started: a server that inherited the connection would keep this one from ending.
        return static fn (): float =>
            Laravel::burst($parts->worker ??= new PinnedWorker($socket, $lab->directory), $variant);
    }

    /** @param list<string> $options */
    private static function decouple(Lab $lab, array $options): void
    {
        $php = new Process($lab->script([...$options, '-d', 'memory_limit=-1'], 'paths'));

        Report::title('Decoupling and writing a callgrind file');
        foreach ([self::PATHS / 4, self::PATHS, self::PATHS * 4] as $paths) {
            $took = Estimate::of(array_map($php->ask(...), array_fill(0, $lab->scaled(10), $paths)));
            $verdict = sprintf('target %d ms: %s', self::PATHS_TARGET_MS, $took->judgeAtMost(self::PATHS_TARGET_MS));
            Report::row(number_format($paths) . ' paths', $took->format('ms', 1), $paths === self::PATHS ? $verdict : '');
        }
    }
}
