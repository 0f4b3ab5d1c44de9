<?php

declare(strict_types=1);

namespace Cbox\Tests\Threads;

use Cbox\Tests\Support\Build;

/**
 * A process with many units open ends abruptly.
 *
 * @group unsanitized
 */
final class DeathTest extends ThreadsCase
{
    /** Two threads are blocked inside a unit, and one is idle, when the culprit runs. */
    private const CROWD = '
        function first() { block("first"); }
        function second() { block("second"); }
        function idle() {}
        function gather() {
            host_start("first");
            host_start("second");
            together(["idle"], 1, "stays");
            await_blocked("first", "second");
        }
    ';
    private const BYSTANDERS = ['process.killed first: time_nanosleep block', 'process.killed second: time_nanosleep block'];

    public static function faults(): iterable
    {
        yield 'a null pointer' => ['fault_null_dereference', SIGSEGV, ''];
        yield 'abort()' => ['fault_abort', SIGABRT, ''];
        yield 'a stack overflow' => ['fault_stack_overflow', SIGSEGV, ''];
        yield "on the host's small signal stack" => ['fault_stack_overflow', SIGSEGV, 'go'];
    }

    /** @dataProvider faults */
    public function testOneThreadCrashesAndTheOthersUnitsAreKilled(string $fault, int $signal, string $manner): void
    {
        $result = $this->host(self::CROWD . "
            function culprit() { cbox_telemetry_begin(['name' => 'guilty']); $fault(); }
            function main() { gather(); together(['culprit'], 1, '$manner'); }
        ");

        self::assertSame($signal, $result->signal);
        $crash = self::only('crash.recorded', $this->events(['--keep', '--kind', 'crash']));
        self::assertMatchesRegularExpression('~/faults\.so.*\n#\d~', $crash->attributes['crash.native_stack']);
        self::assertSame(["crash.recorded guilty: $fault culprit", ...self::BYSTANDERS], $this->deaths());
    }

    public static function hostHandlers(): iterable
    {
        yield 'none' => [false];
        yield 'one that ends the process' => [true];
    }

    /** @dataProvider hostHandlers */
    public function testThreadsThatCrashAtOnceGiveOneRecord(bool $hostHasHandler): void
    {
        $result = $this->host('
            function culprit() { reach(uniqid(more_entropy: true)); while (count(glob("reached-*")) < 6); fault_null_dereference(); }
            function main() { together(array_fill(0, 6, "culprit")); }
        ', extensions: $hostHasHandler ? [Build::fixture('host')] : [], env: ['HOST_HANDLER' => 'default']);

        self::assertSame(SIGSEGV, $result->signal);
        self::assertSame(['crash.recorded -: fault_null_dereference culprit'], $this->deaths());
    }

    public function testAKillGivesARecordForEachOpenUnit(): void
    {
        $host = $this->startHost(self::CROWD . 'function main() { gather(); echo "ready"; sleep(1000); }');
        $host->waitForOutput('ready');
        self::assertSame([], $this->events(), 'It is still alive');
        $host->signal(SIGKILL);
        $host->wait();

        self::assertSame(self::BYSTANDERS, $this->deaths());
    }

    public function testAFaultOnAThreadThatIsNotPhpsIsBlamedOnNoUnit(): void
    {
        $result = $this->host(self::CROWD . 'function main() { gather(); fault_on_other_thread(); }');

        self::assertSame(SIGSEGV, $result->signal);
        $crash = self::only('crash.recorded', $this->events(['--keep', '--kind', 'crash']));
        self::assertStringStartsWith('#0 write_to_null at ', $crash->attributes['crash.native_stack']);
        self::assertSame(['crash.recorded -: ', ...self::BYSTANDERS], $this->deaths());
    }

    public function testAFaultAfterTheLastOfPhpsThreadsHasEndedIsRecorded(): void
    {
        $result = $this->host('function main() {}', env: ['HOST_THEN' => 'fault']);

        self::assertSame(SIGSEGV, $result->signal);
        self::assertSame(['crash.recorded -: '], $this->deaths());
    }

    public static function recoveries(): iterable
    {
        yield 'by returning' => ['return'];
        yield 'by siglongjmp' => ['longjmp'];
    }

    /** @dataProvider recoveries */
    public function testAFaultThatTheHostRecoversFromLeavesOnlyALaterCrash(string $way): void
    {
        $result = $this->host('
            function lucky() { host_recover_from_fault(); for ($i = 0; $i < 2; $i++); }
            function main() {
                together(["lucky"], 3, "stays");
                fault_null_dereference();
            }
        ', extensions: [Build::fixture('host')], env: ['HOST_HANDLER' => $way]);

        self::assertSame(SIGSEGV, $result->signal);
        self::assertSame(['crash.recorded -: fault_null_dereference main'], $this->deaths());
    }

    public function testThreadsThatRunOnDoNotWithdrawAnothersCrash(): void
    {
        $result = $this->host('
            function busy() { while (true) { cbox_telemetry_begin(["period_us" => 100]); reach("busy"); work(3); } }
            function main() { host_start("busy"); await("busy"); fault_with_loader_locked(); }
        ');

        self::assertSame(SIGSEGV, $result->signal);
        $crash = self::only('crash.recorded', $this->events(['--kind', 'crash']));
        self::assertSame('fault_with_loader_locked', $crash->functions()[0]);
    }

    public function testACrashInAForkedChildLeavesTheParentsThreadsAlone(): void
    {
        $host = $this->startHost(self::CROWD . '
            function main() { gather(); fault_in_forked_child(); echo "ready"; sleep(1000); }
        ');
        $host->waitForOutput('ready');

        self::assertSame(['crash.recorded -: fault_in_forked_child main'], $this->deaths());
    }

    public function testAChildOfAThreadWithASmallSignalStackCanTakeASlotAsItCrashes(): void
    {
        // The second child finds the first one's crash in the slot, and has to publish it.
        $this->host('
            function twice() { fault_in_forked_child(); fault_in_forked_child(); }
            function main() { together(["twice"], 1, "go"); }
        ')->ok();

        self::assertSame(array_fill(0, 2, 'crash.recorded -: fault_in_forked_child twice'), $this->deaths());
    }

    public function testACrashWithNoRoomForASlotIsCountedOnASmallSignalStack(): void
    {
        $inside = $this->mountNamespace("mount -t tmpfs -o size=64k tmpfs $this->spool");

        $result = $this->host('function main() { together(["fault_null_dereference"], 1, "go"); }', wrapper: $inside);

        self::assertSame(SIGSEGV, $result->signal);
        self::assertSame(1, self::only('spool.dropped', $this->events(wrapper: $inside))->attributes['spool.count']);
    }

    public function testAChildThatLivesOnKeepsNoneOfTheThreadsSlots(): void
    {
        $this->host(self::CROWD . '
            function main() {
                gather();
                if (pcntl_fork() === 0) { reach("child"); sleep(60); }
                await("child");
                posix_kill(getmypid(), SIGKILL);
            }
        ', extensions: ['pcntl']);

        self::assertSame(self::BYSTANDERS, $this->deaths());
    }

    public function testSlotsThatAreCutDoNotEndTheProcess(): void
    {
        $host = $this->startHost(self::CROWD . '
            function main() {
                gather();
                foreach (glob(cbox_telemetry_status()["spool_path"] . "/slots/*") as $slot) fclose(fopen($slot, "w"));
                usleep(400000);
                cbox_telemetry_breadcrumb("after");
                echo "alive";
                sleep(1000);
            }
        ');

        self::assertSame('alive', $host->waitForOutput('alive'));
    }
}
