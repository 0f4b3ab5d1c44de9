<?php

declare(strict_types=1);

namespace Cbox\Tests\Inspector;

use Cbox\Tests\Drain\DrainTestCase;
use Cbox\Tests\Support\RecordFile;

final class ApiTest extends DrainTestCase
{
    use Inspector;

    private int $port;
    private string $key;

    public function testEveryCallNeedsTheKeyInItsHeader(): void
    {
        $id = RecordFile::capture('https://shop.test/private')->publish($this->spool, 'history')->id;
        $this->serve();
        $calls = ['GET updates/0', 'POST tracking', "DELETE live/$id", "GET diff/$id/$id", 'DELETE tracking'];
        $calls = [...$calls, ...preg_filter('/^/', "GET records/$id", ['', '/details', '/functions', '/calls', '/flame/0'])];
        $guesses = [[], ['Cookie' => "key=$this->key"]];
        foreach (['', substr($this->key, 0, -1), "{$this->key}0", strrev($this->key)] as $guess) {
            $guesses[] = ['X-Inspector-Key' => $guess];
        }

        foreach ($calls as $call) {
            foreach ($guesses as $headers) {
                [$status, $body] = $this->ask(str_replace(' ', ' /api/', $call) . "?key=$this->key", $headers);
                self::assertSame(403, $status, $call);
                self::assertStringContainsString('needs the key', $body);
            }
            self::assertFileDoesNotExist(dirname($this->area('history')) . '/tracking');
        }
        self::assertFalse($this->rows()[$id]['dismissed']);
        foreach ($calls as $call) {
            self::assertSame(200, $this->call($call)[0], $call);
        }
    }

    public function testOnlyALoopbackHostIsServed(): void
    {
        $this->serve();
        $foreign = ['shop.test', "shop.test:$this->port", 'localhost.shop.test', '127.0.0.1.shop.test', '127.0.0.12'];
        $hosts = array_fill_keys([...$foreign, 'localhost:', 'localhost:80@shop.test', ''], 403)
            + array_fill_keys(["localhost:$this->port", 'LocalHost', '127.0.0.1:9', '[::1]:8080'], 200);

        foreach ($hosts as $host => $status) {
            foreach (['/', '/api/updates/0'] as $path) {
                self::assertSame($status, $this->ask("GET $path", ['Host' => $host, 'X-Inspector-Key' => $this->key])[0], $host);
            }
        }
        preg_match_all(sprintf('/ (\w+):%04X \w+:0000 0A /', $this->port), file_get_contents('/proc/net/tcp'), $listeners);
        self::assertSame(['0100007F'], $listeners[1]);
    }

    public function testThePageHasAStrictPolicyAndNeitherKeyNorCookie(): void
    {
        $this->serve();
        [$status, $page, $head] = $this->ask('GET /');

        self::assertSame(200, $status);
        self::assertHasAll($head, "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", 'nosniff', 'no-store');
        self::assertDoesNotMatchRegularExpression('/unsafe|Set-Cookie|Access-Control/i', $head);
        self::assertGreaterThan(10, preg_match_all('/(?:src|href)="([^"#]+)"/', $page, $links));
        foreach (['', ...$links[1]] as $link) {
            [$status, $body] = $this->ask("GET /$link");
            self::assertSame([200, false], [$status, str_contains($body, $this->key)], $link);
        }
    }

    public function testBadCallsGetAnAnswerThatSaysWhyAndLeaveTheServerWell(): void
    {
        [$crash, $capture] = $this->publish(RecordFile::crash(), RecordFile::capture());
        $process = $this->serve();
        $cases = [
            'GET records/../../etc/passwd' => [404, 'no such call'],
            "GET records/{$crash}0" => [404, 'no such call'],
            'GET updates/-1' => [404, 'no such call'],
            'PUT tracking' => [404, 'no such call'],
            'DELETE live/' . implode(',', array_fill(0, 101, 'a')) => [404, 'no such call'],
            'GET records/' . str_repeat('0', 32) => [422, 'no record 000'],
            "GET records/$crash/flame/0" => [422, 'is a crash record'],
            "GET records/$capture/flame/4294967296" => [422, 'has no such call'],
            "GET diff/$capture/$crash" => [422, 'is a crash record'],
        ];

        foreach ($cases as $call => [$expected, $reason]) {
            [$status, $body] = $this->call($call);
            self::assertSame($expected, $status, $call);
            self::assertStringContainsString($reason, $body);
        }
        $process->signal(SIGTERM);
        $process->wait()->ok();
    }

