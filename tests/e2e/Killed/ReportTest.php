<?php

declare(strict_types=1);

namespace Cbox\Tests\Killed;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Otlp;
use Cbox\Tests\Support\Servers\MariaDb;
use Cbox\Tests\Support\Servers\PostgreSql;
use Cbox\Tests\Support\Servers\Web;

final class ReportTest extends KilledCase
{
    private const SLEEPER = 'function doze() { time_nanosleep(600, 0); }';
    private const SPINNER = 'function spin() { for ($i = 0;; $i++); }';

    public static function deaths(): iterable
    {
        foreach (['SIGKILL' => SIGKILL, 'SIGTERM' => SIGTERM, 'SIGINT' => SIGINT] as $name => $signal) {
            yield "$name, sleeping" => [$signal, true, ['time_nanosleep', 'doze', '{main}']];
            yield "$name, busy" => [$signal, true, ['spin', '{main}']];
        }
        yield 'unsampled, sleeping' => [SIGKILL, false, ['time_nanosleep', 'doze', '{main}']];
        yield 'unsampled, busy' => [SIGKILL, false, ['spin', '{main}']];
    }

    /** @dataProvider deaths */
    public function testItNamesTheCallThatItWasIn(int $signal, bool $sampled, array $stack): void
    {
        $code = sprintf('cbox_telemetry_begin(["sampled" => %d]); %s();', $sampled, $stack[count($stack) - 2]);
        $process = $this->startPhp(self::SLEEPER . self::SPINNER . $code, self::INI);

        self::assertSame($stack, $this->killIn($stack[0], $process, $signal)->functions());
    }

