<?php

declare(strict_types=1);

namespace Cbox\Tests\Crash;

use Cbox\Tests\Support\Build;

/** Each kind of fault, wherever it strikes, gives one record that names the guilty function. */
final class FaultTest extends CrashTestCase
{
    private const FAULTS = [
        'fault_null_dereference' => SIGSEGV,
        'fault_abort' => SIGABRT,
        'fault_double_free' => SIGABRT,
        'fault_stack_overflow' => SIGSEGV,
        'fault_truncated_mapping' => SIGBUS,
        'fault_divide_by_zero' => SIGFPE,
        'fault_illegal_instruction' => SIGILL,
    ];

    /** Code that calls guilty(), and the frames that then stand outside it. */
    private const PLACES = [
        'plain code' => ['guilty();', ['{main}']],
        'a fiber' => [
            'function in_fiber() { Fiber::suspend(); guilty(); }
            $fiber = new Fiber("in_fiber");
            $fiber->start();
            $fiber->resume();',
            ['in_fiber', 'Fiber::resume', '{main}'],
        ],
        'a generator' => [
            'function inner() { yield 1; guilty(); }
            function outer() { yield from inner(); }
            foreach (outer() as $value) {}',
            ['inner', 'outer', '{main}'],
        ],
        'a process with no free descriptor' => [
            'posix_setrlimit(POSIX_RLIMIT_NOFILE, 32, 32);
            while ($files[] = @fopen("/dev/null", "r"));
            guilty();',
            ['{main}'],
        ],
    ];

    public static function faultsInPlaces(): iterable
    {
        foreach (self::faults() as $fault => $signal) {
            foreach (self::PLACES as $place => [$code, $callers]) {
                yield "$fault in $place" => [$fault, $signal, $code, $callers];
            }
        }
    }

    /** @dataProvider faultsInPlaces */
    public function testFaultIsRecordedAndKillsAsWithoutUs(string $fault, int $signal, string $code, array $outer): void
    {
        $result = $this->assertEndsAsWithoutUs("function guilty() { $fault(); }\n$code", ini: [
            'cbox_telemetry.auto' => 1,
        ]);

        self::assertSame($signal, $result->signal);
        $crash = $this->onlyCrash($signal);
        self::assertSame([$fault, 'guilty', ...$outer], $crash->functions());
        self::assertSame($result->pid, $crash->attributes['crash.pid']);
        self::assertSame($fault === 'fault_stack_overflow', $crash->attributes['crash.stack_overflow'] ?? false);
        // musl has no unwind tables, so of a fault inside it only the place is certain.
        $isInMusl = Build::usesMusl() && in_array($fault, ['fault_abort', 'fault_double_free'], true);
        foreach ($isInMusl ? ['~^#0 .*/ld-musl-~'] : ['~/faults\.so\+0x~', '~^#1 ~m'] as $pattern) {
            self::assertMatchesRegularExpression($pattern, $crash->attributes['crash.native_stack']);
        }
    }

    public static function faultsAfterForks(): iterable
    {
        foreach (self::faults() as $fault => $signal) {
            foreach (['pcntl_fork', 'fault_fork'] as $fork) {
                yield "$fault after $fork" => [$fault, $signal, $fork];
            }
        }
    }

    /** @dataProvider faultsAfterForks */
    public function testFaultInAForkedChildIsTheChildsAlone(string $fault, int $signal, string $fork): void
    {
        $result = $this->assertEndsAsWithoutUs(<<<PHP
            function guilty() { $fault(); }
            if ((\$child = $fork()) === 0) {
                guilty();
            }
            pcntl_waitpid(\$child, \$status);
            file_put_contents('child', \$child);
            echo \$status;
            PHP, ini: ['cbox_telemetry.auto' => 1, 'cbox_telemetry.profiler.slow_ms' => -1]);

        self::assertSame([0, (string) $signal], [$result->status, $result->stdout]);
        $crash = $this->onlyCrash($signal);
        self::assertSame([$fault, 'guilty', '{main}'], $crash->functions());
        self::assertStringEqualsFile("$this->scratch/child", (string) $crash->attributes['crash.pid']);
        self::assertSame('none', $crash->attributes['crash.unit']);
    }

    public function testChildThatCrashesBeforeItIsBackInPhpIsRecorded(): void
    {
        $result = $this->assertEndsAsWithoutUs('echo fault_in_forked_child();');

        self::assertSame(SIGSEGV, pcntl_wtermsig($result->json()));
        $crash = $this->onlyCrash();
        self::assertSame(['fault_in_forked_child', '{main}'], $crash->functions());
        self::assertNotSame($result->pid, $crash->attributes['crash.pid']);
    }

