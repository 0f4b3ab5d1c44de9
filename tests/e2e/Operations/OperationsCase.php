<?php

declare(strict_types=1);

namespace Cbox\Tests\Operations;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Servers\Certificate;
use Cbox\Tests\Support\Servers\MariaDb;
use Cbox\Tests\Support\Servers\PostgreSql;
use Cbox\Tests\Support\Servers\Redis;
use Cbox\Tests\Support\Servers\RedisCluster;
use Cbox\Tests\Support\Servers\Web;
use Cbox\Tests\Support\TestCase;

/** Code given to these methods can use client.inc, and names servers' ports as {http}, {mariadb} and so on. */
abstract class OperationsCase extends TestCase
{
    protected const RESOLVER_DELAY_MS = 300;

    /** Writes a script that runs $code in a unit. It prints what the code prints, and saves finish()'s result. */
    protected function unitScript(string $code): string
    {
        $code = preg_replace_callback('/\{([a-z-]+)\}/', static fn (array $match) => match ($match[1]) {
            'http' => Web::get()->port,
            'https' => Web::get()->tlsPort,
            'slow-https' => Web::get()->slowTlsPort,
            'closed' => Web::get()->closedPort,
            'mariadb' => MariaDb::get()->port,
            'postgres' => PostgreSql::get()->port,
            'redis' => Redis::get()->port,
            'redis-tls' => Redis::get()->tlsPort,
            'cluster' => RedisCluster::get()->port,
        }, $code);
        $paths = array_map(static fn ($path) => var_export($path, true), [Certificate::path(), __DIR__ . '/client.inc']);
        return $this->script("const CERTIFICATE = $paths[0]; require $paths[1]; $code");
    }

    /** @return array<string, array<string, mixed>> The unit's operations */
    protected function operations(string $code, array $extensions = [], array $ini = []): array
    {
        $this->php($this->unitScript($code), $ini, extensions: $extensions, env: $this->resolver())->ok();
        return $this->finished()['operations'];
    }

    /** The same, and asserts that the code prints and ends as it does without our extension. */
    protected function unchangedOperations(string $code, array $extensions = [], array $ini = []): array
    {
        $script = $this->unitScript($code);
        $options = ['extensions' => $extensions, 'env' => $this->resolver()];
        $without = $this->php($script, $ini, ...$options, telemetry: false);
        $with = $this->php($script, $ini, ...$options);
        self::assertNotSame('', $without->stdout . $without->stderr, 'There is nothing to compare');
        self::assertSame(
            [$without->status, $without->stdout, $without->stderr],
            [$with->status, $with->stdout, $with->stderr],
        );
        return $this->finished()['operations'];
    }

    protected function finished(): array
    {
        return json_decode(file_get_contents("$this->scratch/finished.json"), true, flags: JSON_THROW_ON_ERROR);
    }

    /**
     * The environment for tests/fixtures/resolver/resolver.c. Set CBOX_LIBCURL to the path of another libcurl to test it.
     *
     * @return array<string, string>
     */
    protected function resolver(): array
    {
        // Loaded later, with a shared cURL extension, libcurl would bind to the real resolver.
        $libcurl = Build::has('curl') ? (getenv('CBOX_LIBCURL') ?: 'libcurl.so.4') : '';
        return [
            'LD_PRELOAD' => Build::fixture('resolver') . " $libcurl",
            'RESOLVER_DELAY_MS' => (string) self::RESOLVER_DELAY_MS,
            'RESOLVER_LOG' => "$this->scratch/lookups",
        ];
    }

    /** @param array<string, int> $expected */
    protected static function assertCounts(array $expected, array $operations): void
    {
        self::assertEquals($expected, array_map(static fn (array $each) => $each['count'], $operations));
        foreach ($operations as $each) {
            self::assertLessThanOrEqual($each['total_ns'], $each['max_ns']);
            $phasesNs = ($each['dns_ns'] ?? 0) + ($each['tcp_ns'] ?? 0) + ($each['tls_ns'] ?? 0);
            self::assertLessThanOrEqual($each['total_ns'], $phasesNs, json_encode($operations));
        }
    }

    /** @return string Such as "dns tcp" */
    protected static function phases(array $operation): string
    {
        return implode(' ', array_filter(['dns', 'tcp', 'tls'], static fn ($name) => isset($operation["{$name}_ns"])));
    }

    protected static function guzzle(): string
    {
        $autoload = stream_resolve_include_path('GuzzleHttp/autoload.php')
            ?: self::markTestSkipped('Guzzle is not installed');
        // It is older than some PHP versions under test.
        return sprintf('error_reporting(~E_DEPRECATED); set_include_path("%s"); require "%s";', get_include_path(), $autoload);
    }
}
