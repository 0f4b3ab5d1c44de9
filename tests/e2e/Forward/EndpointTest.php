<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

use Cbox\Tests\Support\Otlp;

final class EndpointTest extends ForwardTestCase
{
    private const OTLP = 'OTEL_EXPORTER_OTLP_';

    public function testEveryRecordArrivesOnceInGzip(): void
    {
        $ids = $this->publishMany(250);
        $receiver = $this->receiver()->always(['status' => 204]);
        self::assertSame('', $this->drain(['--endpoint', $receiver->url])->ok()->stdout);

        $headers = $receiver->requests()[0]['headers'];
        self::assertSame(['application/json', 'gzip'], [$headers['content-type'], $headers['content-encoding']]);
        self::assertSame([$ids, $ids], [self::ids($receiver->lines()), $this->idsIn('history')]);
        self::assertEqualsWithDelta(time(), unpack('P', file_get_contents($this->area('.') . '/control'), 56)[1] / 1e9, 600);
        Otlp::assertAccepted($receiver->lines());
    }

    public function testTheUrlComesFromTheFlagOrOnRequestFromTheVariables(): void
    {
        $ids = $this->publishFresh(1);
        $receiver = $this->receiver();
        $general = [self::OTLP . 'ENDPOINT' => "$receiver->url/general/"];
        $both = $general + [self::OTLP . 'LOGS_ENDPOINT' => "$receiver->url/own"];
        self::assertSame($ids, self::ids($this->drain(['--keep'], env: $both)->ok()->stdout));

        $cases = [
            [strtoupper($receiver->url) . '/', $both, '/v1/logs'],
            ["$receiver->url/otlp/v1/logs/", [], '/otlp/v1/logs'],
            ["$receiver->url/a%20b?key=1", [], '/a%20b/v1/logs?key=1'],
            ['env', $general + [self::OTLP . 'LOGS_ENDPOINT' => ''], '/general/v1/logs'],
            ['ENV', $both, '/own'],
        ];
        foreach ($cases as [$flag, $env]) {
            $this->drain(['--keep', '--endpoint', $flag], env: $env)->ok();
        }
        self::assertSame(array_column($cases, 2), array_column($receiver->requests(), 'path'));
    }

    public function testHeadersAreDecodedAndCompressionCanBeOff(): void
    {
        $this->publishFresh(1);
        $receiver = $this->receiver();
        $this->drain(['--endpoint', $receiver->url], env: [
            self::OTLP . 'HEADERS' => 'General=1',
            self::OTLP . 'LOGS_HEADERS' => 'Authorization=Bearer%20a+b==, X-Org = 7,',
            self::OTLP . 'COMPRESSION' => 'None',
        ])->ok();

        $headers = $receiver->requests()[0]['headers'];
        self::assertSame(['Bearer a+b==', '7'], [$headers['authorization'], $headers['x-org']]);
        self::assertSame([], array_intersect(['general', 'content-encoding'], array_keys($headers)));
    }

    public function testABadSettingIsNamedWithoutItsSecret(): void
    {
        $ids = $this->publishFresh(1);
        $receiver = $this->receiver();
        $cases = [
            ["file://$this->scratch/s3cret", [], 'http:// or https://'],
            [substr($receiver->url, 7), [], 'http:// or https://'],
            ['env', [], 'needs OTEL_EXPORTER_OTLP_ENDPOINT'],
            ['env', [self::OTLP . 'ENDPOINT' => $receiver->url, self::OTLP . 'PROTOCOL' => 'grpc'], 'is grpc'],
            [$receiver->url, [self::OTLP . 'HEADERS' => 'a=1,s3cret'], 'entry 2'],
            [$receiver->url, [self::OTLP . 'HEADERS' => 'a=s3cret%0D%0Ab: 1'], 'entry 1'],
            [$receiver->url, [self::OTLP . 'TIMEOUT' => '10s'], 'milliseconds'],
            [$receiver->url, [self::OTLP . 'COMPRESSION' => 'zstd'], 'gzip or none'],
            [$receiver->url, [self::OTLP . 'CERTIFICATE' => "$this->scratch/none"], 'No such file'],
        ];
        foreach ($cases as [$flag, $env, $message]) {
            $result = $this->drain(['--endpoint', $flag], env: $env);
            self::assertEnded(2, $result, $message);
            self::assertStringNotContainsString('s3cret', $result->stderr);
        }
        self::assertSame([[], $ids], [$receiver->requests(), $this->idsIn('pending')]);
    }

