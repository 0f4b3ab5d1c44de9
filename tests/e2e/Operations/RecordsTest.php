<?php

declare(strict_types=1);

namespace Cbox\Tests\Operations;

use Cbox\Tests\Support\Build;

final class RecordsTest extends OperationsCase
{
    private const SECRET = 'hunter2xyzzy';

    public function testACrashNamesTheCallInFlight(): void
    {
        $this->php($this->unitScript('
            $crash = function () { fsockopen("127.0.0.1", {http}); posix_kill(getmypid(), SIGABRT); };
            curl_exec(handle("http://127.0.0.1:{http}/", [CURLOPT_HEADERFUNCTION => $crash]));
        '), extensions: ['curl']);

        self::assertStringContainsString('curl.exec', $this->drain(['show'])->ok()->stdout);
        $crash = self::only('crash.recorded', $this->events());
        self::assertSame('curl.exec', $crash->attributes['crash.operation']);
        self::assertSame(
            ['unit.begin queue', 'op.begin curl.exec', 'op.begin stream.connect', 'op.end stream.connect'],
            array_map(static fn ($crumb) => "{$crumb['type']} {$crumb['label']}", $crash->json('crash.breadcrumbs')),
        );
    }

    public function testACallEndedByAFatalErrorIsNoLongerInFlight(): void
    {
        $this->php($this->unitScript('
            register_shutdown_function(fn () => posix_kill(getmypid(), SIGABRT));
            set_error_handler(fn () => str_repeat("x", 1 << 30));
            fsockopen("missing.cbox.test", {http});
        '), env: $this->resolver());

        self::assertArrayNotHasKey('crash.operation', self::only('crash.recorded', $this->events())->attributes);
    }

    public function testASlowUnitCarriesItsOperationsAndPhases(): void
    {
        $ini = ['cbox_telemetry.profiler.slow_ms' => 0];
        $operation = $this->operations('fsockopen("tls://127.0.0.1", {https});', ini: $ini)['stream.connect'];

        [$event] = $this->events();
        self::assertSame(1, $event->attributes['stream.connect.count']);
        foreach (['duration' => 'total', 'max' => 'max', 'dns' => 'dns', 'tcp' => 'tcp', 'tls' => 'tls'] as $name => $key) {
            self::assertEqualsWithDelta($operation["{$key}_ns"] / 1e6, $event->attributes["stream.connect.{$name}_ms"], 0.001);
        }
    }

    public function testAPasswordIsInNoResultAndNoByteOfTheSpool(): void
    {
        $calls = array_filter([
            'pdo_pgsql' => 'new PDO("pgsql:host=127.0.0.1;port={postgres};password=$secret", "postgres", $secret)',
            'pdo_mysql' => 'new PDO("mysql:host=127.0.0.1;port={mariadb}", "u", $secret)',
            'pdo_sqlite' => 'new PDO("$secret:$secret")',
            'mysqli' => 'new mysqli("127.0.0.1", "u", $secret, "", {mariadb})',
            'pgsql' => 'pg_connect("postgresql://postgres:$secret@127.0.0.1:{postgres}")',
            'redis' => '(new Redis())->connect("127.0.0.1", {redis}, 0, null, 0, 0, ["auth" => $secret])',
            'curl' => '[curl_exec(handle($url)), complete(multi(handle($url)))]',
            'openssl' => 'file_get_contents($url)',
        ], Build::has(...), ARRAY_FILTER_USE_KEY);
        $code = sprintf('$secret = "%s"; $url = "https://u:$secret@127.0.0.1:{https}/?token=$secret";', self::SECRET)
            . implode(array_map(static fn (string $call) => "attempt(fn () => $call);", $calls));
        $ini = ['cbox_telemetry.profiler.slow_ms' => 0];

        $this->operations($code, array_keys($calls), $ini);
        $seen = json_encode($this->finished());
        foreach (['SIGABRT', 'SIGKILL'] as $signal) {
            $dying = "curl_exec(handle(\$url, [CURLOPT_HEADERFUNCTION => fn () => posix_kill(getmypid(), $signal)]));";
            $this->php($this->unitScript($code . $dying), $ini, extensions: array_keys($calls));
            $seen .= $this->execute(['find', $this->spool, '-type', 'f', '-exec', 'cat', '{}', '+'])->ok()->stdout;
        }
        $seen .= $events = $this->drain(['--stacks'])->ok()->stdout;

        self::assertStringContainsString('crash.recorded', $events);
        self::assertStringContainsString('process.killed', $events);
        self::assertStringContainsString('curl.exec.count', $events);
        self::assertFalse(str_contains($seen, self::SECRET));
    }
}
