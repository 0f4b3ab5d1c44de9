<?php

declare(strict_types=1);

namespace Cbox\Tests\Killed;

use Cbox\Tests\Support\Wait;

final class NoFalseAlarmTest extends KilledCase
{
    private const WAITING = 'cbox_telemetry_begin(); echo "open"; fgets(STDIN); posix_kill(getmypid(), SIGKILL);';

    public static function endings(): iterable
    {
        yield 'the end of the script' => ['', 0];
        yield 'exit' => ['exit(3);', 3];
        yield 'an uncaught exception' => ['throw new Error();', 255];
        yield 'a fatal error' => ['str_repeat("x", 1 << 30);', 255];
        yield 'a fatal error at shutdown' => ['register_shutdown_function(fn () => str_repeat("x", 1 << 30));', 255];
        yield 'pcntl_exec' => ['pcntl_exec("/bin/sh", ["-c", "exit 4"]);', 4];
        yield 'a forked child that exits' => ['pcntl_fork() === 0 ? exit() : pcntl_wait($status);', 0];
        yield 'a forked child that exits in its own unit' => ['pcntl_fork() === 0 ? cbox_telemetry_begin() : pcntl_wait($status);', 0];
        yield 'a forked child that is killed' => ['pcntl_fork() === 0 ? posix_kill(getmypid(), SIGKILL) : pcntl_wait($status);', 0];
        yield 'a handled SIGTERM' => ['pcntl_async_signals(true); pcntl_signal(SIGTERM, fn () => exit(5)); posix_kill(getmypid(), SIGTERM);', 5];
        yield 'a kill between units' => ['cbox_telemetry_finish(0); posix_kill(getmypid(), SIGKILL);', null];
    }

    /** @dataProvider endings */
    public function testAnOrderlyEndGivesNoEvent(string $code, ?int $exitCode): void
    {
        self::assertSame($exitCode, $this->php("cbox_telemetry_begin(); $code", self::INI)->exitCode);
        self::assertSame([], $this->events());
    }

    public function testALiveProcessInAnotherPidNamespaceGivesNoEvent(): void
    {
        // The shell is the namespace's init, which could not kill itself.
        $unshare = $this->requireWrapper(['unshare', '--pid', '--fork', 'sh', '-c', '"$@"; true', 'sh']);
        $this->assertReportedOnlyOnceDead($unshare, []);
    }

    public function testADrainInAnotherPidNamespaceSeesNoDeath(): void
    {
        $this->assertReportedOnlyOnceDead([], $this->requireWrapper(['unshare', '--pid', '--fork', '--mount-proc']));
    }

    public function testALiveProcessWithItsSpoolOnOverlayfsGivesNoEvent(): void
    {
        $layers = self::makeSharedDirectory("$this->scratch/layers");
        $mounts = "mount -t tmpfs none $layers; (cd $layers; mkdir lower upper work;"
            . " mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none $this->spool)";
        $this->requireWrapper(['unshare', '--mount', 'sh', '-ec', $mounts]);
        $inside = $this->mountNamespace($mounts);
        $this->assertReportedOnlyOnceDead($inside, $inside);
    }

    public function testAStoppedProcessGivesNoEvent(): void
    {
        $process = $this->startPhp(self::WAITING, self::INI);
        $process->waitForOutput('open');
        $process->signal(SIGSTOP);
        self::waitForState($process->pid, 'T');

        self::assertSame([], $this->events());
    }

    public function testKillingAnIdleWorkerGivesNoEvent(): void
    {
        $fpm = $this->fpm(ini: self::INI);
        $script = $this->script('echo getmypid();');
        $worker = $fpm->request($script)->json();
        self::waitForState($worker, 'S');
        posix_kill($worker, SIGKILL);
        Wait::until(fn () => str_contains($fpm->log(), "child $worker exited"), 'its end');

        self::assertNotSame($worker, $fpm->request($script)->json());
        self::assertSame([], $this->events());
    }

    public function testRecycledWorkersGiveNoEvent(): void
    {
        $fpm = $this->fpm(['www' => ['pm.max_requests' => 2]], self::INI);
        $script = $this->script('echo getmypid();');
        $workers = array_map(fn () => $fpm->request($script)->json(), range(1, 8));
        $fpm->stop();

        self::assertCount(4, array_unique($workers));
        self::assertSame([], $this->events());
    }

    public function testAReloadThatLetsARequestFinishGivesNoEvent(): void
    {
        $fpm = $this->fpm(ini: self::INI, global: ['process_control_timeout' => 60]);
        $request = $fpm->send($this->script("while (!file_exists('$this->scratch/go')) { usleep(5000); } echo 'done';"));
        $this->waitForStack('usleep');
        $fpm->master->signal(SIGUSR2);
        Wait::until(fn () => str_contains($fpm->log(), 'Reloading in progress'), 'the reload');
        $this->file('go', '');

        self::assertSame('done', $request->response()->ok()->body);
        $fpm->request($this->script(''))->ok();
        self::assertSame([], $this->events());
    }

    public function testTenThousandShortProcessesLeaveNoPileOfSlots(): void
    {
        // Forked, and ended with no shutdown, which is what makes so many affordable.
        $claimed = $this->php('
            for ($i = $claimed = 0; $i < 10_000; $i++) {
                if (pcntl_fork() === 0) {
                    $hasSlot = cbox_telemetry_status()["crash_recorder"] === "armed";
                    posix_kill(posix_getpid(), $hasSlot ? SIGKILL : SIGTERM);
                }
                pcntl_wait($status);
                $claimed += pcntl_wtermsig($status) === SIGKILL;
            }
            echo $claimed;
        ', self::INI, timeout: 300)->json();
        for ($i = 0; $i < 20; $i++) {
            $this->php('cbox_telemetry_begin();', self::INI)->ok();
        }

        self::assertSame(10_000, $claimed);
        self::assertCount(2, glob("$this->spool/*/slots/*"), 'As many as ever ran at once');
        self::assertSame([], $this->events());
    }

    private static function waitForState(int $pid, string $state): void
    {
        Wait::until(fn () => str_contains(file_get_contents("/proc/$pid/stat"), ") $state "), "state $state");
    }

    /** Another worker and a drain both look at the slot, first while its process lives. */
    private function assertReportedOnlyOnceDead(array $aroundProcess, array $aroundOthers): void
    {
        $process = $this->startPhp(self::WAITING, self::INI, wrapper: $aroundProcess);
        $process->waitForOutput('open');
        $this->php('cbox_telemetry_begin();', self::INI, wrapper: $aroundOthers)->ok();
        self::assertSame([], $this->events(wrapper: $aroundOthers));

        $process->wait();
        self::only('process.killed', $this->events(wrapper: $aroundOthers));
    }
}
