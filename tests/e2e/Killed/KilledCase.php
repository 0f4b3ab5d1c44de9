<?php

declare(strict_types=1);

namespace Cbox\Tests\Killed;

use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Process;
use Cbox\Tests\Support\TestCase;
use Cbox\Tests\Support\Wait;

abstract class KilledCase extends TestCase
{
    /** No slow record gets among the events, however busy the machine is. */
    protected const INI = ['cbox_telemetry.profiler.slow_ms' => -1];

    /** Waits until a slot holds a whole stack with this function in it. */
    protected function waitForStack(string $function): void
    {
        $slots = fn (): string => implode(array_map('file_get_contents', glob("$this->spool/*/slots/*")));
        $seen = Wait::until(fn () => str_contains($bytes = $slots(), $function) ? $bytes : null, "$function in a slot");
        // That copy may be half done, and the first change may be the rest of it.
        for ($changes = 0; $changes < 3; $changes++) {
            usleep(20_000);
            $seen = Wait::until(fn () => ($bytes = $slots()) !== $seen ? $bytes : null, 'a heartbeat');
        }
    }

    /** Ends the process once it is in $function, and returns the one event that this gives. */
    protected function killIn(string $function, Process $process, int $signal = SIGKILL): Event
    {
        $this->waitForStack($function);
        self::assertSame([], $this->events(), 'It is still alive');
        $process->signal($signal);
        $result = $process->wait();
        self::assertSame([$signal, ''], [$result->signal, $result->stderr]);

        $event = self::only('process.killed', $this->events());
        self::assertSame([], $this->events(), 'It is reported once');
        return $event;
    }
}
