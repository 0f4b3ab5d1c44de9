<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Support\TestCase;

/** Calls that do not simply return. */
final class ControlFlowTest extends TestCase
{
    use Tracing;

    public function testEachResumptionOfAGeneratorIsACallAndItsPausesAreNotItsTime(): void
    {
        $graph = $this->tracedWhole('function f() {}
            function inner() { yield 1; f(); yield 2; }
            function outer() { yield 0; yield from inner(); }
            function dropped() { try { yield 1; } finally { f(); } }
            function failing() { yield 1; throw new Error(); }
            foreach (outer() as $value) usleep(100000);
            foreach (dropped() as $value) break;
            try { foreach (failing() as $value); } catch (Error) { f(); }');

        self::assertShape([
            '{main} > outer' => 3, '{main} > inner' => 3, 'inner > f' => 1, '{main} > usleep' => 3, '{main} > f' => 1,
            '{main} > dropped' => 2, 'dropped > f' => 1, '{main} > failing' => 2, 'failing > Error::__construct' => 1,
        ], $graph);
        self::assertLessThan(100 * self::MS, $graph->inclusive['outer']['time'] + $graph->inclusive['inner']['time']);
    }

    public function testEachFiberHasItsOwnStackAndItsPausesAreNotItsTime(): void
    {
        $graph = $this->tracedWhole('function f() {} function g() {}
            function one() { Fiber::suspend(); f(); Fiber::suspend(); f(); }
            function two() { try { Fiber::suspend(); g(); Fiber::suspend(); } finally { g(); } }
            $fibers = [new Fiber("one"), new Fiber("two")];
            foreach ($fibers as $fiber) $fiber->start();
            usleep(200000);
            foreach ([0, 1, 0] as $i) $fibers[$i]->resume();');

        self::assertShape([
            '{main} > Fiber::__construct' => 2, '{main} > Fiber::start' => 2, '{main} > Fiber::resume' => 3, '{main} > usleep' => 1,
            'Fiber::start > one' => 1, 'one > Fiber::suspend' => 2, 'one > f' => 2,
            'Fiber::start > two' => 1, 'two > Fiber::suspend' => 2, 'two > g' => 2,
        ], $graph);
        self::assertLessThan(200 * self::MS, $graph->inclusive['Fiber::start']['time']);
    }

    public function testATraceMayStartInAFiberAndEndWhileOneIsSuspended(): void
    {
        self::assertShape(['{main} > f' => 1, 'f > Fiber::suspend' => 1, '{main} > usleep' => 1], $this->traced('function f() { Fiber::suspend(); }
            $fiber = new Fiber(function () { web3tracer_enable(); f(); }); $fiber->start(); usleep(1);'));
    }

    public function testAnExceptionEndsEveryCallThatItPasses(): void
    {
        $graph = $this->tracedWhole('function f() {}
            function thrower() { web3tracer_tag("t"); intdiv(1, (int) $GLOBALS["argc"] - 1); }
            function middle() { try { array_map("thrower", [1]); } finally { f(); } }
            if (!function_exists("web3tracer_tag")) { function web3tracer_tag() {} }
            for ($i = 0; $i < 2; $i++) try { middle(); } catch (Error) { f(); }');

        self::assertEquals([
            '{main} > middle' => 2, '{main} > f' => 2, 'middle > f' => 2, 'middle > array_map' => 2,
            'array_map > thrower' => 2, 'thrower > (tag)(t)' => 2, '(tag)(t) > intdiv' => 2,
        ], array_diff_key($graph->shape(), ['{main} > function_exists' => 1]));
    }

    /** @dataProvider endings */
    public function testHoweverTheScriptEndsItsCallsAreClosed(string $ending, array $ini = []): void
    {
        $this->script('class Twice {} class Twice {}', 'twice.php');
        $graph = $this->tracedWhole("function last() { echo 'last'; } function inner() { $ending } function outer() { array_map('inner', [1]); }
            register_shutdown_function('last'); outer();", $ini);

        $expected = ['array_map > inner' => 1, 'outer > array_map' => 1, '{main} > last' => 1, '{main} > outer' => 1];
        self::assertSame($expected, array_intersect_key($graph->shape(), $expected));
    }

    public static function endings(): array
    {
        return [
            'exit' => ['exit(7);'],
            'uncaught exception' => ['throw new Error("no");'],
            'fatal error while compiling' => ['require "twice.php";'],
            'parse error' => ['eval("(");'],
            'memory limit' => ['for ($all = [];;) $all[] = str_repeat("x", 1 << 20);', ['memory_limit' => '8M']],
            'time-out' => ['set_time_limit(1); for (;;);'],
            'exit in a fiber' => ['(new Fiber(fn () => exit(3)))->start();'],
            'fatal error in a fiber' => ['(new Fiber(fn () => require "twice.php"))->start();'],
            'fatal error in a generator' => ['foreach ((function () { yield require "twice.php"; })() as $it);'],
        ];
    }

    public function testAShutdownFunctionCanEndATraceAfterAFatalError(): void
    {
        $result = $this->php('function f() { str_repeat("x", 1 << 30); }
            register_shutdown_function("web3tracer_disable", __DIR__ . "/out"); web3tracer_enable(); f();', self::ON);

        self::assertSame(255, $result->exitCode);
        self::assertSame(1, Graph::fromCallgrind(file_get_contents("$this->scratch/out"))->edges['f']['str_repeat']['calls']);
    }

    public function testRecursionAHundredThousandDeep(): void
    {
        $graph = $this->tracedWhole('function ping($n) { $n && pong($n - 1); } function pong($n) { ping($n - 1); } ping(100000);');

        self::assertShape(['{main} > <CYCLE ping>' => 1, '<CYCLE ping> > ping' => 50001, 'ping > pong' => 50000], $graph);
        foreach (['folded', 'pprof', 'svg'] as $format) {
            self::assertLessThan(8 << 20, strlen($this->drain(['export', '--format', $format])->ok()->stdout));
        }
    }
}
