<?php

declare(strict_types=1);

namespace Cbox\Tests\Neighbours;

use Cbox\Tests\Sampler\Profile;
use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;

/** Runs code that can use work.inc beside another extension, in each order of loading, with the tracer off and on. */
abstract class NeighboursCase extends TestCase
{
    public static function setups(): iterable
    {
        foreach (['ours first' => true, 'ours last' => false] as $order => $isFirst) {
            yield $order => [['isFirst' => $isFirst, 'traces' => false]];
            yield "$order, with the tracer" => [['isFirst' => $isFirst, 'traces' => true]];
        }
    }

    /** One that tests/fetch-neighbours has unpacked. */
    protected static function unpacked(string $name): string
    {
        $path = getenv('CBOX_NEIGHBOURS') . "/$name.so";
        return is_file($path) ? $path : self::markTestSkipped("There is no $name.so: see tests/fetch-neighbours");
    }

    protected function beside(string $neighbour, array $setup, string $code, array $ini = []): Result
    {
        $pair = $setup['isFirst'] ? [Build::extension(), $neighbour] : [$neighbour, Build::extension()];
        $ini += ['cbox_telemetry.tracer.enabled' => $setup['traces'], 'auto_prepend_file' => __DIR__ . '/work.inc'];

        return $this->php($code, $ini, extensions: [Build::fixture('faults'), ...$pair]);
    }

    /** Judges what work() returned. */
    protected static function assertWeWorked(array $setup, array $report): void
    {
        $profile = new Profile($report);
        self::assertSame(249500, $report['sum']);
        self::assertGreaterThan(50, $profile->share('work', 'compute'));
        self::assertGreaterThan(0, $profile->share('compute', 'branch'));
        self::assertGreaterThan(0, $profile->waitMs('usleep'));
        self::assertSame(1, $report['operations']['stream.connect']['count']);
        if ($setup['traces']) {
            self::assertSame(2, $report['trace']['branch']['stats']['calls']);
            self::assertSame(1000, $report['trace']['branch']['callees']['leaf']['stats']['calls']);
        }
    }

    /** For code that printed JSON and then called crash() from its top level. Returns what it printed. */
    protected function assertCrashWasRecorded(Result $result): array
    {
        self::assertSame([SIGSEGV, ''], [$result->signal, $result->stderr], (string) $result);
        $crash = self::only('crash.recorded', $this->events(['--kind', 'crash']));
        self::assertSame(['fault_null_dereference', 'crash', '{main}'], $crash->functions());
        self::assertStringContainsString('faults.so', $crash->attributes['crash.native_stack']);
        self::assertSame([], $this->events(['--kind', 'killed']));

        return json_decode($result->stdout, true, flags: JSON_THROW_ON_ERROR);
    }
}