    public function testUpdatesBringOnlyWhatChangedAndDeliverNothing(): void
    {
        $this->serve();
        self::assertSame([], $this->rows(serial: $serial));

        [$crash] = $this->publish(RecordFile::crash());
        self::assertSame([$crash => 'pending'], array_column($this->rows($serial, $serial), 'state', 'id'));
        self::assertSame([], $this->rows($serial, $serial));

        self::only('crash.recorded', $this->events());
        self::assertSame([$crash => 'history'], array_column($this->rows($serial, $serial), 'state', 'id'));

        $capture = RecordFile::capture()->publish($this->spool, 'history')->id;
        self::assertSame(200, $this->call('GET records/' . strtoupper(substr($capture, 0, 12)))[0]);
        $this->call("DELETE live/$capture");
        self::assertSame([$capture => true], array_column($this->rows($serial), 'dismissed', 'id'));
        self::assertSame([$crash, $capture], $this->idsIn('history'));
    }

    public function testTheCommandAndThePageShareOneSessionThatOutlastsThePage(): void
    {
        $process = $this->serve();
        $this->drain(['track', 'start', '--token', 'from-the-shell'])->ok();
        self::assertSame('from-the-shell', json_decode($this->call('GET updates/0')[1])->tracking->token);

        $token = $this->call('POST tracking')[1];
        $process->signal(SIGINT);
        $process->wait()->ok();
        $oldKey = $this->key;
        $this->serve(['--port', (string) $this->port]);
        self::assertNotSame($oldKey, $this->key);
        self::assertSame($token, json_decode($this->call('GET updates/0')[1])->tracking->token);

        $this->drain(['track', 'stop'])->ok();
        self::assertNull(json_decode($this->call('GET updates/0')[1])->tracking);
    }

    public function testAPortThatCannotBeUsedIsNamed(): void
    {
        $this->serve(['--port', '0']);
        $taken = $this->drain(['inspect', '--port', (string) $this->port]);
        $large = $this->drain(['inspect', '--port', '65536']);

        self::assertSame([1, 2, ''], [$taken->exitCode, $large->exitCode, $taken->stdout]);
        self::assertStringContainsString("cannot listen on 127.0.0.1:$this->port: Address", $taken->stderr);
        self::assertStringContainsString('--port needs a number up to 65535', $large->stderr);
    }

    private function serve(array $args = []): object
    {
        $address = $this->inspect($args, $process);
        self::assertSame(1, preg_match('~\Ahttp://127\.0\.0\.1:(\d+)/#key=([0-9a-f]{48})\z~', $address, $parts));
        [$this->port, $this->key] = [(int) $parts[1], $parts[2]];
        return $process;
    }

    /** @return array{int, string, string} The status, the body and the head */
    private function ask(string $line, array $headers = []): array
    {
        $headers += ['Host' => "127.0.0.1:$this->port", 'Connection' => 'close'];
        $lines = array_map(static fn ($name, $value) => "$name: $value\r\n", array_keys($headers), $headers);
        $socket = stream_socket_client("tcp://127.0.0.1:$this->port");
        fwrite($socket, "$line HTTP/1.1\r\n" . implode($lines) . "\r\n");
        [$head, $body] = explode("\r\n\r\n", stream_get_contents($socket), 2);
        return [(int) explode(' ', $head)[1], $body, $head];
    }

    private function call(string $call): array
    {
        return $this->ask(str_replace(' ', ' /api/', $call), ['X-Inspector-Key' => $this->key]);
    }

    /** @return array<string, array> By id */
    private function rows(int $after = 0, ?int &$serial = null): array
    {
        ['fields' => $fields, 'rows' => $rows, 'serial' => $serial] = json_decode($this->call("GET updates/$after")[1], true);
        return array_column(array_map(static fn ($row) => array_combine($fields, array_pad($row, count($fields), null)), $rows), null, 'id');
    }
}
