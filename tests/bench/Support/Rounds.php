<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** Measures every variant once in each round, in a new order, so that drift cancels within a round. */
final class Rounds
{
    public const BASELINE = 'baseline';
    public const REPEAT = 'baseline-again';

    /** @var list<array<string, float>> */
    private array $rounds = [];

    /**
     * @param list<string> $variants Beside the two baselines.
     * @param callable(list<string>): list<float> $measure Gives each variant's cost, in the order asked.
     */
    public function add(int $count, array $variants, callable $measure): self
    {
        $order = [self::BASELINE, self::REPEAT, ...$variants];
        $measure($order); // Warms up.
        for ($round = 0; $round < $count; $round++) {
            shuffle($order);
            $this->rounds[] = array_combine($order, $measure($order));
        }

        return $this;
    }

    /** @param callable(array<string, float>): float $figure Of one round. */
    public function estimate(callable $figure): Estimate
    {
        return Estimate::of(array_map($figure, $this->rounds));
    }

    public function baseline(): float
    {
        return $this->estimate(static fn (array $round): float => $round[self::BASELINE])->value;
    }

    public function added(string $variant): Estimate
    {
        return $this->estimate(static fn (array $round): float => self::excess($round, $variant));
    }

    /** What `$variant` adds, less `$share` of what `$peer` adds. */
    public function addedPercent(string $variant, string $peer = self::REPEAT, float $share = 0): Estimate
    {
        $percent = $this->baseline() / 100;

        return $this->estimate(static fn (array $round): float =>
            (self::excess($round, $variant) - $share * self::excess($round, $peer)) / $percent);
    }

    /** @param array<string, float> $round */
    private static function excess(array $round, string $variant): float
    {
        $baseline = $variant === self::REPEAT
            ? $round[self::BASELINE]
            : ($round[self::BASELINE] + $round[self::REPEAT]) / 2;

        return $round[$variant] - $baseline;
    }
}
