<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

use Cbox\Tests\Support\Event;

final class SlowUnitsTest extends SamplerCase
{
    private const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
    private const SPAN = '00f067aa0ba902b7';
    private const SLOW_AT_50_MS = ['cbox_telemetry.profiler.slow_ms' => 50];

    private function spooled(string $code, array $ini = self::SLOW_AT_50_MS): array
    {
        $this->scenario($code, $ini)->ok();

        return $this->events();
    }

    private static function hottest(Event $event): string
    {
        return $event->json('profile.top_functions')[0]['function'];
    }

    public function testByDefaultAUnitOfHalfASecondIsSpooledWithItsProfile(): void
    {
        $event = self::only('profile.captured', $this->spooled('
            $handle = cbox_telemetry_begin(["unit" => "queue", "name" => "SendInvoice",
                "trace_id" => "' . strtoupper(self::TRACE) . '", "span_id" => "' . self::SPAN . '"]);
            burn(200);
            usleep(350000);
            cbox_telemetry_finish($handle);
        ', []));

        $this->assertSame([self::TRACE, self::SPAN], [$event->traceId, $event->spanId]);
        $this->assertSame('queue', $event->attributes['profile.unit']);
        $this->assertSame('SendInvoice', $event->attributes['unit.name']);
        $this->assertGreaterThanOrEqual(500, $event->attributes['duration_ms']);
        $this->assertGreaterThanOrEqual(345, $event->attributes['profile.wait_ms']);
        $this->assertSame('spin', self::hottest($event));
        $this->assertContains('usleep', array_column($event->json('profile.top_waits'), 'function'));
    }

    public function testAProfileThatFinishReturnedIsNotSentAgain(): void
    {
        $event = self::only('unit.slow', $this->spooled('profile(function () { burn(60); usleep(50000); });'));

        $this->assertArrayNotHasKey('profile.top_functions', $event->attributes);
        $this->assertContains('usleep', array_column($event->json('profile.top_waits'), 'function'));
    }

    public static function unspooled(): array
    {
        return ['never' => [-1], 'faster than the threshold' => [3600000]];
    }

    /** @dataProvider unspooled */
    public function testOtherUnitsLeaveNothing(int $slowMs): void
    {
        $code = 'watch(); usleep(550000); cbox_telemetry_finish(0); watch();';

        $this->assertSame([], $this->spooled($code, ['cbox_telemetry.profiler.slow_ms' => $slowMs]));
    }

    public function testAUnitThatASecondBeginDiscardsLeavesNothing(): void
    {
        $event = self::only('profile.captured', $this->spooled('
            cbox_telemetry_begin(["name" => "discarded"]);
            burn(60);
            cbox_telemetry_begin(["name" => "open at exit"]);
            burn(60);
        '));

        $this->assertSame('open at exit', $event->attributes['unit.name']);
    }

    public function testAScriptsOwnThresholdHoldsUntilItsRequestEnds(): void
    {
        $code = 'watch(); ini_set("cbox_telemetry.profiler.slow_ms", "-1"); burn(60);';

        $this->assertSame([], $this->spooled($code));
    }

    public static function fatalEnds(): array
    {
        return [
            'max_execution_time' => ['set_time_limit(1); while (true) spin(5000);', 'Maximum execution time'],
            'memory_limit' => ['burn(100); for ($list = []; true;) $list = [$list];', 'Allowed memory size'],
            'an uncaught exception' => ['burn(100); throw new Exception();', 'Uncaught Exception'],
        ];
    }

    /** @dataProvider fatalEnds */
    public function testASlowUnitLeavesItsProfileWhenEndedBy(string $code, string $message): void
    {
        $result = $this->scenario($code, self::SLOW_AT_50_MS + ['cbox_telemetry.auto' => 1, 'memory_limit' => '4M']);

        $this->assertSame(255, $result->exitCode, (string) $result);
        $this->assertStringContainsString($message, $result->stderr);
        $this->assertSame('spin', self::hottest(self::only('profile.captured', $this->events())));
    }

    public function testAnnotationsReachTheRecordAndTheServiceOutlastsTheUnit(): void
    {
        [$first, $second] = $this->spooled('
            cbox_telemetry_annotate(["service" => "shop", "name" => "outside any unit"]);
            cbox_telemetry_begin(["name" => "unrouted"]);
            burn(60);
            cbox_telemetry_annotate(["name" => "GET /cart", "trace_id" => "' . self::TRACE . '",
                "span_id" => "' . self::SPAN . '", "service_version" => "2.4.1", "environment" => "staging"]);
            cbox_telemetry_annotate(["name" => 7, "trace_id" => "not hex", "service" => null]);
            cbox_telemetry_finish(0);
            watch();
            burn(60);
        ');

        $this->assertSame(['GET /cart', self::TRACE, self::SPAN], [
            $first->attributes['unit.name'], $first->traceId, $first->spanId,
        ]);
        $this->assertStringStartsWith("$this->scratch/", $second->attributes['unit.name']);
        $this->assertSame([null, null], [$second->traceId, $second->spanId]);
        foreach ([$first->resource, $second->resource] as $resource) {
            $this->assertSame(['shop', '2.4.1', 'staging'], [
                $resource['service.name'], $resource['service.version'], $resource['deployment.environment.name'],
            ]);
        }
    }

    public function testAnInvalidIdIsLeftOut(): void
    {
        $ids = [
            [self::TRACE, str_repeat('0', 16)],
            [self::TRACE, self::SPAN . '0'],
            [self::TRACE, 1234567812345678],
            [str_repeat('0', 32), null],
            [substr(self::TRACE, 1) . 'g', null],
        ];
        $events = $this->spooled('
            foreach (' . var_export($ids, true) . ' as [$trace, $span]) {
                cbox_telemetry_finish(cbox_telemetry_begin(["trace_id" => $trace, "span_id" => $span]));
            }
        ', ['cbox_telemetry.profiler.slow_ms' => 0]);

        $this->assertSame([self::TRACE, self::TRACE, self::TRACE, null, null], array_column($events, 'traceId'));
        $this->assertSame(array_fill(0, 5, null), array_column($events, 'spanId'));
    }
}