    public function testItHasTheUnitItsAgeOperationAndPeakMemory(): void
    {
        $port = Web::get()->port;
        $began = hrtime(true);
        $process = $this->startPhp("
            cbox_telemetry_begin(['unit' => 'queue', 'name' => 'SendMail', 'trace_id' => str_repeat('a', 32), 'span_id' => str_repeat('b', 16)]);
            strlen(str_repeat('x', 80 << 20));
            usleep(100_000);
            fsockopen('127.0.0.2', $port, timeout: 600);
        ", self::INI);
        $event = $this->killIn('fsockopen', $process);
        $facts = $event->attributes;

        self::assertSame([str_repeat('a', 32), str_repeat('b', 16)], [$event->traceId, $event->spanId]);
        self::assertSame(
            [$process->pid, 'queue', 'SendMail', 'stream.connect'],
            [$facts['crash.pid'], $facts['crash.unit'], $facts['unit.name'], $facts['crash.operation']],
        );
        self::assertGreaterThan(80 << 20, $facts['crash.peak_rss_bytes']);
        self::assertGreaterThan(100, $facts['crash.operation_elapsed_ms']);
        self::assertGreaterThan(100 + $facts['crash.operation_elapsed_ms'], $facts['crash.unit_duration_ms']);
        self::assertLessThan((hrtime(true) - $began) / 1e6, $facts['crash.unit_duration_ms']);
        self::assertArrayNotHasKey('crash.signal', $facts);
        self::assertMatchesRegularExpression('/^#0 fsockopen\n#1 \{main\} .*:5\b/', $facts['exception.stacktrace']);
        self::assertStringContainsString('stream.connect', $this->drain(['show'])->ok()->stdout);
    }

    public static function queries(): iterable
    {
        yield 'MariaDB' => ['pdo_mysql', static fn () => 'mysql:host=127.0.0.1;port=' . MariaDb::get()->port, 'SLEEP'];
        yield 'PostgreSQL' => ['pdo_pgsql', static fn () => 'pgsql:host=127.0.0.1;port=' . PostgreSql::get()->port, 'pg_sleep'];
    }

    /** @dataProvider queries */
    public function testFpmsTimeOutNamesTheQueryThatBlocked(string $driver, callable $dsn, string $sleep): void
    {
        $fpm = $this->fpm(['www' => ['request_terminate_timeout' => 1]], self::INI, [$driver]);
        $script = $this->script("function report(\$db) { \$db->query('SELECT $sleep(60)'); } report(new PDO('{$dsn()}', 'postgres'));");

        self::assertFalse($fpm->request($script)->complete);
        $event = self::only('process.killed', $this->waitForEvents(1));
        self::assertSame(['PDO::query', 'report', '{main}'], $event->functions());
        self::assertSame('http', $event->attributes['crash.unit']);
        self::assertArrayNotHasKey('crash.operation', $event->attributes);

        $fpm->request($this->script(''))->ok();
        self::assertSame([], $this->events());
    }

    public function testAProcessBlockedInARealQueryNamesIt(): void
    {
        $dsn = 'pgsql:host=127.0.0.1;port=' . PostgreSql::get()->port;
        $code = "cbox_telemetry_begin(); (new PDO('$dsn', 'postgres'))->query('SELECT pg_sleep(60)');";
        $process = $this->startPhp($code, self::INI, ['pdo_pgsql']);

        self::assertSame(['PDO::query', '{main}'], $this->killIn('PDO::query', $process)->functions());
    }

    public static function surroundings(): iterable
    {
        yield 'a seccomp filter that forbids reading memory by a system call' => [[], [], 'seccomp'];
        yield 'the profiler off' => [['cbox_telemetry.profiler.enabled' => 0], []];
        yield 'the tracing JIT' => [Build::jit('tracing'), ['opcache']];
        yield 'a JIT mode that rules out sampling' => [Build::jit('function'), ['opcache']];
    }

    /** @dataProvider surroundings */
    public function testTheLastOfSeveralBlockingCallsIsNamed(array $ini, array $extensions, ?string $preload = null): void
    {
        $process = $this->startPhp(
            self::SLEEPER . 'function read() { fgets(STDIN); } cbox_telemetry_begin(); read(); doze();',
            self::INI + $ini,
            $extensions,
            env: $preload === null ? [] : ['LD_PRELOAD' => Build::fixture($preload)],
        );
        $this->waitForStack('fgets');
        $process->write("\n");

        self::assertSame(['time_nanosleep', 'doze', '{main}'], $this->killIn('time_nanosleep', $process)->functions());
    }

    public function testABusyProcessIsFollowedWhereItCannotBeInterrupted(): void
    {
        $code = self::SPINNER . 'cbox_telemetry_begin(); echo cbox_telemetry_status()["profiler_status"]; spin();';
        $process = $this->startPhp($code, self::INI + Build::jit('function'), ['opcache']);

        self::assertSame(['spin', '{main}'], $this->killIn('spin', $process)->functions());
        self::assertStringStartsWith('disabled: ', $process->stdout());
    }

    public function testAProcessBlockedInAFiberHasBothStacks(): void
    {
        $process = $this->startPhp(self::SLEEPER . 'cbox_telemetry_begin(); (new Fiber("doze"))->start();', self::INI);

        self::assertSame(['time_nanosleep', 'doze', 'Fiber::start', '{main}'], $this->killIn('time_nanosleep', $process)->functions());
    }

    public function testAProcessThatKillsItselfGivesItsExactStack(): void
    {
        $this->php("function earlier() { usleep(20_000); }\nfunction giveUp() {\nposix_kill(getmypid(), SIGKILL); }\n"
            . 'cbox_telemetry_begin(); earlier(); giveUp();', self::INI);

        $lines = $this->drain(['--keep'])->ok()->stdout;
        $event = self::only('process.killed', $this->events());
        self::assertSame(['posix_kill', 'giveUp', '{main}'], $event->functions());
        self::assertMatchesRegularExpression('/^#1 giveUp .*:3\b/m', $event->attributes['exception.stacktrace']);
        if (getenv('CBOX_OTLP_PYTHON')) {
            Otlp::assertAccepted($lines);
        }
    }

    public function testTheNextWorkerPublishesItAndDrainCrashesLeavesIt(): void
    {
        $pid = $this->php('cbox_telemetry_begin(); posix_kill(getmypid(), SIGKILL);', self::INI)->pid;

        self::assertSame([], $this->php('echo json_encode(cbox_telemetry_drain_crashes());', self::INI)->json());
        self::assertSame($pid, self::only('process.killed', $this->events())->attributes['crash.pid']);
    }

    public function testAProcessIsReportedWhileItsForkedChildLivesOn(): void
    {
        $code = self::SLEEPER . 'cbox_telemetry_begin(); pcntl_fork() === 0 ? sleep(600) : doze();';
        $process = $this->startPhp($code, self::INI);

        self::assertSame($process->pid, $this->killIn('time_nanosleep', $process)->attributes['crash.pid']);
    }

    public function testAUnitIsStillWatchedAfterAnExecThatFailed(): void
    {
        $this->php('cbox_telemetry_begin(); @pcntl_exec("missing"); posix_kill(getmypid(), SIGKILL);', self::INI);

        self::only('process.killed', $this->events());
    }
}
