<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\TestCase;

/** What is a call, what it is called, and what it costs. */
final class CallsTest extends TestCase
{
    use Tracing;

    public function testEachKindOfCodeHasItsName(): void
    {
        foreach (['a', 'b', 'c', 'd'] as $name) {
            $this->script('Shop\plain();', "$name.php");
        }
        $graph = $this->traced('namespace Shop;
            function plain() {}
            trait Priced { function price() {} }
            class Base { function inherited() {} static function make() {} function __call($name, $args) {} }
            class Cart extends Base { use Priced; }
            $closure = function () {};
            web3tracer_enable();
            $cart = new Cart(); $cart->price(); $cart->inherited(); Cart::make(); $cart->absent();
            $closure(); $closure->call($cart); $closure->bindTo($cart)(); plain(...)(); \strrev(...)("a");
            include "a.php"; include_once "b.php"; require "c.php"; require_once "d.php"; eval("Shop\plain();");');

        self::assertShape([
            '{main} > Shop\Cart::price' => 1, '{main} > Shop\Base::inherited' => 1, '{main} > Shop\Base::make' => 1,
            '{main} > Shop\Base::__call' => 1, '{main} > Shop\plain' => 1, '{main} > strrev' => 1,
            '{main} > {closure}main.php:6' => 2, '{main} > Closure::bindTo' => 1,
            '{main} > Closure::call' => 1, 'Closure::call > {closure}main.php:6' => 1,
            '{main} > include(a.php)' => 1, 'include(a.php) > Shop\plain' => 1,
            '{main} > include_once(b.php)' => 1, 'include_once(b.php) > Shop\plain' => 1,
            '{main} > require(c.php)' => 1, 'require(c.php) > Shop\plain' => 1,
            '{main} > require_once(d.php)' => 1, 'require_once(d.php) > Shop\plain' => 1,
            '{main} > eval' => 1, 'eval > Shop\plain' => 1,
        ], $graph);
    }

    /** Without opcache a file's code is freed after each run, and the next file gets its memory. */
    public function testClosuresOfFreedFilesAndMagicMethodsKeepTheirOwnNames(): void
    {
        $this->script('(fn () => 1)();', 'a.php');
        $this->script('(fn () => 2)();', 'b.php');
        $graph = $this->traced('class Magic { function __call($name, $args) {} }
            web3tracer_enable();
            for ($i = 0; $i < 50; $i++) { include $i % 5 ? "a.php" : "b.php"; (new Magic())->{"m$i"}(...)(); }');

        $calls = array_map($graph->calls(...), ["{closure}$this->scratch/a.php:1", "{closure}$this->scratch/b.php:1", 'Magic::__call']);
        self::assertSame([40, 10, 50], $calls);
        self::assertSame([], array_filter(preg_grep('/^Magic::m/', array_keys($graph->own)), static fn ($name) => $graph->calls($name) > 1));
    }

    public function testCompilingIsACallInFrontOfOpcache(): void
    {
        $compile = '(compile)(' . $this->script('return 1;', 'a.php') . ')';
        $cached = ['opcache.enable_cli' => 1, 'opcache.file_update_protection' => 0];
        $code = 'function load() { require __DIR__ . "/a.php"; } web3tracer_enable(%s); load(); load();';

        $graph = $this->traced(sprintf($code, ''), $cached, extensions: ['opcache']);
        self::assertSame(2, $graph->edges['load'][$compile]['calls']);
        $graph = $this->traced(sprintf($code, '["separateCompileFunc" => true]'));
        self::assertSame([2, 2], [$graph->edges['load']['(compile)']['calls'], $graph->edges['(compile)'][$compile]['calls']]);
    }

    public function testCallUserFuncIsNoCall(): void
    {
        self::assertShape(['{main} > App\f' => 3, '{main} > array_map' => 1, 'array_map > App\f' => 2], $this->traced('namespace App;
            function f() {}
            $f = f(...);
            web3tracer_enable();
            call_user_func($f); call_user_func_array($f, []); \call_user_func($f); array_map($f, [1, 2]);'));
    }

    /** From PHP 8.4 these usually run without a frame. */
    public function testFramelessFunctionsAreCounted(): void
    {
        self::assertShape(['{main} > trim' => 3, '{main} > str_replace' => 3], $this->traced('web3tracer_enable();
            for ($i = 0; $i < 3; $i++) $text = str_replace("a", "b", trim("$i"));'));
    }

    public function testATagEndsAtItsEndTheNextTagOrTheReturn(): void
    {
        $graph = $this->traced('namespace App;
            function f() {} function g() {} function h() {}
            function inner() { call_user_func("web3tracer_tag", "own"); h(); }
            function outer() { web3tracer_tag("one"); f(); inner(); f(); web3tracer_tag("two"); g(); web3tracer_endTag(); web3tracer_endTag(); f(); }
            web3tracer_enable();
            outer(); g(); web3tracer_tag("open"); h();');

        self::assertShape([
            '{main} > App\outer' => 1, '{main} > App\g' => 1, '{main} > (tag)(open)' => 1, '(tag)(open) > App\h' => 1,
            'App\outer > (tag)(one)' => 1, 'App\outer > (tag)(two)' => 1, 'App\outer > App\f' => 1,
            '(tag)(one) > App\f' => 2, '(tag)(one) > App\inner' => 1, '(tag)(two) > App\g' => 1,
            'App\inner > (tag)(own)' => 1, '(tag)(own) > App\h' => 1,
        ], $graph);
    }

    /** @dataProvider allocators */
    public function testMemoryIsBookedOnTheCallThatChangedIt(array $env): void
    {
        $graph = $this->traced('function keep($size) { $GLOBALS["kept"] = str_repeat("x", $size); }
            function drop() { $GLOBALS["kept"] = null; }
            function nothing() {}
            nothing(); memory_reset_peak_usage(); web3tracer_enable();
            keep(1 << 20); drop(); nothing(); memory_reset_peak_usage(); keep(1 << 19);', env: $env);

        $kib = static fn (string $name) => array_map(static fn ($event) => $graph->own[$name][$event] >> 14 << 4, ['mall', 'mfre', 'mvar']);
        self::assertSame([[1536, 0, 1536], [0, 1024, 1024], [0, 0, 0]], [$kib('str_repeat'), $kib('drop'), $kib('keep')]);
        self::assertSame(0, $graph->own['nothing']['mvar']);
        // PHP itself keeps no peak for another allocator.
        $env || Build::isSanitized() || self::assertSame(1536, $graph->own['str_repeat']['mmax'] >> 14 << 4);
    }

    public static function allocators(): array
    {
        return ["PHP's own" => [[]], 'another' => [['USE_ZEND_ALLOC' => '0', 'USE_TRACKED_ALLOC' => '1']]];
    }

    public function testTimeIsWallTimeAndMemoryDoesNotGrowWithCalls(): void
    {
        $graph = $this->traced('function f() {} function rss() { return getrusage()["ru_maxrss"]; }
            $start = hrtime(true); web3tracer_enable(); usleep(20000);
            for ($i = 0, $before = rss(); $i < 2000000; $i++) f();
            rss() - $before < 1024 || throw new Error("it grew");
            register_shutdown_function(fn () => file_put_contents("took", hrtime(true) - $start));');

        self::assertSame(2000000, $graph->calls('f'));
        self::assertGreaterThanOrEqual(19.9 * self::MS, $graph->own['usleep']['time']);
        self::assertLessThan((int) file_get_contents("$this->scratch/took"), $graph->inclusive['{main}']['time']);
    }

    public function testAFunctionThatRanBeforeTheTraceIsCountedAndNothingOfAnEarlierTraceIs(): void
    {
        self::assertShape(['{main} > g' => 2, 'g > f' => 2, 'f > strrev' => 2], $this->traced('function f() { strrev("a"); } function g() { f(); }
            g(); web3tracer_enable(); f(); g(); f(); web3tracer_disable(); g(); web3tracer_enable(); g(); g();'));
    }

    public function testTheEndsOfCallsThatBeganBeforeTheTraceAreIgnored(): void
    {
        self::assertShape(['{main} > f' => 2, '{main} > (tag)(t)' => 1, '(tag)(t) > f' => 1], $this->traced('function f() {}
            function start() { web3tracer_enable(); web3tracer_tag("t"); f(); } function outer() { start(); f(); }
            outer(); f();'));
    }

    public function testAHookedInternalFunctionCountsOnce(): void
    {
        $graph = $this->traced('$unit = cbox_telemetry_begin(); web3tracer_enable();
            for ($i = 0; $i < 3; $i++) new PDO("sqlite::memory:");
            file_put_contents("connects", cbox_telemetry_finish($unit)["operations"]["pdo.connect"]["count"]);', extensions: ['pdo_sqlite']);
        self::assertSame([3, '3'], [$graph->calls('PDO::__construct'), file_get_contents("$this->scratch/connects")]);
    }

    public function testAFullTreeFoldsByFunctionAndKeepsEveryCall(): void
    {
        $code = 'function left($n) { $n ? [left($n - 1), right($n - 1)] : strrev("a"); }
            function right($n) { $n ? [left($n - 1), right($n - 1)] : strrev("a"); }
            function late() { usleep(5000); }
            left(10); late();';
        $graph = $this->tracedWhole($code, ['cbox_telemetry.tracer.max_nodes' => 256]);

        self::assertSame([1024, 1023, 1024], array_map($graph->calls(...), ['left', 'right', 'strrev']));
        self::assertGreaterThanOrEqual(4.9 * self::MS, $graph->edges['<folded>']['usleep']['time']);
        self::assertStringContainsString('it reached tracer.max_nodes', $this->drain(['show'])->ok()->stdout);
        self::assertArrayNotHasKey('<folded>', $this->tracedWhole($code)->own);
    }

    public function testNamesBeyondTheLimitShareOneRow(): void
    {
        $result = $this->php('web3tracer_enable(); for ($i = 0; $i < 66000; $i++) web3tracer_tag("$i");
            $calls = array_map(fn ($edge) => $edge["stats"]["calls"], web3tracer_disable()["{main}"]["callees"]);
            echo json_encode([array_sum($calls), $calls["<other functions>"]]);', self::ON + ['memory_limit' => -1]);
        self::assertEquals([66000, 66000 - 65533], $result->json());
    }
}
