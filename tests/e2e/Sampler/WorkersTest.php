<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

use Cbox\Tests\Support\Build;

final class WorkersTest extends SamplerCase
{
    public static function forks(): array
    {
        return ['pcntl' => ['pcntl', 'pcntl_fork()'], 'C code' => ['ffi', 'FFI::cdef("int fork(void);")->fork()']];
    }

    /** @dataProvider forks */
    public function testAForkedChildSamplesAfresh(string $module, string $fork): void
    {
        $profile = $this->profile("
            function in_parent() { burn(50); }
            function in_child() { burn(100); }
            watch();
            in_parent();
            if ($fork === 0) {
                cbox_telemetry_finish(0) === [] || exit(1);
                profile('in_child', ['period_us' => 1000]);
                exit(0);
            }
            pcntl_wait(\$status);
            exit(\$status === 0 && cbox_telemetry_finish(0, true)['profile'] !== null ? 0 : 1);
        ", extensions: [$module]);

        $this->assertNotContains('in_parent', $profile->functions());
        $this->assertGreaterThan(90, $profile->share('in_child'));
        $this->assertEqualsWithDelta($profile->report['thread_ms'], $profile->bookedMs(), 10);
    }

    public function testChildrenForkedAmidTicksAllExit(): void
    {
        $facts = $this->facts('
            cbox_telemetry_begin(["period_us" => 100]);
            for ($i = 0; $i < 60; $i++) {
                if (pcntl_fork() === 0) {
                    $i % 2 === 0 || watch();
                    exit(3);
                }
                pcntl_wait($status);
                $statuses[] = $status;
            }
            report(["statuses" => $statuses]);
        ');

        $this->assertSame(array_fill(0, 60, 3 << 8), $facts['statuses']);
    }

    public function testTimeBetweenUnitsIsInNoUnit(): void
    {
        $profile = $this->profile('
            function between() { burn(100); usleep(300000); }
            watch();
            burn(20);
            cbox_telemetry_finish(0);
            between();
            profile(fn () => burn(100), ["period_us" => 1000]);
        ');

        $this->assertSame([], array_intersect(['between', 'usleep'], $profile->functions()));
        $this->assertEqualsWithDelta($profile->report['thread_ms'], $profile->bookedMs(), 10);
        $this->assertEqualsWithDelta(
            $profile->report['duration_ns'] / 1e6,
            $profile->bookedMs() + $profile->data['wait_ns'] / 1e6,
            10,
        );
    }

    public static function idleWorkers(): array
    {
        return ['between units' => ['cbox_telemetry_finish(0);', 0], 'blocked in a unit' => ['', 10]];
    }

    /** @dataProvider idleWorkers */
    public function testAnIdleWorkerIsHardlyWoken(string $then, int $perSecond): void
    {
        $facts = $this->facts("
            watch();
            burn(10);
            $then
            [\$start, \$before] = [hrtime(true), getrusage()['ru_nvcsw']];
            usleep(500000);
            report(['wakes' => getrusage()['ru_nvcsw'] - \$before, 'seconds' => (hrtime(true) - \$start) / 1e9]);
        ");

        $this->assertLessThanOrEqual(8 + $perSecond * $facts['seconds'], $facts['wakes']);
    }

    public function testMemoryAndDescriptorsStayFlatOverManyUnits(): void
    {
        $facts = $this->facts('
            function serve($units) {
                for ($i = 0; $i < $units; $i++) {
                    cbox_telemetry_status();
                    $handle = cbox_telemetry_begin(["name" => "job $i", "period_us" => 100]);
                    cbox_telemetry_breadcrumb("step $i");
                    $i % 200 === 0 && burn(0.5);
                    cbox_telemetry_finish($handle, true, true);
                }
                preg_match("/^Anonymous: +(\d+)/m", file_get_contents("/proc/self/smaps_rollup"), $match);
                $handles = [count(scandir("/proc/self/fd")), count(scandir("/proc/self/task"))];
                return ["kib" => (int) $match[1], "handles" => $handles];
            }
            serve(1);
            report(["early" => serve(5000), "late" => serve(100000)]);
        ');

        // ASan holds freed memory back, and looks for leaks itself.
        Build::isSanitized() || $this->assertLessThanOrEqual($facts['early']['kib'] + 64, $facts['late']['kib']);
        $this->assertSame($facts['early']['handles'], $facts['late']['handles']);
    }
}
