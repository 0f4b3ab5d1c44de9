<?php

declare(strict_types=1);

namespace Cbox\Tests\Operations;

use Cbox\Tests\Support\Servers\Web;

final class PhasesTest extends OperationsCase
{
    public static function delays(): iterable
    {
        $clients = [
            'curl_exec' => ['curl.exec', ['curl'], 'curl_exec(handle("https://HOST:PORT/"));'],
            'curl_multi' => ['curl.multi', ['curl'], 'complete(multi(handle("https://HOST:PORT/")));'],
            'stream_socket_client' => ['stream.connect', [], 'stream_socket_client("tls://HOST:PORT");'],
            'the https wrapper' => ['stream.connect', [], 'file_get_contents("https://HOST:PORT/");'],
            'phpredis' => ['redis.connect', ['redis'], '(new Redis())->connect("tls://HOST", PORT);'],
        ];
        foreach ($clients as $name => [$operation, $extensions, $code]) {
            $to = static fn (string ...$address) => str_replace(['HOST', 'PORT'], $address, $code);
            yield "TLS, $name" => ['tls', Web::HANDSHAKE_DELAY_MS, $operation, $extensions, $to('127.0.0.1', '{slow-https}')];
            yield "DNS, $name" => ['dns', self::RESOLVER_DELAY_MS, $operation, $extensions, $to('slow.cbox.test', '{https}')];
        }
        yield 'TLS, enabled later' => ['tls', Web::HANDSHAKE_DELAY_MS, 'stream.crypto', [],
            'stream_socket_enable_crypto(fsockopen("127.0.0.1", {slow-https}), true, STREAM_CRYPTO_METHOD_TLS_CLIENT);'];
        yield 'DNS, mysqlnd' => ['dns', self::RESOLVER_DELAY_MS, 'pdo.connect', ['pdo_mysql'],
            'new PDO("mysql:host=slow.cbox.test;port={mariadb}");'];
        yield 'DNS that fails, streams' => ['dns', self::RESOLVER_DELAY_MS, 'stream.connect', [],
            '@fsockopen("slow-missing.cbox.test", {http});'];
        yield 'DNS that fails, curl_exec' => ['dns', self::RESOLVER_DELAY_MS, 'curl.exec', ['curl'],
            'curl_exec(handle("http://slow-missing.cbox.test:{http}/"));'];
        yield 'DNS that fails, curl_multi' => ['dns', self::RESOLVER_DELAY_MS, 'curl.multi', ['curl'],
            'curl_multi_info_read($multi = complete(multi(handle("http://slow-missing.cbox.test:{http}/"))));'];
    }

    /** @dataProvider delays */
    public function testAPlantedDelayShowsInItsPhase($phase, $plantedMs, $name, $extensions, $code): void
    {
        $this->requireExtensions(...$extensions);
        // A busy machine adds real delay of its own, so the closest of a few runs is judged.
        for ($runs = 0, $closestMs = INF; $runs < 10 && $closestMs > 1.1 * $plantedMs; $runs++) {
            $operations = $this->operations($code, $extensions);
            self::assertCounts([$name => 1], [$name => $operations[$name]]);
            $closestMs = min($closestMs, ($operations[$name]["{$phase}_ns"] ?? 0) / 1e6);
        }
        self::assertEqualsWithDelta($plantedMs, $closestMs, 0.1 * $plantedMs, json_encode($operations));
    }

    public static function deadAddresses(): iterable
    {
        yield 'streams' => ['stream.connect', [], '@fsockopen("dead-first.cbox.test", {http}, timeout: 0.4);'];
        yield 'cURL' => ['curl.exec', ['curl'],
            'curl_exec(handle("http://dead-first.cbox.test:{http}/", [CURLOPT_CONNECTTIMEOUT_MS => 500]));'];
        yield 'cURL, which goes on to the second' => ['curl.multi', ['curl'],
            'curl_multi_info_read(complete(multi(handle("http://dead-first.cbox.test:{http}/", [CURLOPT_CONNECTTIMEOUT_MS => 800]))));'];
    }

    /** @dataProvider deadAddresses */
    public function testADeadFirstAddressIsTcpTime(string $name, array $extensions, string $code): void
    {
        $operation = $this->operations($code, $extensions)[$name];

        // cURL tries the next address after 200 ms at the soonest.
        self::assertGreaterThan(190e6, $operation['tcp_ns']);
        self::assertLessThan($operation['tcp_ns'], $operation['dns_ns']);
        self::assertCounts([$name => 1], [$name => $operation]);
    }

    public function testANameIsResolvedOnce(): void
    {
        $this->operations('@fsockopen("missing.cbox.test", {http}); fsockopen("127.0.0.1", {http});');

        self::assertSame("missing.cbox.test\n127.0.0.1\n", file_get_contents("$this->scratch/lookups"));
    }

