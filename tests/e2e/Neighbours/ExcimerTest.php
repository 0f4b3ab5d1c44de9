<?php

declare(strict_types=1);

namespace Cbox\Tests\Neighbours;

/** Excimer raises the same VM interrupt as we do, from timers and threads of its own. */
final class ExcimerTest extends NeighboursCase
{
    /** @dataProvider setups */
    public function testItsProfilersAndTimerRunWithOurs(array $setup): void
    {
        $result = $this->beside(self::unpacked('excimer'), $setup, <<<'PHP'
            foreach ([EXCIMER_REAL, EXCIMER_CPU] as $clock) {
                $profiler = $profilers[] = new ExcimerProfiler();
                $profiler->setEventType($clock);
                $profiler->setPeriod(0.002);
                $profiler->start();
            }
            $rings = 0;
            $timer = new ExcimerTimer();
            $timer->setPeriod(0.005);
            $timer->setCallback(function () use (&$rings) { $rings++; });
            $timer->start();

            $report = work(function () use (&$rings, $profilers) {
                return $rings >= 5 && count($profilers[0]->getLog()) >= 10 && count($profilers[1]->getLog()) >= 10;
            });
            echo json_encode([$report, array_map(fn ($each) => $each->getLog()->formatCollapsed(), $profilers)]);
            crash();
            PHP);

        [$report, [$wall, $cpu]] = $this->assertCrashWasRecorded($result);
        self::assertWeWorked($setup, $report);
        self::assertStringContainsString('work;compute;branch', $wall);
        self::assertStringContainsString('work;compute;branch', $cpu);
    }

    /** @dataProvider setups */
    public function testExceptionFromItsTimerEndsALoopThatWeSample(array $setup): void
    {
        $result = $this->beside(self::unpacked('excimer'), $setup, <<<'PHP'
            $timer = new ExcimerTimer();
            $timer->setInterval(0.02);
            $timer->setCallback(fn () => throw new Exception('Too long'));
            try {
                $timer->start();
                work(fn () => false);
            } catch (Exception $timeout) {
                echo json_encode([$timeout->getMessage(), work(fn () => true)]);
            }
            PHP)->json();

        self::assertSame('Too long', $result[0]);
        self::assertWeWorked($setup, $result[1]);
    }
}
