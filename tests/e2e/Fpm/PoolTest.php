<?php

declare(strict_types=1);

namespace Cbox\Tests\Fpm;

use Cbox\Tests\Support\Event;

final class PoolTest extends FpmTestCase
{
    public function testEachPoolsCrashAndSlowRequestReachItsOwnUserAlone(): void
    {
        $users = ['shop' => 'www-data', 'blog' => 'nobody'];
        $pools = [];
        foreach ($users as $service => $user) {
            $pools[$service] = self::poolOf($user, ['php_admin_value[cbox_telemetry.service]' => $service]);
        }
        rmdir($this->spool);
        $fpm = $this->serve($pools);

        foreach (array_keys($users) as $service) {
            $this->get($fpm, 'slow', $service, self::traceparent("$service slow"))->ok();
            $this->crashWorker($fpm, $service, self::traceparent("$service crash"));
            self::assertTrue($this->statusOf($fpm, $service)['opcache']);
        }

        self::assertSame([], $this->events());
        self::assertSame([], $this->events(user: 'daemon'));
        foreach ($users as $service => $user) {
            $events = $this->events(user: $user);
            self::assertCount(2, $events);
            [$slow, $crash] = $events;

            self::assertSame('profile.captured', $slow->name);
            self::assertSame('http', $slow->attributes['profile.unit']);
            self::assertSame('usleep', $slow->json('profile.top_waits')[0]['function']);
            $this->assertComesFrom($slow, $service, "$service slow");

            self::assertSame('crash.recorded', $crash->name);
            self::assertSame('http', $crash->attributes['crash.unit']);
            self::assertSame(['fault_null_dereference', 'checkout', '{main}'], $crash->functions());
            $this->assertComesFrom($crash, $service, "$service crash");

            $directory = stat("$this->spool/" . self::uid($user));
            self::assertSame([self::uid($user), 0700], [$directory['uid'], $directory['mode'] & 07777]);
        }
        self::assertSame(01777, fileperms($this->spool) & 07777);
    }

    public function testRespawnedWorkersReuseTheSlotAndKeepEveryCrash(): void
    {
        $fpm = $this->serve();
        $pids = $slots = [];
        for ($i = 0; $i < 10; $i++) {
            ['pid' => $pids[], 'crash_path' => $slots[]] = $this->statusOf($fpm);
            $this->crashWorker($fpm);
        }

        $crashes = array_column($this->events(), 'attributes');
        self::assertSame($pids, array_column($crashes, 'crash.pid'));
        self::assertCount(10, array_unique(array_column($crashes, 'log.record.uid')));
        self::assertCount(1, array_unique($slots));
    }

    public function testIdsOfOneRequestDoNotLeakIntoTheNext(): void
    {
        $fpm = $this->serve();
        $this->get($fpm, 'status', params: self::traceparent('earlier'))->ok();
        $this->crashWorker($fpm);

        $crash = self::only('crash.recorded', $this->events());
        self::assertSame([null, null], [$crash->traceId, $crash->spanId]);
    }

    public function testWorkerThatIsNotDumpableStaysSoAndGivesAFullRecord(): void
    {
        $fpm = $this->serve([
            'www' => self::poolOf('nobody'),
            'dumpable' => self::poolOf('nobody', ['process.dumpable' => 'yes']),
        ]);
        self::assertFalse($this->get($fpm, 'spin')->json()['dumpable']);
        self::assertTrue($this->get($fpm, 'spin', 'dumpable')->json()['dumpable']);
        $this->crashWorker($fpm);

        $crash = self::only('crash.recorded', $this->events(user: 'nobody'));
        self::assertSame(['fault_null_dereference', 'checkout', '{main}'], $crash->functions());
        self::assertMatchesRegularExpression(
            '~\A#0 write_to_null at .*/php-fpm[^/]*\+0x[0-9a-f]+ \(build id [0-9a-f]+\)$~ms',
            $crash->attributes['crash.native_stack'],
        );
    }

    public function testStatusSaysPerSapiAndPoolWhyAUnitHasNoProfile(): void
    {
        $fpm = $this->serve([
            'www' => [],
            'manual' => ['php_admin_value[cbox_telemetry.auto]' => 0],
            'unprofiled' => ['php_admin_value[cbox_telemetry.profiler.enabled]' => 0],
        ]);
        $code = 'echo json_encode(cbox_telemetry_status());';
        $summary = static fn (array $status) => [$status['sapi'], $status['auto'], $status['unit_profile']];

        self::assertSame(['fpm-fcgi', true, 'sampling'], $summary($this->statusOf($fpm)));
        self::assertSame(['fpm-fcgi', false, 'no unit is open'], $summary($this->statusOf($fpm, 'manual')));
        self::assertSame(['cli', false, 'no unit is open'], $summary($this->php($code)->json()));
        $unprofiled = $this->statusOf($fpm, 'unprofiled');
        self::assertSame('disabled by configuration', $unprofiled['profiler_status']);
        self::assertStringContainsString('disabled', $unprofiled['unit_profile']);
    }

    public function testPhpinfoShowsTheSameStatus(): void
    {
        $fpm = $this->serve();

        $page = $fpm->request($this->script('phpinfo(INFO_MODULES);'))->ok()->body;

        $text = preg_replace('/\s+/', ' ', strip_tags($page));
        self::assertStringContainsString('unit_profile sampling', $text);
        self::assertStringContainsString("spool_path $this->spool/" . self::uid(), $text);
    }

    /** Not every PHP build has FPM. */
    public function testCgiRequestIsAnAutomaticUnitWithTheHeadersIds(): void
    {
        $response = $this->cgi('posix_kill(getmypid(), 11);', self::traceparent('cgi'));

        self::assertFalse($response->complete);
        $crash = self::only('crash.recorded', $this->events());
        self::assertSame(['http', md5('cgi')], [$crash->attributes['crash.unit'], $crash->traceId]);
    }

    private static function traceparent(string $seed): array
    {
        return ['HTTP_TRACEPARENT' => sprintf('00-%s-%s-01', md5($seed), hash('xxh64', $seed))];
    }

    private function assertComesFrom(Event $event, string $service, string $seed): void
    {
        self::assertSame(
            [$service, md5($seed), hash('xxh64', $seed), $this->app],
            [$event->resource['service.name'], $event->traceId, $event->spanId, $event->attributes['unit.name']],
        );
    }
}
