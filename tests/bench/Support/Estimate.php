<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** A figure and the half-width of its 95% confidence interval. */
final class Estimate
{
    private const TRIM = 0.2;

    public function __construct(public readonly float $value, public readonly float $margin)
    {
    }

    /**
     * The trimmed mean, which a round that the host interrupted cannot move, with Tukey and McLaughlin's interval.
     *
     * @param list<float> $values At least three.
     */
    public static function of(array $values): self
    {
        sort($values);
        $count = count($values);
        $cut = (int) ($count * self::TRIM);
        $kept = array_slice($values, $cut, $count - 2 * $cut);

        $winsorized = [...array_fill(0, $cut, $kept[0]), ...$kept, ...array_fill(0, $cut, end($kept))];
        $centre = array_sum($winsorized) / $count;
        $squares = array_sum(array_map(static fn (float $value): float => ($value - $centre) ** 2, $winsorized));
        $freedom = count($kept) - 1;
        $student = 1.96 + 2.37 / $freedom + 2.82 / $freedom ** 2 + 3.4 / $freedom ** 3;

        return new self(array_sum($kept) / count($kept), $student * sqrt($squares / (count($kept) * $freedom)));
    }

    public function format(string $unit, int $decimals = 2): string
    {
        return sprintf("%.{$decimals}f ± %.{$decimals}f %s", $this->value, $this->margin, $unit);
    }

    public function judgeAtMost(float $limit): string
    {
        $verdict = $this->value <= $limit ? 'met' : 'MISSED';

        return abs($this->value - $limit) < $this->margin ? "$verdict, but within the margin" : $verdict;
    }
}
