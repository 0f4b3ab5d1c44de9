<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Otlp;

final class MetricsTest extends ForwardTestCase
{
    /** Connects to itself and collects garbage in each unit, and prints the sums of what finish() gave. */
    private const WORK = <<<'PHP'
        $server = stream_socket_server('tcp://127.0.0.1:0');
        $sums = [0, 0, 0, 0];
        for ($i = 0; $i < 25; $i++) {
            $handle = cbox_telemetry_begin(['unit' => 'queue']);
            foreach ([1, 2] as $call) {
                stream_socket_client('tcp://' . stream_socket_get_name($server, false));
                stream_socket_accept($server);
            }
            $cycle = new stdClass();
            $cycle->self = $cycle;
            unset($cycle);
            gc_collect_cycles();
            $unit = cbox_telemetry_finish($handle);
            ['count' => $calls, 'total_ns' => $ns] = $unit['operations']['stream.connect'];
            $parts = [$calls, $ns, $unit['counters']['gc.runs'], $unit['counters']['gc.collected']];
            $sums = array_map(fn ($sum, $part) => $sum + $part, $sums, $parts);
        }
        echo json_encode($sums);
        PHP;

    public function testTheTotalsEqualWhatConcurrentUnitsReported(): void
    {
        $ini = ['cbox_telemetry.service' => 'shop'];
        $workers = array_map(fn () => $this->startPhp(self::WORK, $ini), range(1, 4));
        $reports = array_map(static fn ($worker) => $worker->wait()->json(), $workers);
        [$calls, $ns, $runs, $collected] = array_map(static fn ($at) => array_sum(array_column($reports, $at)), range(0, 3));
        $this->php('cbox_telemetry_begin(["unit" => "http"]); posix_kill(getmypid(), 11);', $ini);
        $this->php(self::WORK, ['cbox_telemetry.service' => 'blog'])->ok();

        $result = $this->drain(['metrics', '--service', 'shop']);
        self::assertCount(1, $resources = $result->json()['resourceMetrics']);
        $metrics = array_column($resources[0]['scopeMetrics'][0]['metrics'], null, 'name');
        $count = static fn ($name) => (int) $metrics["runtime.$name"]['sum']['dataPoints'][0]['asInt'];
        $durations = $metrics['runtime.operation.duration']['histogram']['dataPoints'][0];
        self::assertSame([200, $runs, $collected, 1], array_map($count, ['operations', 'gc.runs', 'gc.collected', 'crashes']));
        self::assertSame([200, '100', $ns], [$calls, $durations['count'], (int) round($durations['sum'] * 1e9)]);
        self::assertLessThan($durations['timeUnixNano'], $durations['startTimeUnixNano']);

        $labels = 'service_name="shop",uid="' . self::uid() . '",operation="stream.connect"';
        $text = $this->drain(['metrics', '--format', 'Prometheus'])->ok()->stdout;
        self::assertHasAll(
            $text,
            "runtime_operations_total{{$labels},unit=\"queue\"} 200\n",
            "runtime_operation_duration_seconds_bucket{{$labels},unit=\"queue\",le=\"+Inf\"} 100\n",
            "runtime_operation_phase_duration_seconds_total{{$labels},phase=\"tcp\",unit=\"queue\"} ",
            "signal=\"SIGSEGV\",unit=\"http\"} 1\n",
        );
        self::assertSame(6, substr_count($text, '# TYPE'));
        Otlp::assertMetricsAccepted($this->drain(['metrics'])->ok()->stdout);
    }

    public function testAServiceNameStaysText(): void
    {
        $this->php('cbox_telemetry_annotate(["service" => "a\"b\\\\c\nd\xff"]);' . self::WORK)->ok();
        self::assertHasAll($this->drain(['metrics', '--format', 'prometheus'])->ok()->stdout, '{service_name="a\"b\\\\c\nd' . "\u{fffd}\",");
        Otlp::assertMetricsAccepted($this->drain(['metrics'])->ok()->stdout);
    }

    public function testTheyGoToTheirOwnEndpointOnceThereAreAny(): void
    {
        $receiver = $this->receiver();
        $this->drain(['metrics', '--endpoint', $receiver->url])->ok();
        $this->php(self::WORK)->ok();
        $this->drain(['metrics', '--endpoint', $receiver->url])->ok();
        $this->drain(['metrics', '--endpoint', 'env'], env: ['OTEL_EXPORTER_OTLP_METRICS_ENDPOINT' => "$receiver->url/own"])->ok();
        self::assertSame(['/v1/metrics', '/own'], array_column($receiver->requests(), 'path'));
        self::assertEnded(1, $this->drain(['metrics', '--endpoint', $receiver->always(['status' => 400])->url]), 'HTTP 400');
    }

    public function testBothDefaultPlacesAddUp(): void
    {
        $this->requireWrapper(['unshare', '-m']);
        $uid = self::uid();
        foreach (['var/cbox-telemetry', 'tmp'] as $base) {
            $this->php(self::WORK, ['cbox_telemetry.crash.dir' => "$this->scratch/$base"])->ok();
        }
        rename("$this->scratch/tmp/$uid", "$this->scratch/tmp/cbox-telemetry-$uid");
        link(Build::drain(), "$this->scratch/tmp/drain");
        $script = 'mount --bind var /var/spool && mount --bind tmp /tmp && exec /tmp/drain metrics --format prometheus --all-users';
        preg_match_all('/^runtime_operations_total.* (\d+)$/m', $this->execute(['unshare', '-m', 'sh', '-c', $script])->ok()->stdout, $found);
        self::assertSame(['100'], $found[1]);
    }

    public function testAllUsersGiveOneExposition(): void
    {
        $this->php(self::WORK, user: 'nobody')->ok();
        $this->php(self::WORK)->ok();
        $text = $this->drain(['metrics', '--all-users', '--format', 'prometheus'])->ok()->stdout;
        preg_match_all('/^runtime_operations_total.*uid="(\d+)".* 50$/m', $text, $found);
        self::assertEquals([[0, self::uid('nobody')], 1], [$found[1], substr_count($text, '# TYPE runtime_operations_total')]);
    }
}