    public function testParentsCrashIsDrainedWhileItsChildLives(): void
    {
        $result = $this->withFaults('if (pcntl_fork() === 0) { sleep(600); } fault_abort();');

        self::assertSame($result->pid, self::only('crash.recorded', $this->waitForEvents(1))->attributes['crash.pid']);
    }

    public static function recursionStarts(): iterable
    {
        yield 'plain code' => ['guilty();'];
        yield 'a fiber' => ['(new Fiber("guilty"))->start();'];
    }

    /** @dataProvider recursionStarts */
    public function testRecursionThroughAnInternalFunctionOverflowsTheStack(string $start): void
    {
        if (str_contains($start, 'Fiber') && Build::phpVersion() >= 80300) {
            self::markTestSkipped("From 8.3 PHP always guards a fiber's stack, and throws");
        }
        $this->assertEndsAsWithoutUs("function guilty() { \$map = 'array_map'; \$map('guilty', [1]); } $start", ini: [
            'zend.max_allowed_stack_size' => -1,
            'memory_limit' => -1,
            'fiber.stack_size' => '4M',
        ], wrapper: ['prlimit', '--stack=4194304']);

        $crash = $this->onlyCrash();
        self::assertContains('guilty', array_slice($crash->functions(), 0, 2));
        self::assertTrue($crash->attributes['crash.stack_overflow']);
        self::assertStringContainsString('truncated', $crash->attributes['exception.stacktrace']);
    }

    public function testStackHasMethodsAndExecutingLines(): void
    {
        $script = $this->script(<<<'PHP'
            namespace Shop;
            class Cart {
                function total() {
                    $sum = 0;
                    \fault_null_dereference();
                }
            }
            (new Cart)->total();
            PHP);
        $this->withFaults($script);

        self::assertSame(
            "#0 fault_null_dereference\n#1 Shop\\Cart::total at $script:5\n#2 {main} at $script:8",
            $this->onlyCrash()->attributes['exception.stacktrace'],
        );
    }

    /**
     * The JIT does not always store a frame's opline, and an exception points it outside the function.
     *
     * @testWith ["disable"]
     *           ["function"]
     *           ["tracing"]
     */
    public function testLinesStayInsideTheirFunctionsWhileAnExceptionLeavesCompiledCode(string $jit): void
    {
        $this->assertEndsAsWithoutUs(<<<'PHP'
            class Trap { function __destruct() { fault_null_dereference(); } }
            function divide($by) {
                return [$by > 0 ? null : new Trap(), intdiv(1000, $by)];
            }
            function run() {
                for ($i = 1000; ; $i--) divide($i);
            }
            run();
            PHP, extensions: ['opcache'], ini: Build::jit($jit));

        self::assertMatchesRegularExpression(
            '~\A#0 fault_null_dereference\n#1 Trap::__destruct at \S+:1\n#2 divide at \S+:[23]\n#3 run at \S+:[56]\n~',
            $this->onlyCrash()->attributes['exception.stacktrace'],
        );
    }

    public function testFingerprintIsEqualForTheSameBugOnly(): void
    {
        $code = 'function guilty() { fault_null_dereference(); } function other() { fault_abort(); } $argv[1]();';
        $this->withFaults($this->script($code, 'releases/20260101120000/app.php'), args: ['guilty']);
        $this->withFaults($next = $this->script($code, 'releases/20260202130000/app.php'), args: ['guilty']);
        $this->withFaults($next, args: ['other']);

        [$first, $same, $other] = array_column(array_column($this->events(), 'attributes'), 'crash.fingerprint');
        self::assertSame($first, $same);
        self::assertNotSame($first, $other);
    }

    public function testNothingIsRecordedWhenTheRecorderIsOff(): void
    {
        foreach (['cbox_telemetry.crash.enabled', 'cbox_telemetry.enabled'] as $setting) {
            $result = $this->withFaults(
                'echo cbox_telemetry_status()["crash_recorder"]; fault_abort();',
                ini: [$setting => 0],
            );
            self::assertSame([SIGABRT, 'off'], [$result->signal, $result->stdout]);
        }
        self::assertSame([], $this->events());
    }

    private static function faults(): array
    {
        return (Build::usesMusl() ? ['fault_double_free' => SIGSEGV] : []) + self::FAULTS;
    }
}
