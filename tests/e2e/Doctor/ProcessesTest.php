<?php

declare(strict_types=1);

namespace Cbox\Tests\Doctor;

use Cbox\Tests\Support\Build;

final class ProcessesTest extends DoctorTestCase
{
    public function testHealthyPoolShowsTheSettingsThatItReallyRunsWith(): void
    {
        $this->serve([
            'php_admin_value[cbox_telemetry.service]' => 'shop',
            'php_admin_value[cbox_telemetry.profiler.period_us]' => 5,
        ]);
        $this->cboxDrain()->ok();

        $found = $this->doctor([]);

        self::assertSame(['directory', 'drained', 'recording', 'cli'], array_keys($found));
        self::assertSame(['ok'], array_unique(array_column($found, 'level')));
        self::assertSame('shop', $found['recording']['service']);
        self::assertStringStartsWith("$this->scratch/script-", $found['recording']['script']);
        self::assertSame('100', $found['recording']['settings']['profiler.period_us']);
        self::assertMatchesRegularExpression(
            '/^ok +PHP \S+ \(fpm-fcgi, service shop\) is recording, with auto=1 .* \(pid \d+\)$/m',
            $this->cboxDrain(['doctor'])->ok()->stdout,
        );
    }

    public function testAPidThatHoldsSeveralSlotsIsListedOnce(): void
    {
        // As threads do, the first processes of two namespaces share a pid.
        $wrapper = [...$this->machine, 'unshare', '--pid', '--fork'];
        $ini = ['cbox_telemetry.crash.dir' => null];
        foreach (['first', 'second'] as $word) {
            $this->startPhp("echo '$word'; fgets(STDIN);", $ini, user: 'nobody', wrapper: $wrapper)->waitForOutput($word);
        }

        self::assertSame([1], $this->doctor([])['recording']['pids']);
    }

    public function testRootIsPointedToTheWorkersUser(): void
    {
        $this->serve();

        $found = $this->doctor([], user: null);

        self::assertSays('user nobody has a spool of its own', $found['other-user']);
        self::assertSays('--user nobody', $found['recording']);

        $found = $this->doctor([], ['--user', 'nobody'], null);
        self::assertSame('fpm-fcgi', $found['recording']['sapi']);
        self::assertArrayNotHasKey('cli', $found, "No PHP may get root's environment");
    }

    public function testAnotherUserIsToldWhatItCannotSee(): void
    {
        $this->serve();

        self::assertSays('cannot be examined by this user', $this->doctor([], user: 'daemon')['unseen']);
    }

    /** @dataProvider masters */
    public function testWorkerBeforeItsFirstRequestIsNoProblemEvenAfterPreloading(?string $master): void
    {
        $ini = ['opcache.preload' => $this->script('function preloaded() {}'), 'opcache.preload_user' => 'nobody'];
        $fpm = $this->serve(['pm.max_children' => 2], $ini, extensions: ['opcache'], user: $master);
        $titles = 'cat /proc/[0-9]*/cmdline 2>/dev/null | grep -ao "pool ww[w]" | wc -l';
        $fpm->master->waitUntil(fn () => $this->shell($titles) === "2\n", 'both workers');

        $found = $this->doctor([]);

        self::assertSame([1, 1], [count($found['idle']['pids']), count($found['recording']['pids'])]);
    }

    public static function masters(): array
    {
        return ['root' => [null], 'not root' => ['nobody']];
    }

    public function testExtensionLoadedForTheCommandLineButNotForFpm(): void
    {
        $this->requireZendSignals();
        $this->serve(telemetry: false);

        self::assertSays('phpenmod', $this->doctor(['not-loaded', 'not-loaded'], user: null)['not-loaded']);
        self::assertSays('Run doctor as root', $this->doctor(['not-recording'])['not-recording']);
    }

    public function testPoolThatSwitchesTheExtensionOff(): void
    {
        $this->requireZendSignals();
        $this->serve(['php_admin_value[cbox_telemetry.enabled]' => 0]);

        self::assertSays('loaded, but switched off', $this->doctor(['disabled'], user: null)['disabled']);
        $this->doctor(['not-recording']);
    }

    public function testPoolThatRecordsInAnotherDirectory(): void
    {
        $this->serve(['php_admin_value[cbox_telemetry.crash.dir]' => $this->spool]);

        self::assertSays("--dir $this->spool,", $this->doctor(['other-directory'], user: null)['other-directory']);
        self::assertSays('records in another directory', $this->doctor(['no-slot'])['no-slot']);
        $this->doctor(['cli-other-directory'], ['--dir', $this->spool]);
    }

    public function testSettingsThatExplainMissingProfiles(): void
    {
        $this->serve(ini: [
            'cbox_telemetry.auto' => 0,
            'cbox_telemetry.profiler.enabled' => 0,
            'cbox_telemetry.profiler.slow_ms' => -1,
        ]);

        $found = $this->doctor([]);

        self::assertSays('disabled by configuration', $found['profiler']);
        self::assertSays('cbox_telemetry.auto=1', $found['no-units']);
        self::assertSays('slow_ms is -1', $found['never-slow']);
    }

    public function testJitModeThatRulesOutProfiles(): void
    {
        $this->serve(ini: ['opcache.jit' => 'function', 'opcache.jit_buffer_size' => '8M'], extensions: ['opcache']);

        self::assertSays('opcache.jit', $this->doctor(['profiler'])['profiler']);
    }

    public function testNamesStayText(): void
    {
        $worker = $this->startPhp(
            'cbox_telemetry_annotate(["service" => "a\e[2J\xff\n%s"]); echo "up"; fgets(STDIN);',
            ['cbox_telemetry.crash.dir' => null],
            user: 'nobody',
            wrapper: $this->machine,
        );
        $worker->waitForOutput('up');

        self::assertSame("a\e[2J\u{fffd}\n%s", $this->doctor([])['recording']['service']);
        self::assertStringContainsString('(cli, service a\x1b[2J\xff\x0a%s)', $this->cboxDrain(['doctor'])->stdout);
    }

    public function testCommandWithoutTheExtensionIsOnlyNotedAndItsArgumentsAreNotShown(): void
    {
        $this->startPhp('echo "up"; fgets(STDIN);', telemetry: false, args: ['hunter2'], wrapper: $this->machine)
            ->waitForOutput('up');

        $found = $this->doctor([], user: null);

        self::assertSame('note', $found['not-loaded']['level']);
        self::assertStringNotContainsString('hunter2', json_encode($found));
    }

    public function testPhpOnPathThatRecordsNothing(): void
    {
        $this->cliIni('extension=' . Build::extension() . "\ncbox_telemetry.enabled=off");
        self::assertSays('cbox_telemetry.enabled is off', $this->doctor(['cli-disabled'])['cli-disabled']);

        $this->cliIni('extension=/nowhere/cbox_telemetry.so');
        self::assertSays('Unable to load dynamic library', $this->doctor(['cli-not-loaded'])['cli-not-loaded']);

        unlink("$this->scratch/bin/php");
        self::assertSays('No such file', $this->doctor([])['cli-unknown']);
    }

    private function requireZendSignals(): void
    {
        if (!str_contains($this->php('phpinfo(INFO_GENERAL);')->stdout, 'Zend Signal Handling => enabled')) {
            self::markTestSkipped('Without Zend signals, a worker that does not record cannot be told from an idle one');
        }
    }
}
