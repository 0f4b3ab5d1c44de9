<?php

declare(strict_types=1);

namespace Cbox\Laravel\Testing;

use Cbox\Laravel\Extension;
use PHPUnit\Framework\Assert;

/** Remembers what the extension would have been told. Telemetry::fake() installs one. */
final class FakeExtension extends Extension
{
    /** @var array<int, array<string, string>> By handle: each unit's `unit`, `name`, ids and service. */
    private array $units = [];

    /** @var list<string> */
    private array $breadcrumbs = [];

    /** @var array<string, string> Outlasts units, as in the extension. */
    private array $stamp = [];

    private int $open = 0;

    public function openUnit(): array
    {
        return [$this->open, false];
    }

    public function begin(array $context): int
    {
        $this->open = count($this->units) + 1;
        $this->units[$this->open] = [];
        $this->annotate($context);

        return $this->open;
    }

    public function finish(int $handle): void
    {
        if ($handle === $this->open || $handle === 0) {
            $this->open = 0;
        }
    }

    public function annotate(array $context): void
    {
        $given = array_filter($context, static fn (?string $value): bool => $value !== null && $value !== '');
        $this->stamp = array_intersect_key($given, array_flip(['service', 'service_version', 'environment']))
            + $this->stamp;
        if ($this->open !== 0) {
            $this->units[$this->open] = $given + $this->stamp + $this->units[$this->open];
        }
    }

    public function breadcrumb(string $label): void
    {
        $this->breadcrumbs[] = $label;
    }

    /** @return list<array<string, string>> */
    public function units(): array
    {
        return array_values($this->units);
    }

    /** @param string $type http, queue, command or schedule */
    public function assertUnit(string $type, string $name): void
    {
        $seen = array_map(static fn (array $unit): string => "{$unit['unit']} " . ($unit['name'] ?? ''), $this->units);

        Assert::assertContains("$type $name", $seen, 'The units were: ' . implode(', ', $seen));
    }

    public function assertNoUnitOpen(): void
    {
        Assert::assertNull($this->units[$this->open] ?? null, 'A unit is still open.');
    }

    public function assertBreadcrumb(string $label): void
    {
        Assert::assertContains($label, $this->breadcrumbs, 'There were only: ' . implode(', ', $this->breadcrumbs));
    }
}
