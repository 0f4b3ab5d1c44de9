<?php

declare(strict_types=1);

namespace Cbox\Tests\Laravel;

use Cbox\Tests\Support\Event;

/** With slow_ms=0, every unit that closes leaves a record. */
final class UnitsTest extends LaravelTestCase
{
    public function testEachJobIsOneUnitHoweverItEndsAndTheWorkerIsNone(): void
    {
        $root = $this->application();
        $this->artisan($root, ['shop:enqueue', 'throw', 'release', 'nest', 'return'])->ok();
        $this->artisan($root, ['queue:work', '--stop-when-empty', '--sleep=0'], self::ALWAYS_SLOW)->ok();

        self::assertSame(array_fill(0, 4, 'queue App\QuickJob'), $this->units());
    }

    public function testAWorkersFirstJobDoesNotInheritAnAutomaticUnit(): void
    {
        $root = $this->application();
        $this->artisan($root, ['shop:enqueue', 'return'])->ok();
        $this->artisan($root, ['queue:work', '--once'], self::ALWAYS_SLOW + ['cbox_telemetry.auto' => 1])->ok();

        self::assertSame(["command $root/artisan", 'queue App\QuickJob'], $this->units());
    }

    public function testACommandThatThrowsIsOneUnitWithAllThatItCalls(): void
    {
        $result = $this->artisan($this->application(), ['shop:import', 'hunter2'], self::ALWAYS_SLOW);

        self::assertSame([1, ['command shop:import']], [$result->exitCode, $this->units()]);
    }

    public function testEachScheduledTaskIsAUnitWithNoArgumentsInItsName(): void
    {
        $this->artisan($this->application(), ['schedule:run'], self::ALWAYS_SLOW)->ok();

        self::assertSame(['schedule failing-task', 'schedule Closure', 'schedule exec'], $this->units());
    }

    public function testEachRequestOfAnOctaneWorkerIsAUnitWithItsOwnTrace(): void
    {
        $root = $this->application();
        if (!is_dir("$root/vendor/laravel/octane")) {
            self::markTestSkipped('Octane is installed only with Laravel 12');
        }
        $paths = ['/connect/1', '/throw', '/missing', '/crash/7'];
        self::assertSame(SIGSEGV, $this->runScript("$root/octane.php", $paths, self::ALWAYS_SLOW)->signal);

        $events = $this->events();
        self::assertSame(['/connect/{count}', '/throw', "$root/octane.php", '/crash/{order}'], self::names($events));
        self::assertSame([1, 2, 3, 4], array_map('intval', array_column($events, 'traceId')));
        self::assertSame(['Shop'], array_unique(array_column(array_column($events, 'resource'), 'service.name')));
    }

    public function testBesideTheSdkItsUnitsAreOnlyNamedAndItsCommandsTakeNoCrashes(): void
    {
        $root = $this->application();
        $env = ['WITH_SDK' => '1'];
        $this->artisan($root, ['shop:enqueue', 'return', 'crash'], self::ALWAYS_SLOW, env: $env)->ok();
        $worker = $this->artisan($root, ['queue:work'], env: $env);
        self::assertStringContainsString('The SDK finished its queue unit', $worker->stdout);

        self::assertSame("Took 0\n", $this->artisan($root, ['telemetry:flush'], env: $env)->ok()->stdout);
        $this->forward($root, $receiver = $this->receiver(), env: $env)->ok();

        $crash = self::only('crash.recorded', $receiver->events());
        self::assertSame(['App\QuickJob', str_repeat('5d', 16)], [$crash->attributes['job.name'], $crash->traceId]);
        self::assertSame('Shop', $crash->resource['service.name']);
        self::assertContains('App\QuickJob::handle', $crash->functions());
    }

    public function testDisabledOrWithoutTheExtensionNothingIsOpenedOrDrained(): void
    {
        $root = $this->application();
        $this->crash($root, 'stays');

        $cases = ['is disabled' => ['env' => ['TELEMETRY_ENABLED' => 'Off']], 'has no cbox' => ['telemetry' => false]];
        foreach ($cases as $warning => $options) {
            $this->artisan($root, ['shop:enqueue', 'return'], self::ALWAYS_SLOW, ...$options)->ok();
            $result = $this->artisan($root, ['telemetry:crashes'], ...$options)->ok();
            self::assertStringContainsString($warning, $result->stdout);
        }
        self::assertSame(['stays'], self::names($this->events()));
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testThePackagesOwnTestsPassWithAndWithoutTheExtension(bool $telemetry): void
    {
        $result = $this->execute([
            ...$this->phpCommand([], [...self::extensions(), 'xml', 'xmlwriter'], $telemetry),
            self::installed() . '/vendor/bin/phpunit',
            '--configuration=' . __DIR__ . '/../../../examples/laravel/phpunit.xml.dist',
        ]);

        self::assertStringContainsString('OK (', $result->ok()->stdout);
    }

    private function units(): array
    {
        return array_map(
            static fn (Event $event) => "{$event->attributes['profile.unit']} {$event->attributes['unit.name']}",
            $this->events(),
        );
    }
}
