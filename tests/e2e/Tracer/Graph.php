<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use PHPUnit\Framework\Assert;

/** A decoupled call graph. Making one asserts the invariants that need nothing else to compare with. */
final class Graph
{
    public const EVENTS = ['time', 'mmax', 'mall', 'mfre', 'mvar'];

    /** @var array<string, array<string, int>> The sum of each function's incoming edges */
    public array $inclusive = [];

    /**
     * @param array<string, array<string, int>> $own By function and event
     * @param array<string, array<string, array<string, int>>> $edges By caller, callee and event, with `calls`
     */
    private function __construct(public readonly array $own, public readonly array $edges)
    {
        $this->assertSound();
    }

    public static function fromArray(array $processed): self
    {
        $own = $edges = [];
        foreach ($processed as $name => $node) {
            $own[$name] = array_map('intval', $node['stats'] ?? array_fill_keys(self::EVENTS, 0));
            foreach ($node['callees'] ?? [] as $callee => $edge) {
                $edges[$name][$callee] = array_map('intval', $edge['stats']);
            }
        }
        return new self($own, $edges);
    }

    public static function fromCallgrind(string $text): self
    {
        $names = $own = $edges = [];
        foreach (explode("\n", $text) as $line) {
            if (preg_match('/^(c?)fn=\((\d+)\)(?: (.*))?$/', $line, $parts)) {
                $callee = $names[$parts[2]] ??= $parts[3];
                [$function, $calls] = $parts[1] === '' ? [$callee, null] : [$function, null];
            } elseif (preg_match('/^calls=(\d+)/', $line, $parts)) {
                $calls = (int) $parts[1];
            } elseif (preg_match('/^\d+ (.*)/', $line, $parts)) {
                $costs = array_combine(self::EVENTS, array_map('intval', explode(' ', $parts[1])));
                $calls === null ? $own[$function] = $costs : $edges[$function][$callee] = $costs + ['calls' => $calls];
            }
        }
        return new self($own, $edges);
    }

    public function calls(string $function): int
    {
        return $this->inclusive[$function]['calls'] ?? 0;
    }

    /** @return array<string, int> Calls by "caller > callee", sorted, with no folder in any path and no compiling */
    public function shape(): array
    {
        $shape = [];
        foreach ($this->edges as $caller => $callees) {
            foreach ($callees as $callee => $edge) {
                $shape[preg_replace('~/[\w./-]*/~', '', "$caller > $callee")] = $edge['calls'];
            }
        }
        ksort($shape);
        return array_filter($shape, static fn ($edge) => !str_contains($edge, '(compile)'), ARRAY_FILTER_USE_KEY);
    }

    private function assertSound(): void
    {
        $none = array_fill_keys([...self::EVENTS, 'calls'], 0);
        $in = $out = array_fill_keys(array_keys($this->own), $none);
        $callers = array_fill_keys(array_keys($this->own), 0);
        $faults = [];
        foreach ($this->edges as $caller => $callees) {
            foreach ($callees as $callee => $edge) {
                $callers[$callee]++;
                foreach ($edge as $event => $cost) {
                    $in[$callee][$event] += $cost;
                    $out[$caller][$event] += $cost;
                }
            }
        }

        // Only in a graph with no loop does taking away what has no caller leave nothing.
        for ($free = ['{main}'], $i = 0; $i < count($free); $i++) {
            foreach (array_keys($this->edges[$free[$i]] ?? []) as $callee) {
                --$callers[$callee] === 0 && $free[] = $callee;
            }
        }
        Assert::assertSame([], array_diff(array_keys($this->own), $free), 'On a loop, or not under {main}');

        foreach (self::EVENTS as $event) {
            $total = $in['{main}'][$event] = array_sum(array_column($this->own, $event));
            foreach ($this->own as $name => $costs) {
                $cost = $in[$name][$event];
                if ($cost !== $costs[$event] + $out[$name][$event] || $costs[$event] < 0 || $cost > $total) {
                    $faults[] = "the $event of $name does not add up";
                }
            }
        }
        $in['{main}']['calls'] = 1;
        foreach ($this->own as $name => $costs) {
            if (($costs['calls'] ?? $in[$name]['calls']) !== $in[$name]['calls']) {
                $faults[] = "the calls of $name do not add up";
            }
            if (preg_match('/^<CYCLE (.*)>$/s', $name, $of) && (array_filter($costs) || array_keys($this->edges[$name]) !== [$of[1]])) {
                $faults[] = "$name is more than a cycle";
            }
        }
        Assert::assertSame([], $faults);
        $this->inclusive = $in;
    }
}
