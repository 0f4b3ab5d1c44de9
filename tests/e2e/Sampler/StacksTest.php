<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

use Cbox\Tests\Support\Build;

final class StacksTest extends SamplerCase
{
    public static function indirectCalls(): array
    {
        return [
            'yield from' => [
                'function inner() { for ($i = 0; $i < 20; $i++) { burn(5); yield $i; } }
                function middle() { yield from inner(); }
                function outer() { yield from middle(); }
                function run() { foreach (outer() as $_); }',
                ['run', 'outer', 'middle', 'inner', 'burn'],
            ],
            'a fiber' => [
                'function task() { for ($i = 0; $i < 20; $i++) { Fiber::suspend(); burn(5); } }
                function run() { $f = new Fiber("task"); $f->start(); while (!$f->isTerminated()) $f->resume(); }',
                ['run', 'Fiber::resume', 'task', 'burn'],
            ],
            '__call' => [
                'class Proxy { public function __call($name, $arguments) { burn(100); } }
                function run() { (new Proxy())->missing(); }',
                ['run', 'Proxy::__call', 'burn'],
            ],
            'Closure::__invoke' => [
                'function run() { burn(...)->__invoke(100); }',
                ['run', 'Closure::__invoke', 'burn'],
            ],
            'a callback of an internal function' => [
                'function run() { array_map("burn", array_fill(0, 20, 5)); }',
                ['run', 'array_map', 'burn'],
            ],
        ];
    }

    /** @dataProvider indirectCalls */
    public function testTheWholeChainIsSeenThrough(string $code, array $chain): void
    {
        $profile = $this->profile("$code profile('run', ['period_us' => 1000]);");

        $this->assertGreaterThan(90, $profile->share(...$chain), implode(', ', $profile->functions()));
    }

    public static function engines(): array
    {
        return [
            'no opcache' => [null],
            'opcache' => ['disable'],
            'function JIT' => ['1105'],
            'tracing JIT' => ['1154'],
        ];
    }

    /** @dataProvider engines */
    public function testFunctionsThatAreFreedAtOnceLeaveNoStrayName(?string $jit): void
    {
        $profile = $this->profile('
            class Proxy {
                public function __call($name, $arguments) { return md5($name); }
                public static function __callStatic($name, $arguments) { return crc32($name); }
            }
            function numbers($n) { yield $n; if ($n > 0) yield from numbers($n - 1); }
            profile(function () {
                $text = str_repeat("x", 5000);
                for ($i = 0, $end = cpu_ms() + 500; cpu_ms() < $end; $i++) {
                    (new Proxy())->{"magic$i"}();
                    Proxy::{"magic$i"}();
                    (new Proxy())->{"magic$i"}(...)();
                    (fn () => md5($text))->__invoke();
                    md5(...)($text);
                    (eval("return fn () => $i;"))();
                    foreach (numbers(5) as $n) if ($n === 2) break;
                    (new Fiber(fn () => Fiber::suspend(md5($text))))->start();
                    try { intdiv($i, 0); } catch (Error) {}
                }
            }, ["period_us" => 100]);
        ', ini: Build::jit($jit));

        $known = '/^(\{main\}|\{closure.*|profile|cpu_ms|getrusage|numbers|md5|crc32|intdiv|str_repeat'
            . '|<descheduled>|<engine>|Proxy::(__call|__callStatic|magic\d+)|Closure::__invoke'
            . '|Fiber::\w+|cbox_telemetry_\w+)$/';
        $this->assertSame([], preg_grep($known, $profile->functions(), PREG_GREP_INVERT));
        $this->assertGreaterThan(5, $profile->share('md5'));
    }

    /** @dataProvider engines */
    public function testUserAndInternalFunctionsKeepTheirShares(?string $jit): void
    {
        $profile = $this->profile('
            function compute() { spin(mt_rand(500000, 1500000)); }
            mt_srand(1); // A loop of one length can keep step with the ticks.
            function digest($text) { return md5($text); }
            $text = str_repeat("x", 2 << 20);
            profile(function () use ($text) {
                for ($end = cpu_ms() + 800; cpu_ms() < $end;) { metered("compute"); metered("digest", $text); }
            }, ["period_us" => 1000]);
        ', ini: Build::jit($jit));

        $this->assertEqualsWithDelta($profile->trueShare('compute'), $profile->share('compute', 'spin'), 5);
        $this->assertEqualsWithDelta($profile->trueShare('digest'), $profile->share('digest', 'md5'), 5);
    }

    public function testAVeryDeepStackIsMarkedAndKeepsItsWeight(): void
    {
        $profile = $this->profile('
            function descend($levels) { $levels > 0 ? descend($levels - 1) : metered("burn", 300); }
            profile(fn () => descend(50000), ["period_us" => 1000]);
        ');

        $this->assertGreaterThan(95, $profile->share('<truncated>', 'descend'));
        $this->assertEqualsWithDelta($profile->trueShare('burn'), $profile->share('burn'), 5);
        $this->assertEqualsWithDelta($profile->report['thread_ms'], $profile->bookedMs(), 30);
    }
}
