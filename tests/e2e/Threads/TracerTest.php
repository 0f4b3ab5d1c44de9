<?php

declare(strict_types=1);

namespace Cbox\Tests\Threads;

final class TracerTest extends ThreadsCase
{
    public function testEachThreadTracesOnlyItself(): void
    {
        $reports = $this->reports('
            function trace($name, $times, $other) {
                web3tracer_enable();
                reach($name);
                await($other);
                for ($i = 0; $i < $times; $i++) eval("strrev(\$name);");
                $graph = web3tracer_disable();
                $compiled = array_values(array_filter($graph, fn ($key) => str_starts_with($key, "(compile)"), ARRAY_FILTER_USE_KEY));
                if ([$graph["strrev"]["stats"]["calls"], $compiled[0]["stats"]["calls"]] != [$times, $times]) throw new Error($name);
                report($name, $times);
            }
            function first() { trace("first", 300, "second"); }
            function second() { trace("second", 500, "first"); }
            function untraced() { for ($i = 0; $i < 500; $i++) eval("strrev(\"a\");"); report("untraced", web3tracer_disable()); }
            function main() { together(["first", "second", "untraced"], 20); }
        ', ini: ['cbox_telemetry.tracer.enabled' => 1]);

        self::assertEquals(['first' => 300, 'second' => 500, 'untraced' => 2], $reports);
    }
}