    public function testALastingAnswerIsNeitherRetriedNorFollowedAndShowsNoSecret(): void
    {
        $ids = $this->publishFresh(1);
        $receiver = $this->receiver();
        $url = str_replace('//', '//me:s3cret@', $receiver->url) . '/s3cret?s3cret';
        $waits = [429 => '3000', 503 => gmdate(DATE_RFC7231, time() + 3000)];
        foreach ([307, 400, 401, 404, 429, 500, 503] as $count => $status) {
            $headers = ['Location' => "$receiver->url/moved", 'Retry-After' => $waits[$status] ?? '0'];
            $receiver->always(['status' => $status, 'headers' => $headers, 'body' => 'bad token s3cret']);
            $result = $this->drain(['--endpoint', $url], env: [self::OTLP . 'HEADERS' => 'Authorization=Bearer%20s3cret']);
            self::assertEnded(1, $result, "HTTP $status", 'stay pending');
            self::assertStringNotContainsString('s3cret', $result->stderr);
            self::assertSame([$count + 1, $ids], [count($receiver->requests()), $this->idsIn('pending')]);
        }
    }

    public function testAnAnswerThatRepeatsAPartOfTheUrlIsNotQuoted(): void
    {
        $this->publishFresh(1);
        $receiver = $this->receiver();
        $url = str_replace('//', '//me:s3cret%21@', $receiver->url) . '?a=1&key=s3cret-too';
        foreach (['bad s3cret!' => 'a part of the URL', 'bad s3cret-too' => 'a part of the URL', 'too old' => 'too old'] as $body => $shown) {
            $receiver->always(['status' => 400, 'body' => $body]);
            $result = $this->drain(['--endpoint', $url]);
            self::assertEnded(1, $result, $shown);
            self::assertStringNotContainsString('s3cret', $result->stderr);
        }
    }

    public function testAPassingFailureIsRetriedAsLateAsAsked(): void
    {
        $ids = $this->publishFresh(2);
        $receiver = $this->receiver()->next(['status' => 429, 'headers' => ['Retry-After' => '1']], ['drop' => true]);
        $this->drain(['--endpoint', $receiver->url])->ok();

        [$first, $second] = $receiver->requests();
        self::assertGreaterThanOrEqual(1, $second['time'] - $first['time']);
        self::assertSame($ids, self::ids($receiver->lines()));
    }

    public function testRetriesAndWaitingForAnAnswerEnd(): void
    {
        $ids = $this->publishFresh(2);
        $receiver = $this->receiver()->always(['status' => 503]);
        self::assertEnded(1, $this->drain(['--endpoint', $receiver->url]), 'HTTP 503');
        self::assertCount(4, $receiver->requests());

        $receiver->always(['hold' => true]);
        self::assertEnded(1, $this->drain(['--endpoint', $receiver->url], env: [self::OTLP . 'TIMEOUT' => '100']), 'Timeout');
        self::assertSame($ids, $this->idsIn('pending'));
    }

    public function testPartialSuccessIsReportedAndAHugeAnswerStillCounts(): void
    {
        $ids = $this->publishFresh(4);
        $partial = ['body' => '{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"too \u001b big"}}'];
        $receiver = $this->receiver()->next($partial, $partial, ['body' => str_repeat('x', 5 << 20)]);
        self::assertEnded(0, $this->drain(['--endpoint', $receiver->url, '--max', '2']), 'discarded 1', 'too \x1b big');
        self::assertEnded(0, $this->drain(['--endpoint', $receiver->url, '--max', '1']), 'discarded 1');
        $this->drain(['--endpoint', $receiver->url])->ok();
        self::assertSame([$ids, $ids, [$ids[2]]], [self::ids($receiver->lines()), $this->idsIn('history'), $this->rejected()]);
    }

    public function testHttpsChecksTheReceiverAndShowsAClientCertificate(): void
    {
        $ids = $this->publishFresh(1);
        $key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
        $options = ['digest_alg' => 'sha256'];
        $signed = openssl_csr_sign(openssl_csr_new(['commonName' => '127.0.0.1'], $key, $options), null, $key, 1, $options);
        openssl_x509_export_to_file($signed, $certificate = "$this->scratch/certificate.pem");
        openssl_pkey_export_to_file($key, $keyFile = "$this->scratch/key.pem");
        $receiver = $this->receiver(['local_cert' => $certificate, 'local_pk' => $keyFile, 'cafile' => $certificate,
            'verify_peer' => true, 'verify_peer_name' => false]);

        self::assertEnded(1, $this->drain(['--endpoint', $receiver->url]), 'certificate');
        $this->drain(['--endpoint', $receiver->url], env: [self::OTLP . 'CERTIFICATE' => $certificate,
            self::OTLP . 'CLIENT_CERTIFICATE' => $certificate, self::OTLP . 'CLIENT_KEY' => $keyFile])->ok();
        self::assertSame($ids, self::ids($receiver->lines()));
    }

    public function testALongDrainShowsProgressOnATerminal(): void
    {
        $this->publishMany(150);
        $receiver = $this->receiver()->next(['delay' => 0.6]);
        $drain = $this->startDrain(['--endpoint', $receiver->url], descriptors: [2 => ['pty']]);
        self::assertEnded(0, $drain->wait());
        self::assertMatchesRegularExpression('/draining: \d+ of 150\r +\r\z/', @fread($drain->pipes[2], 4096));
    }
}
