<?php

declare(strict_types=1);

namespace Cbox\Tests\Fpm;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Wait;

/** Whatever happens to the spool, requests succeed and status says what is wrong. */
final class SpoolTroubleTest extends FpmTestCase
{
    public function testDiskThatFillsUpLosesSlowRequestsVisiblyButNoCrash(): void
    {
        $inside = $this->smallDisk();
        $fpm = $this->serve(wrapper: $inside);
        $this->statusOf($fpm);
        $this->fill($inside);

        $this->get($fpm, 'keep')->ok();

        $status = $this->statusOf($fpm);
        self::assertSame(1, $status['spool_dropped']);
        self::assertMatchesRegularExpression('/^unavailable: .*: No space left on device$/', $status['spool_status']);

        $this->crashWorker($fpm);
        $this->execute([...$inside, 'rm', "$this->spool/filler"])->ok();
        $events = array_column($this->events(wrapper: $inside), null, 'name');
        self::assertEqualsCanonicalizing(['crash.recorded', 'spool.dropped'], array_keys($events));
        self::assertSame(['fault_null_dereference', 'checkout', '{main}'], $events['crash.recorded']->functions());
        self::assertSame(1, $events['spool.dropped']->attributes['spool.count']);
    }

    public function testCrashLoopOnAFullDiskKeepsTheFirstCrashAndCountsTheRest(): void
    {
        $inside = $this->smallDisk();
        $fpm = $this->serve(wrapper: $inside);
        $this->statusOf($fpm);
        $this->fill($inside);

        $this->crashWorker($fpm);
        $this->crashWorker($fpm);
        $this->crashWorker($fpm);

        $this->execute([...$inside, 'rm', "$this->spool/filler"])->ok();
        $events = $this->events(wrapper: $inside);
        self::assertSame(['crash.recorded', 'spool.dropped'], array_column($events, 'name'));
        [$crash, $dropped] = $events;
        self::assertSame(['fault_null_dereference', 'checkout', '{main}'], $crash->functions());
        self::assertSame(['crash', 2], [$dropped->attributes['spool.kind'], $dropped->attributes['spool.count']]);
    }

    public function testKillInAUnitIsCountedWhenTheProcessFoundNoRoomForASlot(): void
    {
        $inside = $this->smallDisk();
        $this->php('', wrapper: $inside)->ok();
        $this->execute([...$inside, 'sh', '-c', "rm $this->spool/*/slots/*"])->ok();
        $this->fill($inside);
        $kill = 'posix_kill(getmypid(), SIGKILL);';
        $child = 'if (pcntl_fork() === 0) { cbox_telemetry_finish(cbox_telemetry_begin()); exit; } pcntl_wait($s);';

        $counted = ["cbox_telemetry_begin(); $kill", "cbox_telemetry_begin(); $child $kill"];
        $innocent = [
            "cbox_telemetry_finish(cbox_telemetry_begin()); $kill",
            'cbox_telemetry_begin(); pcntl_exec("/bin/true");',
            'cbox_telemetry_begin();',
        ];
        foreach ([...$counted, ...$innocent] as $code) {
            $this->php($code, ['cbox_telemetry.profiler.slow_ms' => -1], extensions: ['pcntl'], wrapper: $inside);
        }

        $this->execute([...$inside, 'rm', "$this->spool/filler"])->ok();
        $dropped = self::only('spool.dropped', $this->events(wrapper: $inside))->attributes;
        self::assertSame(['killed', 2], [$dropped['spool.kind'], $dropped['spool.count']]);
    }

    public function testWorkerThatStartsOnAFullDiskServesAndRecoversWhenThereIsRoom(): void
    {
        $inside = $this->smallDisk();
        $this->fill($inside);
        $fpm = $this->serve(wrapper: $inside);

        $status = $this->get($fpm, 'spin')->json();

        self::assertStringStartsWith('unavailable: ', $status['crash_recorder']);
        self::assertStringEndsWith('No space left on device', $status['spool_status']);

        $this->execute([...$inside, 'rm', "$this->spool/filler"])->ok();
        Wait::until(fn () => $this->statusOf($fpm)['crash_recorder'] === 'armed', 'the recorder');
        self::assertSame($status['pid'], $this->statusOf($fpm)['pid']);
        $this->crashWorker($fpm);
        self::only('crash.recorded', $this->events(wrapper: $inside));
    }

    public function testUnwritableBaseIsNamedInStatusAndWorkersDieAsUsual(): void
    {
        chmod($this->spool, 0555);
        $fpm = $this->serve(['www' => posix_geteuid() === 0 ? self::poolOf('nobody') : []]);

        $this->get($fpm, 'keep')->ok();

        $status = $this->statusOf($fpm);
        self::assertSame('unavailable: directory', $status['crash_recorder']);
        self::assertMatchesRegularExpression(
            "~^unavailable: $this->spool/\d+: Permission denied$~",
            $status['spool_status'],
        );
        self::assertSame([null, null, 1], [$status['spool_path'], $status['crash_path'], $status['spool_dropped']]);
        $this->crashWorker($fpm);
        self::assertStringContainsString('exited on signal 11', $fpm->log());
    }

