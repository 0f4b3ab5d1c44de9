<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Copies;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;

/** Every command and function that has no target of its own, on a small and a large input. Needs Composer. */
final class Interfaces
{
    public static function run(Lab $lab): void
    {
        $php = new Process($lab->script([...$lab->ours, '-d', 'cbox_telemetry.tracer.enabled=1'], 'functions'));
        Report::title('PHP functions, inside a unit');
        foreach ($php->ask($lab->scaled(200_000)) as $name => $ns) {
            Report::row($name, sprintf('%.0f ns', $ns));
        }

        self::spools($lab);
        self::traces($lab);
        self::captures($lab);
    }

    private static function spools(Lab $lab): void
    {
        (new Process($lab->script([...$lab->ours, '-d', 'cbox_telemetry.service=Shop'], 'profiles', '2')))->wait();
        $copies = new Copies($lab);
        Process::output([PHP_BINARY, Laravel::FIXTURES . '/install.php', "$lab->directory/installed"]);
        $artisan = Laravel::create($lab, Rounds::BASELINE, $lab->drain) . '/artisan';

        foreach ([200, $lab->scaled(5000) * 2] as $count) {
            $copies->fill($count);
            Report::title('With ' . number_format($count) . ' records pending');
            [$crash, $profile, , $other] = self::ids($lab);
            $commands = ['show, a crash' => ['show', $crash], 'show, a profile' => ['show', $profile]];
            $commands += ['diff' => ['diff', $profile, $other], 'metrics' => ['metrics']];
            $commands += ['doctor' => ['doctor'], 'track start' => ['track', 'start']];
            foreach ($commands as $label => $arguments) {
                Report::row($label, $lab->timeDrain($arguments, $label !== 'doctor')->format('ms', 1));
            }
            Report::row('drain --max 1', $lab->timeDrain(['--max', '1'])->format('ms', 1));
            $drain = [PHP_BINARY, ...$lab->options, ...$lab->ours, '-r', 'cbox_telemetry_drain_crashes(8);'];
            Report::row('php, 8 crashes', Lab::time($drain)->format('ms', 1));
            $forward = [PHP_BINARY, ...$lab->ours, $artisan, 'telemetry:crashes', '--max=8'];
            foreach (['8 crashes' => 'Shop', 'none its own' => 'Blog'] as $label => $service) {
                $took = Lab::time(['env', "OTEL_SERVICE_NAME=$service", ...$forward]);
                Report::row("artisan, $label", $took->format('ms', 1));
            }
        }
        $copies->fill(0);
    }

    private static function traces(Lab $lab): void
    {
        foreach ([1000, 100_000, 400_000] as $paths) {
            foreach ([$paths, $paths + 1] as $size) {
                $options = [...$lab->ours, '-d', 'memory_limit=-1'];
                $php = new Process(['env', 'CBOX_TRACE=1', ...$lab->script($options, 'paths')]);
                $php->ask($size);
                $php->wait();
            }
            Report::title('A trace of ' . number_format($paths) . ' paths');
            $ids = array_slice(self::ids($lab), -2);
            $commands = ['show' => ['show'], 'diff' => ['diff', ...$ids]];
            foreach (['folded', 'pprof', 'callgrind', 'svg'] as $format) {
                $commands["export $format"] = ['export', '--format', $format];
            }
            foreach ($commands as $label => $arguments) {
                Report::row($label, $lab->timeDrain($arguments)->format('ms', 1));
            }
        }
    }

    private static function captures(Lab $lab): void
    {
        $cgi = [$lab->cgi(), ...$lab->options, ...$lab->capturing(), '-d', 'extension=pdo', '-d', 'extension=pdo_sqlite'];

        Report::title('Added to a whole CGI process by capturing it');
        foreach (['rows=10', 'rows=1000', 'rows=100000', 'queries=10', 'queries=1000', 'queries=100000'] as $query) {
            [$plain, $captured] = array_map(static fn (string $cookie) => Lab::time([
                'env', 'REDIRECT_STATUS=200', 'REQUEST_METHOD=GET', "QUERY_STRING=$query", "HTTP_COOKIE=$cookie",
                'SCRIPT_FILENAME=' . Lab::scriptPath('captured'), ...$cgi,
            ])->value, ['', 'zraytok=' . Lab::TOKEN]);
            Report::row($query, sprintf('%.1f ms', $captured - $plain), sprintf('to %.1f ms', $plain));
        }
    }

    /** @return list<string> Oldest first. */
    private static function ids(Lab $lab): array
    {
        $records = json_decode(Process::output([$lab->drain, '--dir', $lab->spool, 'list', '--json']), true);
        usort($records, static fn (array $a, array $b): int => $a['time_ns'] <=> $b['time_ns']);

        return array_column($records, 'id');
    }
}
