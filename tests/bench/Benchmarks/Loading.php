<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Estimate;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Profiler;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;
use Cbox\Bench\Support\Workload;

/** What it costs to have the extension loaded, and its thread started, while no unit is open. */
final class Loading
{
    public static function run(Lab $lab): void
    {
        // Each process has its own luck with memory layout, so a set of processes is one observation.
        $added = [];
        $steps = null;
        for ($set = $lab->scaled(30); $set > 0; $set--) {
            $processes = array_map(
                static fn (array $options): Process => new Process($lab->script($options, 'units', Workload::TWIG)),
                [Rounds::BASELINE => [], Rounds::REPEAT => [], Profiler::OURS => $lab->ours],
            );
            $steps ??= Units::calibrate($processes[Rounds::BASELINE], 5);
            $processes[Profiler::OURS]->ask([1, [Profiler::OURS]]);

            $rounds = (new Rounds())->add(30, [Profiler::OURS], static fn (array $order): array => array_map(
                static fn (string $variant): float => $processes[$variant]->ask([$steps, [Rounds::BASELINE]])[0],
                $order,
            ));
            $added['noise'][] = $rounds->addedPercent(Rounds::REPEAT)->value;
            $added[Profiler::OURS][] = $rounds->addedPercent(Profiler::OURS)->value;
        }

        Report::title('Added CPU: loaded but idle, against a process without the extension (Twig)');
        foreach ($added as $label => $percents) {
            Report::row($label, Estimate::of($percents)->format('%'));
        }
    }
}
