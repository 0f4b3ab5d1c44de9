<?php

declare(strict_types=1);

namespace Cbox\Tests\Neighbours;

use Cbox\Tests\Sampler\Profile;
use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Result;

/** Xdebug replaces the executor, the error and exception hooks, and pcntl's fork and exec. */
final class XdebugTest extends NeighboursCase
{
    /** @dataProvider setups */
    public function testDevelopModeKeepsItsStack(array $setup): void
    {
        $said = $this->assertCrashWasRecorded($this->xdebug('develop', $setup, <<<'PHP'
            function stack() { return array_column(xdebug_get_function_stack(), 'function'); }
            echo json_encode([work(fn () => true), stack()]);
            crash();
            PHP));

        self::assertWeWorked($setup, $said[0]);
        self::assertSame(['{main}', 'stack'], $said[1]);
    }

    /** @dataProvider setups */
    public function testCoverageModeSeesTheLinesThatRan(array $setup): void
    {
        $said = $this->assertCrashWasRecorded($this->xdebug('coverage', $setup, <<<'PHP'
            xdebug_start_code_coverage();
            echo json_encode([work(fn () => true), xdebug_get_code_coverage()[ini_get('auto_prepend_file')]]);
            crash();
            PHP));

        $lines = array_map(static fn ($number) => trim(file(__DIR__ . '/work.inc')[$number - 1]), array_keys($said[1]));
        self::assertWeWorked($setup, $said[0]);
        self::assertContains('return $number * 2;', $lines);
        self::assertNotContains('fault_null_dereference();', $lines);
    }

    /** @dataProvider setups */
    public function testProfileModeWritesItsFile(array $setup): void
    {
        $report = $this->xdebug('profile', $setup, 'echo json_encode(work(fn () => true));')->json();

        self::assertWeWorked($setup, $report);
        $written = file_get_contents("$this->scratch/xdebug.out");
        self::assertMatchesRegularExpression('/ leaf$.* php::usleep$.* php::stream_socket_client$.*^summary: /ms', $written);
        $this->assertCrashWasRecorded($this->xdebug('profile', $setup, 'echo "[]"; crash();'));
    }

    /** @dataProvider setups */
    public function testFatalErrorKeepsXdebugsStackAndOurProfile(array $setup): void
    {
        $code = 'function fail() { nap(); trigger_error("Gone", E_USER_ERROR); } cbox_telemetry_begin(); fail();';

        $result = $this->xdebug('develop', $setup, $code, ['cbox_telemetry.profiler.slow_ms' => 0]);

        self::assertSame(255, $result->exitCode);
        self::assertMatchesRegularExpression('/Fatal error: +Gone.*Stack trace:.*2\. fail\(\)/s', $result->stderr);
        $waits = self::only('profile.captured', $this->events())->json('profile.top_waits');
        self::assertContains('usleep', array_column($waits, 'function'));
    }

    /** @dataProvider setups */
    public function testCallThatWaitsAndThenThrowsKeepsItsWait(array $setup): void
    {
        $profile = new Profile($this->xdebug('develop', $setup, <<<'PHP'
            set_error_handler(fn () => throw new Exception());
            $server = stream_socket_server('tcp://127.0.0.1:0');
            $unit = cbox_telemetry_begin(['period_us' => 1000]);
            try {
                stream_socket_accept($server, 0.05);
            } catch (Exception) {
            }
            echo json_encode(cbox_telemetry_finish($unit, true, true));
            PHP)->json());

        self::assertGreaterThan(0, $profile->waitMs('stream_socket_accept'));
    }

    /** @dataProvider setups */
    public function testForkAndExecAreStillUnderstood(array $setup): void
    {
        $said = $this->assertCrashWasRecorded($this->xdebug('develop,profile', $setup, <<<'PHP'
            cbox_telemetry_begin();
            if (pcntl_fork() === 0) {
                echo json_encode(work(fn () => true));
                cbox_telemetry_begin();
                pcntl_exec('/bin/true');
            }
            pcntl_wait($status);
            crash();
            PHP));

        self::assertWeWorked($setup, $said);
    }

    /** Whatever their order in php.ini, Xdebug starts after every extension. Only dl() puts ours after it. */
    public function testLoadingAfterXdebugHasStarted(): void
    {
        $ini = ['xdebug.mode' => 'develop', 'extension_dir' => dirname(Build::extension())];
        $result = $this->php(<<<'PHP'
            dl('cbox_telemetry.so');
            echo json_encode(work(fn () => true));
            crash();
            PHP, $ini + ['auto_prepend_file' => __DIR__ . '/work.inc'], telemetry: false, extensions: [
            self::unpacked('xdebug'),
            Build::fixture('faults'),
        ]);

        self::assertGreaterThan(50, (new Profile($this->assertCrashWasRecorded($result)))->share('work', 'compute'));
    }

    private function xdebug(string $mode, array $setup, string $code, array $ini = []): Result
    {
        return $this->beside(self::unpacked('xdebug'), $setup, $code, $ini + [
            'xdebug.mode' => $mode,
            'xdebug.output_dir' => $this->scratch,
            'xdebug.profiler_output_name' => 'xdebug.out',
            'xdebug.use_compression' => 0,
        ]);
    }
}
