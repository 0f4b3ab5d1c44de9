<?php

declare(strict_types=1);

namespace Cbox\Tests\Operations;

use Cbox\Tests\Support\Build;

final class CountingTest extends OperationsCase
{
    /** Each has an operation, extensions, a server, and a call that connects to PORT. */
    public static function calls(): iterable
    {
        $mysql = '"127.0.0.1", "u", "p", "", PORT';
        $mysqlDsn = '"mysql:host=127.0.0.1;port=PORT", "u", "p"';
        $pgsqlDsn = '"pgsql:host=127.0.0.1;port=PORT", "postgres", "p"';
        $pgsql = '"host=127.0.0.1 port=PORT user=postgres"';
        $groups = [
            ['pdo.connect', ['pdo_mysql'], 'mariadb', ["new PDO($mysqlDsn)", "new PDO($mysqlDsn, [PDO::ATTR_PERSISTENT => true])"]],
            ['pdo.connect', ['pdo_pgsql'], 'postgres', ["new PDO($pgsqlDsn)", "new class ($pgsqlDsn) extends PDO {}"]],
            ['mysqli.connect', ['mysqli'], 'mariadb', [
                "new mysqli($mysql)",
                "new class ($mysql) extends mysqli {}",
                "(new mysqli())->connect($mysql)",
                "mysqli_init()->real_connect($mysql)",
                "mysqli_connect($mysql)",
                "mysqli_real_connect(mysqli_init(), $mysql)",
            ]],
            ['pgsql.connect', ['pgsql'], 'postgres', ["pg_connect($pgsql)", "pg_pconnect($pgsql)"]],
            ['redis.connect', ['redis'], 'redis', ['(new Redis())->connect("127.0.0.1", PORT)', '(new Redis())->open("127.0.0.1", PORT)']],
            ['redis.pconnect', ['redis'], 'redis', ['(new Redis())->pconnect("127.0.0.1", PORT)', '(new Redis())->popen("127.0.0.1", PORT)']],
            ['redis.connect', ['redis'], 'redis', ['(new RedisArray(["127.0.0.1:PORT"], ["lazy_connect" => true]))->get("k")']],
            ['redis.connect', ['redis'], 'cluster', ['new RedisCluster(null, ["127.0.0.1:PORT"])']],
            ['curl.exec', ['curl'], 'http', ['curl_exec(handle("http://127.0.0.1:PORT/"))']],
            ['curl.multi', ['curl'], 'http', ['curl_multi_info_read(complete(multi(handle("http://127.0.0.1:PORT/"))))["result"]']],
            ['stream.connect', [], 'http', [
                'stream_socket_client("tcp://127.0.0.1:PORT")',
                'fsockopen("127.0.0.1", PORT)',
                'pfsockopen("127.0.0.1", PORT)',
                'fsockopen(...)("127.0.0.1", PORT)',
                'array_map("fsockopen", ["127.0.0.1"], [PORT])[0]',
                'file_get_contents("http://127.0.0.1:PORT/")',
            ]],
            ['stream.connect', [], 'https', ['stream_socket_client("tls://127.0.0.1:PORT")', 'file_get_contents("https://127.0.0.1:PORT/")']],
        ];
        foreach ($groups as [$operation, $extensions, $server, $calls]) {
            foreach ($calls as $call) {
                yield $call => [$operation, $extensions, $server, $call];
            }
        }
    }

    /** @dataProvider calls */
    public function testACallIsCountedOnceAndUnchangedWhetherItWorksOrFails($operation, $extensions, $server, $call): void
    {
        $this->requireExtensions(...$extensions);
        [$working, $failing] = [str_replace('PORT', "{{$server}}", $call), str_replace('PORT', '{closed}', $call)];

        self::assertCounts([$operation => 1], $this->operations("error_reporting(~E_DEPRECATED); $working;", $extensions));
        $both = "attempt(fn () => $working); attempt(fn () => $failing);";
        self::assertCounts([$operation => 2], $this->unchangedOperations($both, $extensions));
    }

