<?php

declare(strict_types=1);

namespace Cbox\Tests\Soak;

/** The peak of each thing that must not grow, and its limit. */
final class Bounds
{
    /** @var array<string, array{peak: int, limit: int}> */
    private array $gauges = [];

    public function atMost(string $what, int $value, int $limit): void
    {
        $this->gauges[$what] = ['peak' => max($value, $this->gauges[$what]['peak'] ?? 0), 'limit' => $limit];
    }

    /** The limit is the first value plus $growth. */
    public function steady(string $what, int $value, int $growth): void
    {
        $this->atMost($what, $value, $this->gauges[$what]['limit'] ?? $value + $growth);
    }

    /** @return list<string> What is wrong */
    public function audit(): array
    {
        $passed = array_filter($this->gauges, static fn ($gauge) => $gauge['peak'] > $gauge['limit']);
        return array_map(static fn ($what) => "Out of bounds: $what", array_keys($passed));
    }

    /** @return array<string, string> */
    public function peaks(): array
    {
        ksort($this->gauges);
        return array_map(static fn ($gauge) => "{$gauge['peak']} (limit {$gauge['limit']})", $this->gauges);
    }
}
