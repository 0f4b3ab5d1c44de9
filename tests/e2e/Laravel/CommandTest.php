<?php

declare(strict_types=1);

namespace Cbox\Tests\Laravel;

/** php artisan telemetry:crashes, with the real cbox-drain and a real receiver. */
final class CommandTest extends LaravelTestCase
{
    public function testABusyReceiverIsTriedAgainWithCredentialsAndA204IsADelivery(): void
    {
        $this->crash($root = $this->application(), 'one');
        $receiver = $this->receiver()->next(['status' => 429, 'headers' => ['Retry-After' => '0']], ['status' => 204]);

        $this->forward($root, null, env: [
            'TELEMETRY_OTLP_ENDPOINT' => "$receiver->url/otlp/",
            'TELEMETRY_OTLP_TOKEN' => 'secret',
            'OTEL_EXPORTER_OTLP_HEADERS' => 'X-Scope-OrgID = team%20a,',
        ])->ok();

        self::assertSame([429, 204], array_column($receiver->requests(), 'status'));
        ['path' => $path, 'headers' => $headers] = $receiver->requests()[1];
        self::assertSame(
            ['/otlp/v1/logs', 'Bearer secret', 'team a', 'gzip', 'application/json'],
            [$path, $headers['authorization'], $headers['x-scope-orgid'], $headers['content-encoding'],
                $headers['content-type']],
        );
        self::assertSame([['one'], 0], [self::names($receiver->events()), $this->pendingCount()]);
    }

    public function testAfterARedirectOrATimeOutTheRecordComesAgainWithItsId(): void
    {
        $this->crash($root = $this->application(), 'one');
        $receiver = $this->receiver()->next(['status' => 302, 'headers' => ['Location' => '/login']], ['hold' => true]);

        self::assertSame(1, $this->forward($root, $receiver)->exitCode);
        self::assertSame(1, $this->forward($root, $receiver, env: ['OTEL_EXPORTER_OTLP_TIMEOUT' => '500'])->exitCode);
        self::assertSame(1, $this->pendingCount());
        $receiver->release();
        $this->forward($root, $receiver)->ok();

        $ids = array_column(array_column($receiver->events(), 'attributes'), 'log.record.uid');
        self::assertSame([$ids[0], $ids[0]], $ids);
    }

    public function testAPartialSuccessIsReportedAndNotSentAgain(): void
    {
        $this->crash($root = $this->application(), 'one');
        $body = '{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"too old"}}';

        $result = $this->forward($root, $this->receiver()->always(['body' => $body]));

        self::assertSame([1, 0], [$result->exitCode, $this->pendingCount()]);
        self::assertStringContainsString('discarded 1 of these records: too old', $result->stdout);
    }

    public function testARefusedRecordWaitsWhileAloneAndNeverBlocksOthers(): void
    {
        $this->crash($root = $this->application(), 'poison');
        $receiver = $this->receiver()->refuse('poison');
        self::assertSame([1, 1], [$this->forward($root, $receiver)->exitCode, $this->pendingCount()]);

        $this->crash($root, 'good');
        $result = $this->forward($root, $receiver);

        self::assertSame([['good'], 0], [self::names($receiver->events()), $this->pendingCount()]);
        self::assertStringContainsString('HTTP 400 bad record', $result->stdout);
        self::assertStringContainsString('Reported 1 crash record(s).', $result->stdout);
    }

    public function testCrashesGoBeforeOlderSlowUnitsWithinTheMaximum(): void
    {
        $this->artisan($root = $this->application(), ['schedule:run'], self::ALWAYS_SLOW)->ok();
        $this->crash($root, 'newest');

        $result = $this->forward($root, $receiver = $this->receiver(), ['--max=2'])->ok();

        self::assertSame([['newest', 'failing-task'], 2], [self::names($receiver->events()), $this->pendingCount()]);
        self::assertStringContainsString('Stopped at --max=2', $result->stdout);
    }

    public function testANamedServiceIsDrainedWhereverItRanAndNoOtherIs(): void
    {
        $root = $this->application(env: ['OTEL_SERVICE_NAME' => '--shop; "x"']);
        $this->crash("$this->scratch/old-release", 'ours', ['cbox_telemetry.service' => '\'--shop; "x"\'']);
        $this->crash($root, 'unnamed');
        $this->crash($root, 'theirs', ['cbox_telemetry.service' => 'blog']);

        $this->forward($root, $receiver = $this->receiver())->ok();

        self::assertSame(['ours', 'unnamed'], self::names($receiver->events()));
    }

    public function testWithNoEndpointRecordsGoToTheLogAndNamesStayTextOnTheConsole(): void
    {
        $pid = $this->crash($root = $this->application(), "<error>x</>\e[2J\n\u{202e}\\<")->pid;

        $result = $this->forward($root, null, ['--ansi'])->ok();

        self::assertStringStartsWith("SIGSEGV pid $pid " . '<error>x</>\u{1b}[2J\u{a}\u{202e}\< ...', $result->stdout);
        $log = file_get_contents("$root/storage/logs/laravel.log");
        self::assertStringContainsString('production.CRITICAL: crash.recorded {"time":"20', $log);
        self::assertStringContainsString('"exception.stacktrace":"#0 fault_null_dereference', $log);
        self::assertSame(0, $this->pendingCount());
    }

    public function testBadSettingsAreNamedAndLoseNothing(): void
    {
        $this->crash($root = $this->application(), 'one');
        $cases = [
            'Cannot run /missing/cbox-drain' => ['CBOX_TELEMETRY_DRAIN' => '/missing/cbox-drain'],
            'no log channel "typo"' => ['CBOX_TELEMETRY_LOG_CHANNEL' => 'typo'],
            'could not be opened' => ['LOG_CHANNEL' => 'single'],
        ];
        mkdir("$root/storage/logs/laravel.log");

        foreach ($cases as $message => $env) {
            $result = $this->forward($root, null, env: $env);
            self::assertSame(1, $result->exitCode, "$result");
            self::assertStringContainsString($message, $result->stdout);
        }
        self::assertSame([2, 1], [$this->forward($root, null, ['--max=0'])->exitCode, $this->pendingCount()]);
    }
}