    public function testPdoListsTheDriversUsed(): void
    {
        $operations = $this->unchangedOperations('
            attempt(fn () => new PDO("sqlite::memory:"));
            attempt(fn () => new PDO(username: "postgres", dsn: "pgsql:host=127.0.0.1;port={postgres}"));
            attempt(fn () => new PDO("unheard-of:x"));
            attempt(fn () => new PDO([]));
        ', ['pdo_sqlite', 'pdo_pgsql']);

        self::assertCounts(['pdo.connect' => 4], $operations);
        self::assertEqualsCanonicalizing(['sqlite', 'pgsql', 'other'], $operations['pdo.connect']['drivers']);
    }

    public static function driverClasses(): iterable
    {
        $pgsql = '"pgsql:host=127.0.0.1;port={postgres}", "postgres"';
        yield ['sqlite', 'PDO::connect("sqlite::memory:")'];
        yield ['sqlite', 'Pdo\Sqlite::connect("sqlite::memory:")'];
        yield ['sqlite', 'new Pdo\Sqlite("sqlite::memory:")'];
        yield ['sqlite', 'Mine::connect("sqlite::memory:")'];
        yield ['sqlite', 'new Mine("sqlite::memory:")'];
        yield ['pgsql', "Pdo\Pgsql::connect($pgsql)"];
        yield ['pgsql', "new Pdo\Pgsql($pgsql)"];
        yield ['pgsql', "Pdo\Sqlite::connect($pgsql)"];
        yield ['mysql', 'Pdo\Mysql::connect("mysql:host=127.0.0.1;port={mariadb}")'];
    }

    /** @dataProvider driverClasses */
    public function testPdoDriverClassesAreCountedOnceWithTheirDriver(string $driver, string $call): void
    {
        if (Build::phpVersion() < 80400) {
            self::markTestSkipped('PDO has driver classes from PHP 8.4');
        }
        $this->requireExtensions("pdo_$driver");
        $code = "class Mine extends Pdo\Sqlite {} attempt(fn () => $call);";
        $operations = $this->unchangedOperations($code, ['pdo_sqlite', "pdo_$driver"]);

        self::assertCounts(['pdo.connect' => 1], $operations);
        self::assertSame([$driver], $operations['pdo.connect']['drivers']);
    }

    public function testAClusterNodeIsCountedWhenACommandFirstReachesIt(): void
    {
        $code = '$cluster = new RedisCluster(null, ["127.0.0.1:{cluster}"]); var_dump($cluster->get("a"), $cluster->get("b"));';
        self::assertCounts(['redis.connect' => 2], $this->unchangedOperations($code, ['redis']));
    }

    public function testEnablingCryptoIsItsOwnOperation(): void
    {
        $operations = $this->unchangedOperations('
            foreach ([CERTIFICATE, "/dev/null"] as $trusted) {
                $context = stream_context_create(["ssl" => ["cafile" => $trusted]]);
                $stream = stream_socket_client("tcp://127.0.0.1:{https}", context: $context);
                var_dump(@stream_socket_enable_crypto($stream, true, STREAM_CRYPTO_METHOD_TLS_CLIENT));
            }');

        self::assertCounts(['stream.connect' => 2, 'stream.crypto' => 2], $operations);
        self::assertSame(['stream.connect' => 'dns tcp', 'stream.crypto' => 'tls'], array_map(self::phases(...), $operations));
    }

    public function testStreamsKeepTheirKindAndOptions(): void
    {
        $operations = $this->unchangedOperations('
            $context = stream_context_create(["socket" => ["tcp_nodelay" => true]]);
            $stream = stream_socket_client("tcp://127.0.0.1:{http}", context: $context);
            print_r(stream_get_meta_data($stream));
            var_dump(socket_get_option(socket_import_stream($stream), SOL_TCP, TCP_NODELAY), stream_get_transports());
            $server = stream_socket_server("tcp://127.0.0.1:0");
            fwrite($client = stream_socket_client(stream_socket_get_name($server, false)), "ping");
            echo fread(stream_socket_accept($server), 4);
        ', ['sockets']);

        self::assertCounts(['stream.connect' => 2], $operations);
    }

    public function testCallsOutsideAUnitOrOutlivingTheirsAreNotCounted(): void
    {
        $operations = $this->operations('
            fsockopen("127.0.0.1", {http});
            cbox_telemetry_finish(0);
            fsockopen("127.0.0.1", {http});
            cbox_telemetry_begin();
            set_error_handler(function () { cbox_telemetry_finish(0); cbox_telemetry_begin(); });
            fsockopen("tls://127.0.0.1", {closed});
        ');

        self::assertSame([], $operations);
    }

    public static function groups(): iterable
    {
        foreach (['pdo', 'mysqli', 'pgsql', 'redis', 'curl', 'streams'] as $group) {
            yield $group => [$group];
        }
    }

    /** @dataProvider groups */
    public function testAGroupThatIsOffIsNotCountedAsAnother(string $group): void
    {
        $extensions = ['pdo_mysql', 'mysqli', 'pgsql', 'redis', 'curl'];
        $this->requireExtensions(...$extensions);
        $operations = $this->operations('
            new PDO("mysql:host=127.0.0.1;port={mariadb}");
            new mysqli("127.0.0.1", port: {mariadb});
            pg_connect("host=127.0.0.1 port={postgres} user=postgres");
            (new Redis())->connect("127.0.0.1", {redis});
            curl_exec(handle("http://127.0.0.1:{http}/"));
            file_get_contents("http://127.0.0.1:{http}/");
        ', $extensions, ["cbox_telemetry.hooks.$group" => 0]);

        $all = ['pdo.connect', 'mysqli.connect', 'pgsql.connect', 'redis.connect', 'curl.exec', 'stream.connect'];
        $others = preg_grep('/^' . ($group === 'streams' ? 'stream' : $group) . '\./', $all, PREG_GREP_INVERT);
        self::assertCounts(array_fill_keys($others, 1), $operations);
    }

    public function testTheJitStaysOnAndItsCallsAreCounted(): void
    {
        foreach (['tracing', 'function'] as $mode) {
            $operations = $this->unchangedOperations('
                $handle = handle("file:///dev/null");
                for ($i = 0; $i < 1000; $i++) { curl_exec($handle); }
                $jit = opcache_get_status()["jit"];
                $jit["on"] && $jit["buffer_free"] < $jit["buffer_size"] || throw new Error();
                $jit["on"] && fsockopen("127.0.0.1", {http}) && print "compiled";
            ', ['opcache', 'curl'], Build::jit($mode));

            self::assertCounts(['curl.exec' => 1000, 'stream.connect' => 1], $operations);
        }
    }

    public function testFramelessCallsStayOn(): void
    {
        if (Build::phpVersion() < 80400) {
            self::markTestSkipped('PHP has frameless calls from 8.4');
        }
        $ini = ['opcache.enable_cli' => 1, 'opcache.file_update_protection' => 0, 'opcache.opt_debug_level' => '0x10000'];
        $opcodes = $this->php('echo trim($argv[0]);', $ini, extensions: ['opcache'])->stderr;

        self::assertStringContainsString('FRAMELESS_ICALL_1(trim)', $opcodes);
    }
}
