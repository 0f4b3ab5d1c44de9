<?php

declare(strict_types=1);

namespace Cbox\Tests\Laravel;

use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Wait;

/** Applications behind nginx, on PHP-FPM, or on php-cgi's FastCGI server if this PHP has no FPM. */
final class ServerTest extends LaravelTestCase
{
    public function testACrashASlowRouteAndAKilledJobEachArriveOnceWhenTheReceiverIsBack(): void
    {
        $root = $this->application();
        $this->artisan($root, ['config:cache'])->ok();
        $this->serve();
        [$crashTrace, $slowTrace, $jobTrace] = [str_repeat('a1', 16), str_repeat('b2', 16), str_repeat('c3', 16)];

        self::assertSame(502, $this->get('shop', '/crash/4711?token=hunter2', $crashTrace));
        self::assertSame(200, $this->get('shop', '/queue', $jobTrace));
        self::assertSame(200, $this->get('shop', '/slow/4711', $slowTrace));
        self::assertSame(SIGKILL, $this->artisan($root, ['queue:work'])->signal);
        Wait::until(fn () => in_array('/slow/{report}', self::names($this->events(['--keep']))), 'the slow request');
        $this->artisan($root, ['config:clear'])->ok();

        $receiver = $this->receiver()->always(['status' => 500]);
        $down = $this->forward($root, null, env: ['OTEL_EXPORTER_OTLP_ENDPOINT' => $this->closedPort($held)]);
        self::assertSame([1, 1], [$down->exitCode, $this->forward($root, $receiver)->exitCode]);
        self::assertStringContainsString('The receiver did not answer', $down->stdout);
        $output = $this->forward($root, $receiver->always([]))->ok()->stdout;
        self::assertSame("No crash records pending.\n", $this->forward($root, $receiver)->ok()->stdout);

        // On a busy machine, queueing the job is slow too.
        $events = array_filter($receiver->events(), static fn ($event) => $event->attributes['unit.name'] !== '/queue');
        self::assertCount(3, $events);
        [$crash, $killed, $slow] = array_values($events);
        self::assertSame(['crash.recorded', '/crash/{order}', $crashTrace], self::identify($crash, 'http.route'));
        self::assertSame(['process.killed', 'App\StuckJob', $jobTrace], self::identify($killed, 'job.name'));
        self::assertSame(['/slow/{report}', $slowTrace], [$slow->attributes['http.route'], $slow->traceId]);
        self::assertSame('fault_null_dereference', $crash->functions()[0]);
        self::assertContains('App\StuckJob::handle', $killed->functions());
        self::assertContains('job timed out', array_column($killed->json('crash.breadcrumbs'), 'label'));
        self::assertContains('usleep', array_column($slow->json('profile.top_waits'), 'function'));
        foreach ($events as $event) {
            self::assertSame('Shop', $event->resource['service.name']);
            self::assertSame('production', $event->resource['deployment.environment.name']);
        }
        self::assertStringNotContainsString('hunter2', $receiver->lines());
        self::assertMatchesRegularExpression(
            '~^SIGSEGV pid \d+ /crash/{order} \.+ http\nKILLED pid \d+ App\\\\StuckJob \.+ queue\n(SLOW .*\n)+'
            . 'Reported 2 crash record\(s\)\.\n~',
            $output,
        );
    }

    public function testTwoApplicationsWithTheDefaultNameGetOnlyTheirOwnAlsoFromBootstrap(): void
    {
        $roots = array_map(fn ($folder) => $this->application($folder, ['APP_NAME' => 'Laravel']), ['shop', 'shop2']);
        $this->serve(self::NEVER_SLOW);
        foreach (['shop', 'shop2'] as $host) {
            self::assertSame([502, 502], [$this->get($host, '/?crash-in-bootstrap'), $this->get($host, '/crash/1')]);
        }
        Wait::until(fn () => $this->pendingCount() === 4, 'four crashes');

        foreach ($roots as $root) {
            $this->forward($root, $receiver = $this->receiver())->ok();
            self::assertSame(["$root/public/index.php", '/crash/{order}'], self::names($receiver->events()));
            self::assertSame("$root/public/index.php", $receiver->events()[1]->attributes['php.script']);
        }
    }

    public function testAPoolWithItsOwnServiceAndSpoolAndNoAutomaticUnitsIsDrained(): void
    {
        $spool = self::makeSharedDirectory("$this->scratch/pool-spool");
        $root = $this->application(env: ['CBOX_TELEMETRY_DIR' => $spool]);
        $this->serve(self::NEVER_SLOW + [
            'cbox_telemetry.service' => 'storefront',
            'cbox_telemetry.crash.dir' => $spool,
            'cbox_telemetry.auto' => 0,
        ]);
        $this->get('shop', '/crash/1', $trace = str_repeat('d4', 16));
        $this->crash($root, 'on the command line');

        $receiver = $this->receiver();
        Wait::until(fn () => $this->forward($root, $receiver)->ok() && count($receiver->events()) >= 2, 'both crashes');
        $events = array_combine(self::names($receiver->events()), $receiver->events());
        self::assertEqualsCanonicalizing(['/crash/{order}', 'on the command line'], array_keys($events));
        self::assertSame('storefront', $events['/crash/{order}']->resource['service.name']);
        self::assertSame($trace, $events['/crash/{order}']->traceId);
    }

    public function testTheMetricsEqualTheRequestsOwnCounts(): void
    {
        $this->application();
        $this->application('blog', ['APP_NAME' => 'Blog']);
        $this->serve();
        foreach ([['shop', 3], ['blog', 2], ['shop', 4], ['blog', 0], ['shop', 1]] as [$host, $count]) {
            self::assertSame(200, $this->get($host, "/connect/$count"));
        }
        // The one worker takes this only once it has counted the last.
        $this->get('shop', '/');

        foreach (['Shop' => [8, 3], 'Blog' => [2, 1]] as $service => [$calls, $requests]) {
            $metrics = $this->drain(['metrics', '--service', $service])->json()['resourceMetrics'];
            $metrics = array_column($metrics[0]['scopeMetrics'][0]['metrics'], null, 'name');
            self::assertSame(["$calls"], array_column($metrics['runtime.operations']['sum']['dataPoints'], 'asInt'));
            $durations = $metrics['runtime.operation.duration']['histogram']['dataPoints'];
            self::assertSame(["$requests"], array_column($durations, 'count'));
        }
    }

    private static function identify(Event $event, string $attribute): array
    {
        return [$event->name, $event->attributes[$attribute], $event->traceId];
    }

    /** A port that is ours for as long as $socket lives, and refuses connections. */
    private function closedPort(mixed &$socket): string
    {
        $socket = stream_socket_server('tcp://127.0.0.1:0', flags: STREAM_SERVER_BIND);
        return 'http://' . stream_socket_get_name($socket, false);
    }

    /** Returns the status. */
    private function get(string $host, string $path, ?string $traceId = null): int
    {
        $socket = stream_socket_client("unix://$this->scratch/nginx.sock");
        $trace = $traceId === null ? '' : "traceparent: 00-$traceId-00f067aa0ba902b7-01\r\n";
        fwrite($socket, "GET $path HTTP/1.0\r\nHost: $host\r\n$trace\r\n");
        return (int) explode(' ', stream_get_contents($socket))[1];
    }
}
