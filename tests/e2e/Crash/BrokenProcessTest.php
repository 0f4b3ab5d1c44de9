<?php

declare(strict_types=1);

namespace Cbox\Tests\Crash;

use Cbox\Tests\Support\Build;

/** The handler runs in a process whose heap, loader or frames may be what broke. */
final class BrokenProcessTest extends CrashTestCase
{
    public static function brokenStates(): iterable
    {
        if (!Build::usesMusl()) {
            yield 'inside malloc, with its lock held' => ['fault_in_malloc', '~^#0 .*/libc\.so~'];
        }
        yield 'inside dlopen' => ['fault_in_dlopen', '~^#0 crash_while_loading at .*/ld-(linux|musl)~s'];
        yield 'the unwinder hangs' => ['fault_with_loader_locked', '~^#0 ~'];
        yield 'the unwinder faults' => ['fault_with_loader_corrupt', '~^#0 ~'];
    }

    /** @dataProvider brokenStates */
    public function testProcessStillDiesAndLeavesItsPhpStack(string $fault, string $nativeStack): void
    {
        $result = $this->assertEndsAsWithoutUs(
            "function guilty() { $fault(\$GLOBALS['argv'][1]); } guilty();",
            args: [Build::fixture('constructor')],
        );

        self::assertSame(SIGSEGV, $result->signal);
        $crash = $this->onlyCrash();
        self::assertSame([$fault, 'guilty', '{main}'], $crash->functions());
        self::assertMatchesRegularExpression($nativeStack, $crash->attributes['crash.native_stack']);
    }

    public function testFaultInTheHandlerDoesNotReplaceTheFirstOne(): void
    {
        $this->withFaults('fault_with_loader_corrupt();');

        self::assertSame('0x0', $this->onlyCrash()->attributes['crash.fault_address']);
    }

    public static function brokenChains(): iterable
    {
        yield 'corrupt' => ['fault_with_corrupt_frames'];
        yield 'cyclic' => ['fault_with_cyclic_frames'];
    }

    /** @dataProvider brokenChains */
    public function testBrokenFrameChainGivesAPartialStack(string $fault): void
    {
        $this->assertEndsAsWithoutUs("function guilty() { $fault(); } guilty();");

        $crash = $this->onlyCrash();
        self::assertSame([$fault, 'guilty'], array_slice($crash->functions(), 0, 2));
        self::assertStringContainsString('... partial', $crash->attributes['exception.stacktrace']);
        self::assertStringStartsWith('#0 write_to_null at ', $crash->attributes['crash.native_stack']);
    }

    public function testFaultOnAnotherThreadIsNotBlamedOnPhpCode(): void
    {
        $this->assertEndsAsWithoutUs('function innocent() { fault_on_other_thread(); } innocent();');

        $crash = $this->onlyCrash();
        self::assertSame([], $crash->functions());
        self::assertStringStartsWith('#0 write_to_null at ', $crash->attributes['crash.native_stack']);
    }

    public function testFaultOnAnotherThreadIsCountedIfThereIsNoRoomForASlot(): void
    {
        $inside = $this->mountNamespace("mount -t tmpfs -o size=64k tmpfs $this->spool");

        self::assertSame(SIGSEGV, $this->withFaults('fault_on_other_thread();', wrapper: $inside)->signal);

        $dropped = self::only('spool.dropped', $this->events(wrapper: $inside))->attributes;
        self::assertSame(['crash', 1], [$dropped['spool.kind'], $dropped['spool.count']]);
    }

    public function testHandlerHasARoomyStackAndBlocksTheSamplersSignal(): void
    {
        [$setup, $signal] = $this->withFaults(
            'echo json_encode([fault_handler_setup(), cbox_telemetry_status()["timer_signal"]]);',
        )->json();

        self::assertGreaterThan($setup['kernel_minimum'] + 64 * 1024, $setup['stack']);
        self::assertContains($signal, $setup['blocked']);
        self::assertContains(SIGPROF, $setup['blocked']);
    }

    public function testFastTicksDoNotDisturbASlowHandler(): void
    {
        $result = $this->withFaults('cbox_telemetry_begin(["period_us" => 100]); fault_with_loader_locked();');

        self::assertSame(SIGSEGV, $result->signal);
        self::assertSame(['fault_with_loader_locked', '{main}'], $this->onlyCrash()->functions());
    }
}
