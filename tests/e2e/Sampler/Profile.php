<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

/** Answers questions about what a scenario's profile() reported. */
final class Profile
{
    /** @var list<array{list<string>, int}> Each node's path, outermost first, and its self ticks. */
    private array $nodes = [[[], 0]];

    public readonly array $data;

    public function __construct(public readonly array $report)
    {
        $this->data = $report['profile'];
        foreach ($this->data['stacks'] as [$parent, $frame, $ticks]) {
            $this->nodes[] = [[...$this->nodes[$parent][0], $this->data['frames'][$frame]['function']], $ticks];
        }
    }

    /** The percentage of all ticks that were booked in or under these functions, each calling the next. */
    public function share(string ...$chain): float
    {
        $ticks = 0;
        foreach ($this->nodes as [$path, $self]) {
            $ticks += str_contains("\n" . implode("\n", $path) . "\n", "\n" . implode("\n", $chain) . "\n") ? $self : 0;
        }

        return 100 * $ticks / ($this->data['sample_count'] + $this->data['dropped']);
    }

    /** The percentage of the unit's CPU time that a metered function took, by the kernel's account. */
    public function trueShare(string $function): float
    {
        return 100 * $this->report['truth'][$function] / $this->report['cpu_ms'];
    }

    public function bookedMs(): float
    {
        return $this->data['sample_count'] * $this->data['period_ns'] / 1e6;
    }

    public function waitMs(string $function): float
    {
        $isIts = fn (array $wait): bool => $this->data['frames'][$wait['frame_id']]['function'] === $function;

        return array_sum(array_column(array_filter($this->data['top_waits'], $isIts), 'wait_ns')) / 1e6;
    }

    /** As laravel-telemetry computes it. */
    public function confidence(): float
    {
        return ($this->data['sample_count'] - $this->data['timer_overruns'] - $this->data['deferred_samples'])
            / ($this->data['sample_count'] + $this->data['dropped']);
    }

    /** @return list<string> */
    public function functions(): array
    {
        return array_column($this->data['frames'], 'function');
    }
}
