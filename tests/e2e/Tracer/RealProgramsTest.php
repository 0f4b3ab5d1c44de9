<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Laravel\LaravelTestCase;

/** Twig, PHP-Parser and a Laravel request, against their untraced selves, their own call trees and another tracer. */
final class RealProgramsTest extends LaravelTestCase
{
    use Tracing;

    public static function programs(): array
    {
        return [['Twig'], ['PHP-Parser'], ['Laravel']];
    }

    private function program(string $name): string
    {
        if ($name === 'Laravel') {
            $root = $this->application();
            $this->artisan($root, ['package:discover'])->ok();
            return '$_SERVER += ["REQUEST_METHOD" => "GET", "REQUEST_URI" => "/"]; require "shop/public/index.php";';
        }
        return sprintf(
            'error_reporting(E_ALL & ~E_DEPRECATED); set_include_path("%s"); require "%s";
            echo (new Cbox\Bench\Support\Workload("%s", __DIR__ . "/cache-" . getmypid()))->run(3);',
            get_include_path(),
            realpath(__DIR__ . '/../../bench/autoload.php'),
            $name,
        );
    }

    /** @dataProvider programs */
    public function testItsOutputIsUnchangedAndItsGraphAgreesWithItsCallTree(string $name): void
    {
        $graph = $this->tracedWhole($this->program($name), self::NEVER_SLOW, extensions: self::extensions());
        $nodes = $this->recordedNodes();

        $own = $inclusive = $callees = [];
        foreach ($nodes as [$parent, $function, $costs]) {
            $parent === 0 || $callees[$nodes[$parent][1]][$function] = true;
            foreach ($costs as $event => $cost) {
                $own[$function][$event] = ($own[$function][$event] ?? 0) + $cost;
            }
            for ($inclusive[$function] = ($inclusive[$function] ?? 0) + $costs['time']; $parent !== 0; $parent = $nodes[$parent][0]) {
                $inclusive[$nodes[$parent][1]] += $costs['time'];
            }
        }

        $expected = $actual = [];
        // The export gives anonymous classes shorter names.
        foreach (preg_grep('/@anonymous/', array_keys($own), PREG_GREP_INVERT) as $function) {
            $expected[$function] = $own[$function];
            $actual[$function] = array_intersect_key($graph->own[$function], $own[$function]) + ['calls' => $graph->calls($function)];
            if (!self::isOnLoop($function, $callees)) {
                $expected[$function] += ['inclusive' => $inclusive[$function], 'cycle' => false];
                $actual[$function] += ['inclusive' => $graph->inclusive[$function]['time'], 'cycle' => isset($graph->own["<CYCLE $function>"])];
            }
        }
        self::assertEquals($expected, $actual);
        self::assertGreaterThan(200, count($actual));
        self::assertNotEmpty(preg_grep('/^<CYCLE /', array_keys($graph->own)));
    }

    /** @dataProvider programs */
    public function testTidewaysCountsTheSameCalls(string $name): void
    {
        // By default it counts each internal call twice, through two hooks. This flag leaves it the one that we use.
        $code = 'web3tracer_enable(); tideways_xhprof_enable(TIDEWAYS_XHPROF_FLAGS_NO_BUILTINS); ' . $this->program($name)
            . ' $theirs = tideways_xhprof_disable(); file_put_contents("both", serialize([web3tracer_disable(), $theirs]));';
        $this->php($code, self::ON + self::NEVER_SLOW, extensions: [...self::extensions(), 'tideways_xhprof'])->ok();
        [$processed, $edges] = unserialize(file_get_contents("$this->scratch/both"));

        $ours = $theirs = [];
        foreach (Graph::fromArray($processed)->inclusive as $function => ['calls' => $calls]) {
            // Tideways has no includes, no compiling and no cycles.
            if (!preg_match('/^(\{main}|<CYCLE |\(compile\)|(include|require)(_once)?\(|eval$|tideways_)/', $function)) {
                $key = self::commonName($function);
                $ours[$key] = ($ours[$key] ?? 0) + $calls;
            }
        }
        foreach ($edges as $edge => ['ct' => $calls]) {
            // It numbers the levels of a recursion, and counts call_user_func().
            $function = preg_replace('/^.*==>|@\d+$/s', '', $edge);
            if (!preg_match('/^(main\(\)|call_user_func(_array)?|tideways_\w+)$/', $function)) {
                $key = self::commonName($function);
                $theirs[$key] = ($theirs[$key] ?? 0) + $calls;
            }
        }
        self::assertEquals($theirs, $ours);
        self::assertGreaterThan(5000, array_sum($ours));
    }

    /** Tideways tells closures apart only by their class, and ends an anonymous class's name at its NUL. */
    private static function commonName(string $function): string
    {
        return preg_replace(['/.*\{closure.*/s', '/@anonymous.*/s'], ['{closure}', '@anonymous'], $function);
    }

    private static function isOnLoop(string $function, array $callees): bool
    {
        for ($reached = $last = $callees[$function] ?? []; $last !== [] && !isset($reached[$function]); $reached += $last) {
            $last = array_diff_key(array_replace([], ...array_values(array_intersect_key($callees, $last))), $reached);
        }
        return isset($reached[$function]);
    }

    /** @return array<int, array{int, string, array<string, int>}> The trace record's nodes: parent, name and own costs */
    private function recordedNodes(): array
    {
        $bytes = file_get_contents(glob("$this->spool/*/history/*.trace")[0]);
        for ($at = 48; $at < strlen($bytes); $at += 8 + ($size + 7 & ~7)) {
            [1 => $type, 2 => $size] = unpack('V2', $bytes, $at);
            $sections[$type] = substr($bytes, $at + 8, $size);
        }
        for ($node = 1; $node < strlen($sections[11]) / 8; $node++) {
            [1 => $parent, 2 => $frame] = unpack('V2', $sections[11], 8 * $node);
            $name = substr($sections[5], ...unpack('Voffset/x4/vlength', $sections[6], 16 * $frame));
            $nodes[$node] = [$parent, $name, unpack('Ptime/Pcalls/Pmmax/Pmall/Pmfre', $sections[12], 40 * $node)];
        }
        return $nodes;
    }
}
