<?php

declare(strict_types=1);

namespace Cbox\Tests\Fpm;

use Cbox\Tests\Support\Wait;

/** The master loads the extension and may run preload scripts, but only workers sample and record. */
final class MasterTest extends FpmTestCase
{
    public static function masters(): iterable
    {
        yield 'root master, preloading in a child' => ['root', 'daemon'];
        yield 'root master, preloading itself' => ['root', 'root'];
        yield 'non-root master' => ['nobody', null];
    }

    /** @dataProvider masters */
    public function testTimerAndSlotBelongToTheWorkerAfterPreloading(string $master, ?string $preloader): void
    {
        $preload = $this->script('function preloaded() {} cbox_telemetry_begin(); usleep(2000);');
        $fpm = $this->serve(
            ['www' => $master === 'root' ? self::poolOf('nobody') : []],
            ['opcache.preload' => $preload, 'opcache.preload_user' => $preloader],
            user: $master,
        );

        $worker = $this->get($fpm, 'spin')->json();

        self::assertTrue($worker['preloaded']);
        self::assertSame("$this->spool/" . self::uid('nobody'), $worker['spool_path']);
        self::assertSame([$worker['spool_path']], glob("$this->spool/*"));
        self::assertCount(1, glob("/proc/{$fpm->master->pid}/task/*"));
        self::assertStringNotContainsString("$this->spool/", file_get_contents("/proc/{$fpm->master->pid}/maps"));

        $this->crashWorker($fpm);
        $crash = self::only('crash.recorded', $this->events(user: 'nobody'));
        self::assertSame($worker['pid'], $crash->attributes['crash.pid']);
    }

    public function testReloadKeepsRecordsAndAddsNone(): void
    {
        $fpm = $this->serve(global: ['process_control_timeout' => 30]);
        $this->crashWorker($fpm);

        $pids = [];
        for ($i = 0; $i < 3; $i++) {
            $pids[] = $this->get($fpm, 'spin')->json()['pid'];
            $this->statusOf($fpm);
            $fpm->reload();
        }
        $this->crashWorker($fpm);

        self::assertCount(3, array_unique($pids));
        self::assertSame(0, $fpm->stop()->status);
        self::assertSame(2, substr_count($fpm->log(), 'SIGSEGV'), $fpm->log());
        self::assertSame(['crash.recorded', 'crash.recorded'], array_column($this->events(), 'name'));
    }

    public function testRecycledWorkersExitCleanlyAndLeaveNoPileOfSlots(): void
    {
        $fpm = $this->serve(['www' => ['pm.max_requests' => 1]]);

        $workers = array_map(fn () => $this->get($fpm, 'spin')->json(), range(1, 5));

        Wait::until(fn () => substr_count($fpm->log(), 'exited with code 0') === 5, $fpm->log(...));
        self::assertCount(5, array_unique(array_column($workers, 'pid')));
        self::assertCount(1, array_unique(array_column($workers, 'crash_path')));
        self::assertSame([], $this->events());
    }
}
