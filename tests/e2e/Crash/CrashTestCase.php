<?php

declare(strict_types=1);

namespace Cbox\Tests\Crash;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;

abstract class CrashTestCase extends TestCase
{
    /** Runs code with the functions of tests/fixtures/ext/faults.c. */
    protected function withFaults(string $code, array $extensions = [], mixed ...$options): Result
    {
        return $this->php($code, ...$options, extensions: [Build::fixture('faults'), ...$extensions]);
    }

    /** Asserts that the code ends and prints as it does without our extension, and returns the run with it. */
    protected function assertEndsAsWithoutUs(string $code, mixed ...$options): Result
    {
        $script = $this->script($code);
        $without = $this->withFaults($script, ...$options, telemetry: false);
        $with = $this->withFaults($script, ...$options);
        self::assertSame(
            [$without->status, $without->stdout, $without->stderr],
            [$with->status, $with->stdout, $with->stderr],
        );
        return $with;
    }

    /** Drains, and asserts that there was one record, of a crash by this signal. */
    protected function onlyCrash(int $signal = SIGSEGV): Event
    {
        $crash = self::only('crash.recorded', $this->events());
        self::assertSame($signal, $crash->attributes['crash.signal']);
        return $crash;
    }
}
