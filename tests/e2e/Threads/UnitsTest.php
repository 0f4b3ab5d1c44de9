<?php

declare(strict_types=1);

namespace Cbox\Tests\Threads;

/** Each thread has units, samples and operations of its own. */
final class UnitsTest extends ThreadsCase
{
    public function testEachThreadIsSampledAndSeesOnlyItsOwnCode(): void
    {
        $reports = $this->reports('
            function unit($name, $body) {
                $handle = cbox_telemetry_begin(["period_us" => 200]);
                reach($name);
                await("red", "green", "blue");
                $body();
                report("$name holds", holdings());
                reach("$name-done");
                await("red-done", "green-done", "blue-done");
                report($name, cbox_telemetry_finish($handle, true)["profile"]);
            }
            function red_work() { work(300); }
            function green_work() { work(300); }
            function blue_wait() { time_nanosleep(0, 300000000); }
            function red() { unit("red", "red_work"); }
            function green() { unit("green", "green_work"); }
            function blue() { unit("blue", "blue_wait"); }
            function main() { together(["red", "green", "blue"]); }
        ');

        foreach (['red' => 'red_work', 'green' => 'green_work', 'blue' => 'blue_wait'] as $name => $function) {
            $functions = array_column($reports[$name]['frames'], 'function');
            self::assertSame([$function], array_values(preg_grep('/_(work|wait)$/', $functions)));
            self::assertSame([1, 6], [$reports["$name holds"]['tickers'], $reports["$name holds"]['timers']]);
        }
        self::assertGreaterThanOrEqual(300, $reports['red']['sample_count']);
        self::assertGreaterThanOrEqual(300, $reports['green']['sample_count']);
        self::assertGreaterThan(250_000_000, $reports['blue']['wait_ns']);
    }

    public function testASleepingThreadIsNotChargedForAnothersWork(): void
    {
        $reports = $this->reports('
            function busy() { cbox_telemetry_begin(); work(400); reach("done"); }
            function main() {
                $thread = host_start("busy");
                $handle = cbox_telemetry_begin(["period_us" => 1000]);
                while (!file_exists("reached-done")) usleep(100000);
                report("samples", cbox_telemetry_finish($handle, true)["profile"]["sample_count"]);
                host_join($thread);
            }
        ');

        self::assertLessThan(40, $reports['samples']);
    }

    public function testEveryRequestOfEveryThreadIsSpooledUnderItsOwnName(): void
    {
        $this->host('
            function serve($name) {
                cbox_telemetry_annotate(["name" => $name, "service" => "$name-service"]);
                usleep(500);
            }
            function a() { serve("a"); } function b() { serve("b"); } function c() { serve("c"); }
            function main() { cbox_telemetry_finish(0); together(["a", "b", "c"], 40); }
        ', ini: ['cbox_telemetry.auto' => 1, 'cbox_telemetry.profiler.slow_ms' => 0])->ok();

        $counts = array_count_values(array_map(
            static fn ($event) => "{$event->attributes['unit.name']} in {$event->resource['service.name']}",
            $this->events(),
        ));
        foreach (['a', 'b', 'c'] as $name) {
            self::assertSame(40, $counts["$name in $name-service"]);
        }
        self::assertSame(121, array_sum($counts));
    }

    public function testOperationsAndTheirPhasesAreCountedPerThread(): void
    {
        $server = stream_socket_server('tcp://127.0.0.1:0', context: stream_context_create(['socket' => ['backlog' => 99]]));

        $reports = $this->reports('
            function connect($name, $times) {
                $handle = cbox_telemetry_begin();
                reach($name);
                await("few", "many");
                for ($i = 0; $i < $times; $i++) {
                    fclose(stream_socket_client(getenv("SERVER")));
                    new PDO("sqlite::memory:");
                }
                report($name, cbox_telemetry_finish($handle)["operations"]);
            }
            function few() { connect("few", 7); }
            function many() { connect("many", 30); }
            function main() { together(["few", "many"]); }
        ', extensions: ['pdo_sqlite'], env: ['SERVER' => stream_socket_get_name($server, false)]);

        foreach (['few' => 7, 'many' => 30] as $name => $times) {
            self::assertSame([$times, $times], array_column($reports[$name], 'count'));
            self::assertArrayHasKey('dns_ns', $reports[$name]['stream.connect']);
        }
        $metrics = $this->drain(['metrics', '--format', 'prometheus'])->ok()->stdout;
        self::assertMatchesRegularExpression('/stream\.connect.* 37$/m', $metrics);
    }

    public function testATimeLimitEndsOnlyItsOwnThreadsRequest(): void
    {
        $reports = $this->reports('
            function endless() {
                register_shutdown_function(fn () => report("error", error_get_last()["message"]));
                cbox_telemetry_begin(["period_us" => 100]);
                set_time_limit(1);
                while (true);
            }
            function main() {
                cbox_telemetry_begin(["period_us" => 100]);
                together(["endless"]);
                work(50);
                report("main", "went on");
            }
        ', ini: ['log_errors' => 0]);

        self::assertStringStartsWith('Maximum execution time of 1 second', $reports['error']);
        self::assertSame('went on', $reports['main']);
    }
}
