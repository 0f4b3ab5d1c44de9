<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Support\Result;

/** For a TestCase that makes traces. */
trait Tracing
{
    private const ON = ['cbox_telemetry.tracer.enabled' => 1];
    private const WHOLE_RUN = ['CBOX_TRACE' => '1'];
    private const MS = 1_000_000;

    /** Runs code that calls web3tracer_enable() itself, as main.php, and gives the graph at its end. */
    private function traced(string $code, array $ini = [], mixed ...$options): Graph
    {
        $script = $this->script("$code\nfile_put_contents('graph', serialize(web3tracer_disable()));", 'main.php');
        $this->php($script, $ini + self::ON, ...$options)->ok();
        $graph = unserialize(file_get_contents("$this->scratch/graph"));
        self::assertIsArray($graph);
        return Graph::fromArray($graph);
    }

    /** Runs code as main.php under CBOX_TRACE, and asserts that it prints and ends as it does without the extension. */
    private function tracedWhole(string $code, array $ini = [], mixed ...$options): Graph
    {
        $script = $this->script($code, 'main.php');
        $outcome = static fn (Result $it) => preg_replace('/allocate \d+/', '', "$it");
        self::assertSame(
            $outcome($this->php($script, $ini, ...$options, telemetry: false)),
            $outcome($this->php($script, $ini, ...$options, env: self::WHOLE_RUN)),
        );
        return $this->newestTrace();
    }

    private function newestTrace(): Graph
    {
        $args = ['export', '--format', 'callgrind', '--kind', 'trace', '--max', '1'];
        return Graph::fromCallgrind($this->drain($args)->ok()->stdout);
    }

    private static function assertShape(array $expected, Graph $graph): void
    {
        ksort($expected);
        self::assertSame($expected, $graph->shape());
    }
}
