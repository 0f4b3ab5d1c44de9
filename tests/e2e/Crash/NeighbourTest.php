<?php

declare(strict_types=1);

namespace Cbox\Tests\Crash;

use Cbox\Tests\Support\Build;

/** Other native code in the process: signal handlers that were there first, and C++ exceptions. */
final class NeighbourTest extends CrashTestCase
{
    public static function recoveries(): iterable
    {
        yield 'by returning' => ['return'];
        yield 'by siglongjmp' => ['longjmp'];
    }

    /** @dataProvider recoveries */
    public function testFaultThatTheHostRecoversFromIsNoCrash(string $way): void
    {
        $result = $this->assertEndsAsWithoutUs(
            'echo json_encode([host_recover_from_fault(), host_recover_from_fault()]);',
            ...self::host($way),
        );

        self::assertSame([true, true], $result->json());
        self::assertSame([], $this->events());
    }

    /** @dataProvider recoveries */
    public function testRecoveredFaultIsNotReportedWhenTheProcessIsKilledLater(string $way): void
    {
        $this->withFaults('host_recover_from_fault(); posix_kill(getmypid(), SIGKILL);', ...self::host($way));

        self::assertSame([], $this->events());
    }

    /** @dataProvider recoveries */
    public function testRealCrashAfterARecoveryIsRecorded(string $way): void
    {
        $this->assertEndsAsWithoutUs('host_recover_from_fault(); fault_null_dereference();', ...self::host($way));

        self::assertSame(['fault_null_dereference', '{main}'], $this->onlyCrash()->functions());
    }

    public static function fatalHandlers(): iterable
    {
        yield 'restores the default action' => ['default', SIGSEGV];
        yield 'exits' => ['exit', 70 << 8];
        yield 'aborts' => ['abort', SIGABRT];
        yield 'faults' => ['fault', SIGSEGV];
    }

    /** @dataProvider fatalHandlers */
    public function testEarlierHandlerDecidesHowTheProcessEnds(string $way, int $status): void
    {
        $result = $this->assertEndsAsWithoutUs('fault_null_dereference();', ...self::host($way));

        self::assertSame($status, $result->status);
        $crash = $this->onlyCrash(SIGSEGV);
        self::assertSame(['fault_null_dereference', '{main}'], $crash->functions());
        self::assertStringStartsWith('#0 write_to_null at ', $crash->attributes['crash.native_stack']);
    }

    public function testCppExceptionsUseLibgccInEitherLoadOrder(): void
    {
        if (Build::usesMusl()) {
            self::markTestSkipped('musl-gcc has no C++');
        }
        $cpp = Build::fixture('exceptions');
        foreach ([[$cpp, Build::extension()], [Build::extension(), $cpp]] as $order) {
            [$message, $unwinder] = $this->php(
                'echo json_encode([exceptions_throw_and_catch(), exceptions_unwinder()]);',
                extensions: $order,
            )->json();

            self::assertSame('caught', $message);
            self::assertStringStartsWith(Build::isSanitized() ? 'libasan.' : 'libgcc_s.', basename($unwinder));
        }
    }

    public function testExtensionExportsOnlyItsEntryPointAndDoesNotLinkLibunwind(): void
    {
        $symbols = $this->execute(['nm', '--dynamic', '--defined-only', Build::extension()])->ok()->stdout;

        $fromLibc = Build::usesMusl() ? '\w+ T _fini\n\w+ T _init\n' : '';
        self::assertMatchesRegularExpression("/\\A$fromLibc\\w+ T get_module\\n\\z/", $symbols);
        self::assertStringNotContainsString('libunwind', $this->dynamicSection());
    }

    public function testExtensionIsBoundAtLoadAndLeavesSymbolsToTheDrain(): void
    {
        self::assertStringContainsString('BIND_NOW', $this->dynamicSection());

        $this->withFaults('fault_null_dereference();');

        self::assertSame(1, $this->execute(['grep', '-rq', 'write_to_null', $this->spool])->exitCode);
        self::assertMatchesRegularExpression(
            '~^#0 write_to_null at /\S+/faults\.so\+0x[0-9a-f]+ \(build id [0-9a-f]+\)$~m',
            $this->onlyCrash()->attributes['crash.native_stack'],
        );
    }

    public function testWithoutLibunwindACrashKeepsItsPlaceAndItsPhpStack(): void
    {
        // The loader stops at the first file of that name, and this one is no library.
        $folder = dirname($this->file('lib/libunwind.so.8', str_repeat('no library', 10)));

        $this->assertEndsAsWithoutUs(
            'function guilty() { fault_null_dereference(); } guilty();',
            env: ['LD_LIBRARY_PATH' => $folder],
        );

        $crash = $this->onlyCrash();
        self::assertSame(['fault_null_dereference', 'guilty', '{main}'], $crash->functions());
        self::assertMatchesRegularExpression('~\A#0 write_to_null at .*\z~', $crash->attributes['crash.native_stack']);
    }

    private function dynamicSection(): string
    {
        return $this->execute(['readelf', '--dynamic', Build::extension()])->ok()->stdout;
    }

    private static function host(string $behaviour): array
    {
        return ['extensions' => [Build::fixture('host')], 'env' => ['HOST_HANDLER' => $behaviour]];
    }
}