    public static function connects(): iterable
    {
        $transfers = [
            'plain' => ['dns tcp', '"http://127.0.0.1:{http}/"'],
            'TLS' => ['dns tcp tls', '"https://127.0.0.1:{https}/"'],
            'refused' => ['dns tcp', '"http://127.0.0.1:{closed}/"'],
            'timed out connecting' => ['dns tcp', '"http://127.0.0.2:{http}/", [CURLOPT_CONNECTTIMEOUT_MS => 200]'],
            'unknown name' => ['dns', '"http://missing.cbox.test:{http}/"'],
            'certificate refused' => ['dns( tcp)?', '"https://127.0.0.1:{https}/", [CURLOPT_PINNEDPUBLICKEY => "sha256//AAAA"]'],
            'bad URL' => ['', '"http://[/"'],
            'a file' => ['', '"file:///dev/null"'],
            'a missing file' => ['', '"file:///dev/null/missing"'],
            'redirected on one connection' => ['dns tcp tls', '"https://127.0.0.1:{https}/?to=/"'],
            'redirected to TLS' => ['dns tcp', '"http://127.0.0.1:{http}/?to=https://127.0.0.1:{https}/"'],
            'redirected from TLS' => ['dns tcp', '"https://127.0.0.1:{https}/?to=http://127.0.0.1:{http}/"'],
        ];
        foreach ($transfers as $name => [$phases, $arguments]) {
            yield "curl_exec, $name" => [$phases, ['curl'], "curl_exec(handle($arguments));"];
            yield "curl_multi, $name" => [$phases, ['curl'], "curl_multi_info_read(complete(multi(handle($arguments))));"];
        }
        $again = 'cbox_telemetry_begin();';
        yield 'cURL, reused' => ['', ['curl'], "curl_exec(\$h = handle('https://127.0.0.1:{https}/')); $again curl_exec(\$h);"];
        yield 'cURL, a call refused after a transfer' => ['', ['curl'],
            "curl_exec(\$h = handle('https://127.0.0.1:{https}/')); $again attempt(fn () => curl_exec(\$h, 1));"];
        yield 'cURL, timed out resolving' => ['dns', ['curl'],
            'curl_exec(handle("http://slow-missing.cbox.test:{http}/", [CURLOPT_CONNECTTIMEOUT_MS => 50]));'];
        yield 'cURL, timed out on a reused connection' => ['', ['curl'], "curl_exec(\$h = handle('http://127.0.0.1:{http}/')); $again
            curl_setopt_array(\$h, [CURLOPT_URL => 'http://127.0.0.1:{http}/?hang', CURLOPT_TIMEOUT_MS => 200]); curl_exec(\$h);"];
        yield 'stream, plain' => ['dns tcp', [], 'fsockopen("127.0.0.1", {http});'];
        yield 'stream, refused' => ['dns tcp', [], '@fsockopen("tls://127.0.0.1", {closed});'];
        yield 'stream, unknown name' => ['dns', [], '@fsockopen("missing.cbox.test", {http});'];
        yield 'stream, asynchronous' => ['dns', [], 'stream_socket_client("127.0.0.1:{http}", flags: STREAM_CLIENT_ASYNC_CONNECT);'];
        yield 'stream, reused' => ['', [], "pfsockopen('127.0.0.1', {http}); $again pfsockopen('127.0.0.1', {http});"];
        yield 'stream, Unix socket' => ['', [], '$server = stream_socket_server("unix://socket"); fsockopen("unix://socket");'];
        yield 'mysqli' => ['dns tcp', ['mysqli'], 'new mysqli("127.0.0.1", port: {mariadb});'];
        yield 'mysqli, TLS' => ['dns tcp tls', ['mysqli'], '$link = mysqli_init(); $link->ssl_set(null, null, CERTIFICATE, null, null);
            $link->real_connect("127.0.0.1", port: {mariadb}, flags: MYSQLI_CLIENT_SSL); $link->query("SELECT 1");'];
        yield 'phpredis, TLS' => ['dns tcp tls', ['redis'], '($r = new Redis())->connect("tls://127.0.0.1", {redis-tls}); $r->ping();'];
        yield 'libpq' => ['', ['pgsql'], 'pg_connect("host=127.0.0.1 port={postgres} user=postgres");'];
    }

    /** @dataProvider connects */
    public function testOnlyThePhasesThatAreKnownAreGiven(string $phases, array $extensions, string $code): void
    {
        $this->requireExtensions(...$extensions);
        $operations = $this->operations($code, $extensions);

        self::assertCounts([key($operations) => 1], $operations);
        self::assertMatchesRegularExpression("/^$phases$/", self::phases(current($operations)), json_encode($operations));
    }

    public function testAnEarlierHopOfARedirectIsNotBookedOnTheNext(): void
    {
        $code = 'curl_exec(handle("https://127.0.0.1:{slow-https}/?to=http://slow.cbox.test:{http}/"));';
        $operations = $this->operations($code, ['curl']);

        self::assertCounts(['curl.exec' => 1], $operations);
        ['total_ns' => $totalNs, 'dns_ns' => $dnsNs, 'tcp_ns' => $tcpNs] = $operations['curl.exec'];
        // libcurl 8.23 does not always mark a later hop's lookup.
        self::assertGreaterThan(self::RESOLVER_DELAY_MS * 1e6, $dnsNs + $tcpNs);
        self::assertGreaterThan(Web::HANDSHAKE_DELAY_MS * 1e6, $totalNs - $dnsNs - $tcpNs);
    }
}
