<?php

declare(strict_types=1);

namespace Cbox\Tests\Threads;

require_once __DIR__ . '/threads.inc';

/** Threads start, end and fork, and leave nothing behind. */
final class LifeTest extends ThreadsCase
{
    /** It takes a slot, timers, a signal stack, the sampler's tables and a metrics file, and leaves its unit open. */
    private const BRIEF = '
        function brief() {
            cbox_telemetry_begin();
            new PDO("sqlite::memory:");
            cbox_telemetry_finish(0);
            cbox_telemetry_begin(["period_us" => 100]);
            work(2);
        }
        function churn($rounds, $manner = "") {
            while ($rounds-- > 0) together(["brief", "brief", "brief", "brief"], 2, $manner);
        }
    ';

    public static function endings(): iterable
    {
        yield 'telling PHP' => [''];
        yield 'without telling PHP' => ['vanishes'];
    }

    /** @dataProvider endings */
    public function testThreadsThatEndLeaveNoSlotTimerOrTicker(string $manner): void
    {
        $reports = $this->reports(self::BRIEF . '
            function main() { churn(25, "' . $manner . '"); report("after", holdings()); }
        ', extensions: ['pdo_sqlite']);

        // The first thread's slot, and the one for threads that are not PHP's.
        self::assertSame(['tickers' => 0, 'timers' => 0, 'slots' => 2, 'metrics' => 0], $reports['after']);
        self::assertLessThanOrEqual(6, count(glob("$this->spool/*/slots/*")));
        self::assertSame([], $this->events());
    }

    /**
     * @dataProvider endings
     * @group unsanitized
     */
    public function testThreadsThatEndLeaveNoMemoryOrDescriptor(string $manner): void
    {
        // One at a time, so that the C library reuses one stack and one arena.
        $code = self::BRIEF . '
            function plain() { new PDO("sqlite::memory:"); }
            function usage($threads) {
                $function = extension_loaded("cbox_telemetry") ? "brief" : "plain";
                while ($threads-- > 0) together([$function], 1, "' . $manner . '");
                preg_match("/VmSize:\s*(\d+)/", file_get_contents("/proc/self/status"), $size);
                return [host_heap_bytes(), $size[1] * 1024, count(scandir("/proc/self/fd"))];
            }
            function main() { report("growth", array_map(fn ($a, $b) => $b - $a, usage(20), usage(200))); }
        ';
        [$phpsHeap, $phpsMapped] = $this->reports($code, extensions: ['pdo_sqlite'], telemetry: false)['growth'];
        [$heap, $mapped, $descriptors] = $this->reports($code, extensions: ['pdo_sqlite'])['growth'];

        self::assertSame(0, $descriptors);
        self::assertLessThan(200 * 32, $heap - $phpsHeap, 'Less than the smallest block for each thread');
        self::assertLessThan(200 * 4096, $mapped - $phpsMapped, 'Less than a page for each thread');
    }

    public function testSamplingGoesOnWhileOtherThreadsComeAndGo(): void
    {
        $reports = $this->reports(self::BRIEF . '
            function churner() { churn(10); reach("churned"); }
            function blocked() { cbox_telemetry_begin(); while (!file_exists("reached-churned")) usleep(300000); }
            function main() {
                cbox_telemetry_begin(["period_us" => 100]);
                $threads = [host_start("churner"), host_start("churner"), host_start("blocked")];
                while (!file_exists("reached-churned")) work(cbox_telemetry_status()["profiler_samples"] + 1);
                array_map("host_join", $threads);
                work(cbox_telemetry_status()["profiler_samples"] + 50);
                report("after", holdings());
            }
        ', extensions: ['pdo_sqlite']);

        self::assertSame(['tickers' => 1, 'timers' => 2, 'slots' => 2, 'metrics' => 0], $reports['after']);
    }

    public function testSlotsThatAreRemovedAreReplacedWhileTheTickerRuns(): void
    {
        $reports = $this->reports('
            function survivor() {
                cbox_telemetry_begin();
                $slot = cbox_telemetry_status()["crash_path"];
                reach($slot = basename($slot));
                await("removed");
                for ($i = 0; $i < 8; $i++) {
                    cbox_telemetry_begin(["period_us" => 100]);
                    usleep(170000);
                }
                report("exists $slot", file_exists(cbox_telemetry_status()["crash_path"]));
            }
            function main() {
                $threads = [host_start("survivor"), host_start("survivor")];
                while (count(glob("reached-*")) < 2) usleep(1000);
                array_map("unlink", glob(cbox_telemetry_status()["spool_path"] . "/slots/*"));
                reach("removed");
                array_map("host_join", $threads);
            }
        ');

        self::assertSame([true, true], array_values($reports));
    }

    public function testShutdownTakesEverythingFromThreadsThatAreStillThere(): void
    {
        $host = $this->startHost(
            self::BRIEF . 'function main() { churn(1, "stays"); report("before", holdings()); }',
            extensions: ['pdo_sqlite'],
            env: ['HOST_THEN' => 'linger'],
        );

        $before = json_decode(strtok($host->waitForOutput('shut down'), "\n"), true)['before'];
        self::assertSame(['tickers' => 1, 'timers' => 8, 'slots' => 6, 'metrics' => 4], $before);
        self::assertSame(['tickers' => 0, 'timers' => 0, 'slots' => 0, 'metrics' => 0], \holdings($host->pid));
        $host->wait()->ok();
        self::assertSame([], $this->events());
    }

    public static function libraries(): iterable
    {
        yield 'loaded anew' => [[]];
        yield 'never unloaded, as on musl' => [['ZEND_DONT_UNLOAD_MODULES' => '1']];
    }

    /** @dataProvider libraries */
    public function testPhpCanStartAgainInTheSameProcess(array $env): void
    {
        $reports = $this->reports(self::BRIEF . '
            function main() {
                churn(1);
                brief();
                report(uniqid(), [cbox_telemetry_status()["crash_recorder"], holdings()]);
            }
        ', extensions: ['pdo_sqlite'], env: ['HOST_THEN' => 'restart', ...$env]);

        $life = ['armed', ['tickers' => 1, 'timers' => 2, 'slots' => 2, 'metrics' => 1]];
        self::assertSame([$life, $life], array_values($reports));
        self::assertSame([], $this->events());
    }

    /** @group unsanitized */
    public function testAChildForkedAmongBusyThreadsIsSampledAndHoldsOnlyItsOwn(): void
    {
        $reports = $this->reports(self::BRIEF . '
            function churner() { while (!file_exists("reached-forked")) { churn(1); cbox_telemetry_drain_crashes(); } }
            function main() {
                $threads = [host_start("churner"), host_start("churner")];
                cbox_telemetry_begin();
                for ($i = 0; $i < 40; $i++) {
                    if (($child = pcntl_fork()) === 0) {
                        cbox_telemetry_begin(["period_us" => 100]);
                        work(5);
                        $slots = preg_grep("~/slots/~", array_map(fn ($fd) => @readlink($fd), glob("/proc/self/fd/*")));
                        $others = array_diff($slots, [cbox_telemetry_status()["crash_path"]]);
                        report("child $i", [...holdings(), "metrics" => null, "others" => $others]);
                        pcntl_exec("/bin/true");
                    }
                    pcntl_waitpid($child, $status);
                }
                reach("forked");
                array_map("host_join", $threads);
            }
        ', extensions: ['pcntl', 'pdo_sqlite']);

        $own = ['tickers' => 1, 'timers' => 2, 'slots' => 1, 'metrics' => null, 'others' => []];
        self::assertSame(array_fill(0, 40, $own), array_values($reports));
        self::assertSame([], $this->events());
    }
}
