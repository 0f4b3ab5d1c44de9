<?php

declare(strict_types=1);

namespace Cbox\Laravel\Tests;

use Cbox\Laravel\Forwarding\Batch;
use Cbox\Laravel\Forwarding\OtlpOptions;
use Cbox\Laravel\Forwarding\OtlpReceiver;
use Cbox\Laravel\Forwarding\Receipt;
use Cbox\Laravel\Settings;
use Illuminate\Http\Client\Factory as Http;
use Illuminate\Support\Sleep;
use InvalidArgumentException;
use RuntimeException;

final class OtlpTest extends TestCase
{
    public function testThereIsNoDefaultEndpoint(): void
    {
        self::assertNull($this->options(['endpoint' => ' ']));
    }

    public function testThePathIsAppendedOnceAndNeverToTheLogsEndpoint(): void
    {
        foreach (['', '/', '/v1/logs', "/v1/logs/\r"] as $end) {
            self::assertSame('http://127.0.0.1/v1/logs', $this->options(['endpoint' => "http://127.0.0.1$end"])->url);
        }
        self::assertSame('http://127.0.0.1/v1/logs?k=1', $this->options(['endpoint' => 'http://127.0.0.1?k=1'])->url);
        self::assertSame('http://127.0.0.1/in', $this->options(['logs_endpoint' => 'http://127.0.0.1/in'])->url);
    }

    public function testABadSettingIsNamedButNotQuoted(): void
    {
        $settings = [
            ['endpoint', 'hunter2'], ['endpoint', 'http://me:hunter2@127.0.0.1:99999'], ['token', "hunter2\nx"],
            ['timeout_ms', 'hunter2'], ['compression', 'hunter2'], ['headers', 'hunter2'], ['headers', 'a=hunter2%7F'],
        ];
        foreach ($settings as [$key, $value]) {
            try {
                $this->options([$key => $value] + ['endpoint' => 'http://127.0.0.1']);
                self::fail("$key was accepted");
            } catch (InvalidArgumentException $error) {
                self::assertStringContainsString(strtok($key, '_'), $error->getMessage());
                self::assertStringNotContainsString('hunter2', $error->getMessage());
            }
        }
    }

    public function testAnAnswerThatRepeatsACredentialIsShownWithoutIt(): void
    {
        $options = $this->options([
            'endpoint' => 'http://me:pass%21word@127.0.0.1?key=in-query', 'token' => 'a-token', 'headers' => 'k=123456',
        ]);
        $words = 'no Bearer a-token, pass!word, in-query or 123456';
        ($http = new Http())->preventStrayRequests()->fakeSequence()
            ->push($words, 400)->push(['partialSuccess' => ['errorMessage' => $words]]);

        foreach (['HTTP 400 ', ''] as $start) {
            $receipt = (new OtlpReceiver($http, $options))->send(new Batch('{"resourceLogs":[]}'));
            self::assertSame("{$start}no Bearer ***, ***, *** or ***", $receipt->remark);
        }
    }

    public function testRetryAfterIsObeyed(): void
    {
        $past = 'Wed, 21 Oct 2015 07:28:00 GMT';

        self::assertTrue($this->send([429, ['Retry-After' => '3']], [503, ['Retry-After' => $past]], [200])->isTaken);
        Sleep::assertSequence([Sleep::usleep(3_000_000), Sleep::usleep(0)]);
    }

    public function testALongRetryAfterIsLeftToTheNextRun(): void
    {
        $this->expectExceptionObject(new RuntimeException('answered HTTP 429'));
        $this->send([429, ['Retry-After' => '3600']], [200]);
    }

    public function testRetriesAreBounded(): void
    {
        $this->expectExceptionObject(new RuntimeException('answered HTTP 504'));
        $this->send([502], [503], [504], [200]);
    }

    public function testBadContentIsRefusedWithoutARetry(): void
    {
        self::assertFalse($this->send([400], [200])->isTaken);
        self::assertFalse($this->send([413], [200])->isTaken);
    }

    private function options(array $otlp): ?OtlpOptions
    {
        config(['cbox-telemetry.otlp' => $otlp]);

        return OtlpOptions::from(new Settings(config()));
    }

    private function send(array ...$replies): Receipt
    {
        Sleep::fake();
        $sequence = ($http = new Http())->preventStrayRequests()->fakeSequence();
        foreach ($replies as $reply) {
            $sequence->push('', ...$reply);
        }
        $receiver = new OtlpReceiver($http, $this->options(['endpoint' => 'http://127.0.0.1']));

        return $receiver->send(new Batch('{"resourceLogs":[]}'));
    }
}
