<?php

declare(strict_types=1);

namespace Cbox\Tests\Crash;

/** cbox_telemetry_drain_crashes() */
final class DrainCrashesTest extends CrashTestCase
{
    public function testCrashInAUnitHasEveryField(): void
    {
        $before = microtime(true);
        $result = $this->withFaults('
            cbox_telemetry_begin([
                "unit" => "queue",
                "trace_id" => "7D1C09E4A2B84F6C9E30D5A1B6F2C847",
                "span_id" => "3FA94C0E71D2B685",
            ]);
            usleep(2000);
            fault_null_dereference();');
        $after = microtime(true);

        [$crash] = $this->drainCrashes();
        $expected = [
            'signal' => SIGSEGV,
            'signal_name' => 'SIGSEGV',
            'si_code' => SEGV_MAPERR,
            'pid' => $result->pid,
            'unit' => 'queue',
            'trace_id' => '7d1c09e4a2b84f6c9e30d5a1b6f2c847',
            'span_id' => '3fa94c0e71d2b685',
            'operation' => null,
            'operation_elapsed_ns' => null,
            'fault_address' => '0x0',
            'module_offset' => null,
        ];
        foreach ($expected as $key => $value) {
            self::assertSame($value, $crash[$key], $key);
        }
        self::assertMatchesRegularExpression('/^0x[0-9a-f]+$/', $crash['program_counter']);
        self::assertMatchesRegularExpression('/^0x[0-9a-f]+000$/', $crash['module_base']);
        self::assertIsInt($crash['unit_duration_ns']);
        self::assertGreaterThanOrEqual(2_000_000, $crash['unit_duration_ns']);
        self::assertIsInt($crash['timestamp_ns']);
        self::assertGreaterThan($before, $crash['timestamp_ns'] / 1e9);
        self::assertLessThan($after, $crash['timestamp_ns'] / 1e9);
    }

    public function testAbortOutsideAUnitHasNoAddressAndNoIds(): void
    {
        $this->withFaults('
            cbox_telemetry_finish(cbox_telemetry_begin(["trace_id" => str_repeat("a", 32)]));
            fault_abort();', ini: ['cbox_telemetry.profiler.slow_ms' => -1]);

        [$crash] = $this->drainCrashes();
        self::assertSame(
            ['SIGABRT', 'none', null, null, null],
            [$crash['signal_name'], $crash['unit'], $crash['fault_address'], $crash['trace_id'], $crash['span_id']],
        );
    }

    public function testBreadcrumbsAreTheLast32AcrossUnits(): void
    {
        $this->withFaults('
            for ($i = 0; $i < 20; $i++) {
                cbox_telemetry_finish(cbox_telemetry_begin(["unit" => "queue"]));
            }
            cbox_telemetry_begin(["unit" => "http"]);
            cbox_telemetry_breadcrumb("charging the card");
            fault_abort();');

        $crumbs = $this->drainCrashes()[0]['breadcrumbs'];
        self::assertSame(range(11, 42), array_column($crumbs, 'seq'));
        self::assertSame(['unit.begin', 'unit.end', 'unit.begin'], array_column(array_slice($crumbs, -4, 3), 'type'));
        self::assertSame(['queue', 'http', 'charging the card'], array_column(array_slice($crumbs, -3), 'label'));
        $sorted = $times = array_column($crumbs, 'ts_ns');
        sort($sorted);
        self::assertSame($sorted, $times);
        self::assertGreaterThan(0, $times[0]);
    }

    public function testRecordsComeOnceOldestFirstAndTheRestWait(): void
    {
        $pids = array_map(fn () => $this->withFaults('fault_abort();')->pid, range(1, 3));

        self::assertSame([], $this->drainCrashes(0));
        self::assertSame([], $this->drainCrashes(-1));
        self::assertSame([$pids[0], $pids[1]], array_column($this->drainCrashes(2), 'pid'));
        self::assertSame([$pids[2]], array_column($this->drainCrashes(PHP_INT_MAX), 'pid'));
        self::assertSame([], $this->drainCrashes());
        self::assertSame([], $this->events());
        self::assertSame(array_fill(0, 3, 'history'), array_column($this->drain(['list', '--json'])->json(), 'state'));
    }

    public function testOneCallGives32ByDefaultAnd1024AtMost(): void
    {
        $counts = $this->withFaults('
            for ($i = 0; $i < 32 + 1024 + 1; $i++) {
                fault_in_forked_child();
            }
            echo json_encode(array_map("count", [
                cbox_telemetry_drain_crashes(),
                cbox_telemetry_drain_crashes(5000),
                cbox_telemetry_drain_crashes(5000),
            ]));', timeout: 300)->json();

        self::assertSame([32, 1024, 1], $counts);
    }

    public function testAnotherServicesCrashIsLeftForThatService(): void
    {
        $pids = [];
        foreach (['blog', 'shop', '', 'mail'] as $service) {
            $pids[$service] = $this->withFaults('fault_abort();', ini: ['cbox_telemetry.service' => $service])->pid;
        }

        $shop = $this->drainCrashes(2, ini: ['cbox_telemetry.service' => 'shop']);
        self::assertSame([$pids['shop'], $pids['']], array_column($shop, 'pid'));
        $mail = $this->drainCrashes(env: ['OTEL_SERVICE_NAME' => 'mail']);
        self::assertSame([$pids['mail']], array_column($mail, 'pid'));
        self::assertSame([$pids['blog']], array_column($this->drainCrashes(), 'pid'));
    }

    public function testAnotherUsersCrashIsOutOfReach(): void
    {
        $pid = $this->withFaults('fault_abort();', user: 'nobody')->pid;

        self::assertSame([], $this->drainCrashes(user: 'daemon'));
        self::assertSame([], $this->drainCrashes());
        self::assertSame([$pid], array_column($this->drainCrashes(user: 'nobody'), 'pid'));
    }

    public function testSlowUnitsAndKilledProcessesAreLeftForTheDrain(): void
    {
        $this->php('
            $handle = cbox_telemetry_begin();
            usleep(2000);
            cbox_telemetry_finish($handle);
            cbox_telemetry_begin();
            posix_kill(getmypid(), SIGKILL);', ['cbox_telemetry.profiler.slow_ms' => 1]);

        self::assertSame([], $this->drainCrashes());
        self::assertCount(1, $this->events(['--kind', 'profile']));
        self::only('process.killed', $this->events());
    }

    public function testItDoesNotWaitForADrainThatIsStuck(): void
    {
        $this->withFaults('fault_abort();');
        // A drain holds the lock while it writes, and this pipe is full.
        posix_mkfifo("$this->scratch/pipe", 0600);
        $pipe = fopen("$this->scratch/pipe", 'r+');
        stream_set_blocking($pipe, false);
        while (fwrite($pipe, str_repeat('.', 4096)) > 0) {
        }
        $drain = $this->startDrain(descriptors: [1 => ['file', "$this->scratch/pipe", 'w']]);
        $drain->waitUntil(
            static fn () => preg_match("/ $drain->pid /", file_get_contents('/proc/locks'))
                && preg_match('/^State:\tS/m', file_get_contents("/proc/$drain->pid/status")),
            'sleeping with a lock held',
        );

        self::assertSame([], $this->drainCrashes());
        $drain->destroy();
        self::assertCount(1, $this->drainCrashes());
    }

    private function drainCrashes(int $max = 32, mixed ...$options): array
    {
        $code = 'echo json_encode(cbox_telemetry_drain_crashes((int) $argv[1]));';
        return $this->php($code, ...$options, args: [(string) $max])->json();
    }
}
