<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\TestCase;

/** Turning the tracer on, and living with the JIT and other extensions. */
final class EngineTest extends TestCase
{
    use Tracing;

    private const STATUS = 'echo cbox_telemetry_status()["tracer_status"];';

    /** Calls with many targets of many shapes, under a fast sampler. With an observer it crashes PHP 8.5.4's JIT. */
    private const SOAK = <<<'PHP'
        class Looping { function go($x, $y = 3) { for ($s = $i = 0; $i < 3; $i++) $s += $x + $y; return $s; } }
        class Text { function go($x) { return strlen("a$x"); } }
        class Typed { function go(int $x): int { return $x * 2; } }
        class Variadic { function go($x, ...$rest) { return $x + count($rest); } }
        class Nested { function go($x) { return $this->in($x); } function in(int $x) { return $x + 1; } }
        class Magic { function __call($name, $args) { return $args[0] % 3; } }

        function half($x) { return $x >> 1; }
        function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }
        function squares($n) { for ($i = 0; $i < $n; $i++) yield $i * $i; }

        function step($objects, $callables, $sum)
        {
            for ($i = 0; $i < 3000; $i++) $sum += $objects[$i % 6]->go($i);
            for ($i = 0; $i < 3000; $i++) $sum += $callables[$i % 5]($i);
            foreach (squares(100) as $square) $sum += $square % 7;
            try { intdiv($sum, $sum % 3); } catch (Error) { $sum++; }
            return $sum % 1000003 + fib(10);
        }

        $objects = [new Looping(), new Text(), new Typed(), new Variadic(), new Nested(), new Magic()];
        $callables = ['half', 'crc32', fn ($x) => $x % 2, half(...), function (int $x) { $y = half($x); return $y; }];
        $isOurs = extension_loaded('cbox_telemetry');
        if ($isOurs) {
            cbox_telemetry_begin(['period_us' => 100]);
            @web3tracer_enable();
        }
        for ($sum = $round = 0; $round < 100; $round++) $sum = step($objects, $callables, $sum);
        echo json_encode($isOurs ? [$sum, opcache_get_status()['jit']['on'], cbox_telemetry_status(), web3tracer_disable()] : [$sum]);
        PHP;

    public function testNoObserverIsRegisteredUnlessAskedFor(): void
    {
        $observed = fn (array $ini, array $env = []) => $this->php('echo json_encode(neighbour_sees_observers());', $ini, extensions: [Build::fixture('neighbour')], env: $env)->json();
        self::assertSame(
            [false, false, true, true],
            [$observed([]), $observed([], ['CBOX_TRACE' => 'off']), $observed(self::ON), $observed([], self::WHOLE_RUN)],
        );
    }

    public function testAPoolCanOnlyTurnTheTracerOff(): void
    {
        $script = $this->script('@web3tracer_enable(); strrev("a"); echo json_encode([isset(web3tracer_disable()["strrev"]), cbox_telemetry_status()["tracer_status"]]);');
        $pools = ['off' => ['php_admin_value[cbox_telemetry.tracer.enabled]' => 0], 'on' => ['php_admin_value[cbox_telemetry.tracer.enabled]' => 1]];

        $fpm = $this->fpm($pools, self::ON);
        self::assertSame([false, 'this pool turns cbox_telemetry.tracer.enabled off'], $fpm->request($script, pool: 'off')->json());
        for ($i = 0; $i < 3; $i++) {
            self::assertSame([true, 'ready'], $fpm->request($script, pool: 'on')->json());
        }
        [$traced, $status] = $this->fpm($pools)->request($script, pool: 'on')->json();
        self::assertSame([false, true], [$traced, str_contains($status, 'in php.ini')]);
    }

    public function testReleasesThatCrashUnderAnObserverAreRefused(): void
    {
        $cases = [
            'needs at least' => [['8.2.27', 'off'], ['8.3.0RC1', 'off'], ['8.3.18', 'off'], ['8.4.4', 'off']],
            'set opcache.jit=off' => [['8.4.5', 'tracing'], ['8.5.4', '1105'], ['8.5.8', 'on']],
            'ready' => [['8.2.28', 'tracing'], ['8.3.19', 'off'], ['8.4.5', 'off'], ['8.5.4', 'disable'], ['8.5.9', 'function']],
        ];
        foreach ($cases as $status => $engines) {
            foreach ($engines as [$version, $jit]) {
                $result = $this->php(self::STATUS . 'var_dump(neighbour_sees_observers());', self::ON + Build::jit($jit), extensions: [Build::fixture('neighbour')], env: ['NEIGHBOUR_VERSION' => $version]);
                self::assertMatchesRegularExpression("/$status.*" . json_encode($status === 'ready') . '/', $result->ok()->stdout, $version);
            }
        }
    }

    public static function jitModes(): array
    {
        return [['tracing'], ['1154'], ['function'], ['1105'], ['1235']];
    }

    /** @dataProvider jitModes */
    public function testTracerSamplerJitAndAnotherExtensionGiveTheSameResultsAndCounts(string $mode): void
    {
        $script = $this->script(self::SOAK);
        $ini = self::ON + Build::jit($mode) + ['cbox_telemetry.capture.enabled' => 1];
        [$sum] = $this->php($script, telemetry: false)->json();

        foreach ([[], ['NEIGHBOUR_SLOT' => '1'], ['NEIGHBOUR_SLOT' => '1', 'NEIGHBOUR_OBSERVER' => '1']] as $env) {
            [$result, $isCompiled, $status, $graph] = $this->php($script, $ini, extensions: ['opcache', Build::fixture('neighbour')], env: $env)->json();

            self::assertSame([$sum, true], [$result, $isCompiled]);
            self::assertSame($status['profiler_enabled'], $status['profiler_samples'] > 0);
            if (!str_contains($status['tracer_status'], 'JIT')) {
                $calls = array_map(Graph::fromArray($graph)->calls(...), ['fib', 'Typed::go', 'Magic::__call', 'crc32', 'squares']);
                self::assertSame([17700, 50000, 50000, 60000, 10100], $calls);
            }
        }
    }

    public function testAnotherExtensionMayRunPhpBeforeOrAfterOurRequestStarts(): void
    {
        $env = self::WHOLE_RUN + ['NEIGHBOUR_CODE' => 'function early() {} early(); web3tracer_tag("t"); web3tracer_enable(); early();'];
        foreach ([[Build::fixture('neighbour')], [Build::extension(), Build::fixture('neighbour')]] as $order) {
            $graph = $this->traced('early();', extensions: $order, env: $env);
            self::assertSame(2, $graph->calls('early'));
            self::assertSame(1, $this->newestTrace()->edges['{main}']['serialize']['calls']);
        }
    }

    public function testOpcachesFilesFromAnUntracedRunAreSafe(): void
    {
        $ini = ['opcache.file_cache' => $this->scratch, 'opcache.file_cache_only' => 1] + Build::jit('disable');
        $graph = $this->tracedWhole('function f($n) { return $n ? f($n - 1) + 1 : 0; } echo f(9);', $ini, extensions: ['opcache']);
        self::assertSame(10, $graph->calls('f'));
    }
}
