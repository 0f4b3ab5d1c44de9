<?php

declare(strict_types=1);

namespace Cbox\Tests\Crash;

use Cbox\Tests\Support\Build;

/** After the record is written, the process dies exactly as it would have. */
final class DeathTest extends CrashTestCase
{
    public static function faults(): iterable
    {
        foreach (['null_dereference', 'truncated_mapping', 'divide_by_zero', 'illegal_instruction', 'abort'] as $name) {
            yield $name => ["fault_$name();"];
        }
    }

    /** @dataProvider faults */
    public function testFatalSignalKeepsItsCodeAndAddress(string $code): void
    {
        $without = $this->traceSignals($code, telemetry: false);
        $with = $this->traceSignals($code, telemetry: true);

        // Addresses and pids differ between runs, so those are compared within one: the fault, then what killed.
        self::assertSame($with[0], end($with));
        $anonymous = static fn (string $info) => preg_replace('/0x[0-9a-f]+|si_pid=\d+/', '', $info);
        self::assertSame($anonymous(end($without)), $anonymous(end($with)));

        $address = preg_match('/si_addr=(\w+)/', $with[0], $match) ? str_replace('NULL', '0x0', $match[1]) : null;
        self::assertSame($address, $this->events()[0]->attributes['crash.fault_address'] ?? null);
    }

    public function testCoreIsStillDumped(): void
    {
        if (preg_match('~[|/@]~', (string) file_get_contents('/proc/sys/kernel/core_pattern'))) {
            self::markTestSkipped('Cores would land outside the scratch folder');
        }
        $wrapper = $this->requireWrapper(['prlimit', '--core=unlimited']);

        $result = $this->assertEndsAsWithoutUs('fault_null_dereference();', wrapper: $wrapper);

        self::assertSame(0x80 | SIGSEGV, $result->status);
        $this->onlyCrash();
    }

    public static function signals(): iterable
    {
        foreach (['SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE', 'SIGABRT'] as $name) {
            yield $name => [$name];
        }
    }

    /** @dataProvider signals */
    public function testSignalFromAnotherProcessStillKills(string $name): void
    {
        $php = $this->startPhp('echo "ready"; sleep(600);');
        $php->waitForOutput('ready');
        $php->signal(constant($name));

        self::assertSame(constant($name), $php->wait()->status);
        $crash = $this->onlyCrash(constant($name))->attributes;
        self::assertSame([$name, SI_USER], [$crash['crash.signal_name'], $crash['crash.si_code']]);
        self::assertArrayNotHasKey('crash.fault_address', $crash);
    }

    public static function faultsOfInit(): iterable
    {
        yield 'abort' => ['fault_abort', SIGABRT];
        yield 'null dereference' => ['fault_null_dereference', SIGSEGV];
    }

    /**
     * The kernel drops a signal with the default action that is sent to pid 1, as in a container.
     *
     * @dataProvider faultsOfInit
     */
    public function testPidOneEndsWithOneRecord(string $fault, int $signal): void
    {
        $wrapper = $this->requireWrapper(['unshare', '--pid', '--fork', '--kill-child']);

        $result = $this->assertEndsAsWithoutUs("echo getmypid(); $fault();", wrapper: $wrapper);

        self::assertSame('1', $result->stdout);
        self::assertNotSame(0, $result->status);
        self::assertSame([$fault, '{main}'], $this->onlyCrash($signal)->functions());
    }

    public function testNoHandlerTimerOrThreadOutlivesTheExtension(): void
    {
        $php = $this->startPhp(
            'fault_stop_at_unload();
            cbox_telemetry_begin(["period_us" => 100]);
            while (cbox_telemetry_status()["profiler_samples"] === 0);
            echo cbox_telemetry_status()["timer_signal"];',
            ini: ['cbox_telemetry.profiler.slow_ms' => -1],
            extensions: [Build::fixture('faults')],
        );
        $status = static fn () => (string) file_get_contents("/proc/$php->pid/status");
        $php->waitUntil(static fn () => preg_match('/^State:\tT.*^Threads:\t1$/ms', $status()), 'one stopped thread');

        // musl never unloads a library.
        self::assertSame(Build::usesMusl(), str_contains(file_get_contents("/proc/$php->pid/maps"), 'cbox_telemetry.so'));
        preg_match('/^SigCgt:\t\w{8}(\w{8})$/m', $status(), $caught);
        foreach ([SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT] as $signal) {
            self::assertSame(0, hexdec($caught[1]) >> ($signal - 1) & 1, "Signal $signal is still caught");
        }
        // Not every kernel lists timers.
        if (is_file("/proc/$php->pid/timers")) {
            self::assertStringNotContainsString("signal: {$php->stdout()}/", file_get_contents("/proc/$php->pid/timers"));
        }
        $php->signal(SIGCONT);
        $php->wait()->ok();
        self::assertSame([], $this->events());
    }

    /** @return list<string> The siginfo of each signal that the main thread got */
    private function traceSignals(string $code, bool $telemetry): array
    {
        $wrapper = $this->requireWrapper(['strace', '-e', 'trace=none', '-o', "$this->scratch/trace"]);
        $this->withFaults($code, telemetry: $telemetry, wrapper: $wrapper);

        $trace = (string) file_get_contents("$this->scratch/trace");
        self::assertStringContainsString('+++ killed by', $trace);
        preg_match_all('/^--- (.*) ---$/m', $trace, $matches);
        return $matches[1];
    }
}
