<?php

declare(strict_types=1);

namespace Cbox\Tests\Threads;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Process;
use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;

/** Runs scripts in tests/fixtures/threads/host.c. Tests in the group "unsanitized" cannot run under a sanitizer. */
abstract class ThreadsCase extends TestCase
{
    /** The code defines main(), and has the functions of threads.inc and of tests/fixtures/ext/faults.c. */
    protected function startHost(
        string $code,
        array $ini = [],
        array $extensions = [],
        bool $telemetry = true,
        array $env = [],
        mixed ...$options,
    ): Process {
        $host = getenv('CBOX_THREADED_HOST') ?: self::markTestSkipped('Run tests/threads');
        $ini += ['cbox_telemetry.profiler.slow_ms' => -1];
        $command = $this->phpCommand($ini, [Build::fixture('faults'), ...$extensions], $telemetry, $host);
        // A report goes to stderr and changes the exit status, so it fails the test.
        $env += ['TSAN_OPTIONS' => 'ignore_noninstrumented_modules=1 atexit_sleep_ms=0 suppressions=' . __DIR__ . '/tsan.supp'];
        $script = $this->script('require ' . var_export(__DIR__ . '/threads.inc', true) . "; $code");
        return $this->start([...$command, $script], $env, ...$options);
    }

    protected function host(string $code, mixed ...$options): Result
    {
        return $this->startHost($code, ...$options)->wait(120);
    }

    /** Runs the host to a clean end, and returns what its threads gave to report(), by name. */
    protected function reports(string $code, mixed ...$options): array
    {
        $lines = explode("\n", trim($this->host($code, ...$options)->ok()->stdout));
        return array_merge(...array_map(static fn ($line) => json_decode($line, true, 512, JSON_THROW_ON_ERROR), $lines));
    }

    /** Drains. Returns "event unit: innermost functions" for each record, sorted. A unit with no name is "-". */
    protected function deaths(): array
    {
        $lines = array_map(static fn (Event $event) => sprintf(
            '%s %s: %s',
            $event->name,
            preg_replace('~^(/.*)?$~', '-', $event->attributes['unit.name'] ?? ''),
            implode(' ', array_slice($event->functions(), 0, 2)),
        ), $this->events());
        sort($lines);
        return $lines;
    }
}