    public function testBaseThatCannotBeCreatedIsNamedInStatus(): void
    {
        $base = $this->file('a-file', '') . '/spool';

        $status = $this->statusOf($this->serve(ini: ['cbox_telemetry.crash.dir' => $base]));

        self::assertSame("unavailable: $base: Not a directory", $status['spool_status']);
    }

    public function testSpoolThatNobodyDrainsStopsAtItsCapAndStillTakesCrashes(): void
    {
        $fpm = $this->serve(ini: ['cbox_telemetry.spool.max_records' => 5]);
        for ($i = 0; $i < 20; $i++) {
            $this->get($fpm, 'keep')->ok();
        }

        $status = $this->statusOf($fpm);
        self::assertSame(15, $status['spool_dropped']);
        self::assertCount(5, glob("{$status['spool_path']}/pending/*"));

        $this->crashWorker($fpm);
        self::only('crash.recorded', $this->events(['--kind', 'crash']));
        $events = $this->events();
        self::assertCount(5, array_column(array_column($events, 'attributes'), 'profile.unit'));
        $dropped = array_column($events, 'attributes', 'name')['spool.dropped'];
        self::assertSame(['profile', 15], [$dropped['spool.kind'], $dropped['spool.count']]);
    }

    public function testSpoolStopsAtItsByteCap(): void
    {
        $fpm = $this->serve(ini: ['cbox_telemetry.spool.max_bytes' => '16K']);
        for ($i = 0; $i < 20; $i++) {
            $this->get($fpm, 'keep')->ok();
        }

        $status = $this->statusOf($fpm);
        $sizes = array_map('filesize', glob("{$status['spool_path']}/pending/*"));
        self::assertNotEmpty($sizes);
        self::assertLessThanOrEqual(16 * 1024, array_sum($sizes));
        self::assertSame(20 - count($sizes), $status['spool_dropped']);
    }

    public function testSpoolRemovedUnderALiveWorkerComesBack(): void
    {
        $fpm = $this->serve();
        $before = $this->statusOf($fpm);
        Build::remove($this->spool);

        Wait::until(fn () => is_file((string) $this->statusOf($fpm)['crash_path']), 'a new slot');
        $this->crashWorker($fpm);

        self::assertSame($before['pid'], self::only('crash.recorded', $this->events())->attributes['crash.pid']);
    }

    public function testSlotCutShortUnderALiveWorkerDoesNotKillIt(): void
    {
        $fpm = $this->serve();
        $before = $this->statusOf($fpm);

        file_put_contents($before['crash_path'], '');

        self::assertSame($before['pid'], $this->get($fpm, 'spin')->json()['pid']);
    }

    public function testWorkerKilledWhileWritingARecordIsReportedAndBlocksNoOther(): void
    {
        // The rename that would publish the worker's first record becomes a SIGKILL.
        // -D keeps the master our own child: as strace's it would start a new session, and outlive the test.
        $renames = 'rename,renameat,renameat2,link,linkat';
        $strace = ['strace', '-Df', '-o', '/dev/null', '-e', "trace=$renames", '-e', "inject=$renames:signal=KILL"];
        $doomed = $this->serve(wrapper: $this->requireWrapper($strace));
        $this->get($doomed, 'keep');
        Wait::until(fn () => str_contains($doomed->log(), 'SIGKILL'), $doomed->log(...));
        self::assertSame([], glob("$this->spool/*/pending/*"));
        self::assertStringContainsString("fpm is running, pid {$doomed->master->pid}\n", $doomed->log());

        $fpm = $this->serve();
        $this->get($fpm, 'keep')->ok();
        $this->crashWorker($fpm);

        self::assertCount(1, $this->events(['--kind', 'profile']));
        self::only('crash.recorded', $this->events(['--kind', 'crash']));
        self::only('process.killed', $this->events());
    }

    public function testRecordsFollowAChangeOfUser(): void
    {
        $this->requireRoot();
        $fpm = $this->serve();
        $uid = self::uid('nobody');

        $fpm->request($this->script("posix_seteuid($uid); cbox_telemetry_begin(); fault_abort();"));

        self::only('crash.recorded', $this->waitForEvents(1, ['--kind', 'crash'], user: 'nobody'));
        self::assertSame([], $this->events(['--kind', 'crash']));
        self::assertSame([], $this->events(['--kind', 'killed']));
    }

    /** A wrapper under which the spool is a file system of 1 MiB. */
    private function smallDisk(): array
    {
        return $this->mountNamespace("mount -t tmpfs -o size=1m tmpfs $this->spool");
    }

    private function fill(array $inside): void
    {
        $result = $this->execute([...$inside, 'dd', 'if=/dev/zero', "of=$this->spool/filler", 'bs=4k', 'count=512']);
        self::assertStringContainsString('No space left', $result->stderr);
    }
}
