<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

use Cbox\Tests\Support\Build;

/** A sampled program does what it does without the extension. */
final class HarmlessTest extends SamplerCase
{
    /** Returns what the scenario reported. */
    private function assertUnchanged(string $code, array $ini = [], array $extensions = [], int $exitCode = 0): array
    {
        $without = $this->scenario($code, $ini, $extensions, telemetry: false);
        $with = $this->scenario($code, $ini, $extensions);

        $this->assertSame($exitCode, $without->exitCode, (string) $without);
        $this->assertSame((string) $without, (string) $with);
        $this->assertSame($without->stdout, $with->stdout);

        return json_decode($with->stdout, true);
    }

    public function testSamplingIsOffOnlyOnTheTailCallVm(): void
    {
        ['vm' => $vm, 'status' => $status] = $this->facts('report([
            "vm" => defined("ZEND_VM_KIND") ? ZEND_VM_KIND : "", "status" => cbox_telemetry_status(),
        ]);');

        $isAffected = $vm === 'ZEND_VM_KIND_TAILCALL';
        $this->assertSame(!$isAffected, $status['profiler_enabled']);
        $this->assertStringStartsWith($isAffected ? 'disabled: ' : 'ready', $status['profiler_status']);
    }

    /** With global register allocation PHP can resume wrongly after any interrupt, so there sampling may be off. */
    public static function jitModes(): array
    {
        return [
            'function' => ['function', false],
            'on first call' => ['1215', false],
            'hot functions' => ['1235', false],
            'tracing' => ['tracing', Build::phpVersion() < 80400],
            'function, local registers' => ['1105', true],
            'tracing, local registers' => ['1154', true],
        ];
    }

    /** @dataProvider jitModes */
    public function testCompiledCodeGivesTheSameResults(string $mode, bool $mustSample): void
    {
        $facts = $this->assertUnchanged('
            class Point { public function __construct(public float $x, public float $y) {} }
            function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }
            function squares($n) { for ($i = 0; $i < $n; $i++) yield $i * $i; }
            function orbit(Point $c) {
                for ($x = $y = 0.0, $i = 0; $i < 200 && $x * $x + $y * $y < 4; $i++) {
                    [$x, $y] = [$x * $x - $y * $y + $c->x, 2 * $x * $y + $c->y];
                }
                return $i;
            }
            function step($round, $sum) {
                for ($i = 0; $i < 2000; $i++) {
                    $sum = ($sum * 31 + orbit(new Point($i / 1000 - 1.5, $round / 300)) + strlen("$sum")) % 1000003;
                }
                foreach (squares(2000) as $square) $sum += $square % 7;
                $list = range($sum, $sum + 300);
                usort($list, fn ($a, $b) => $a % 17 <=> $b % 17);
                try { intdiv($sum, $round % 3); } catch (Error) { $sum++; }
                return $sum + fib(18) + $list[0];
            }
            watch();
            for ($sums = [1], $round = 0; $round < 250; $round++) $sums[] = step($round, end($sums));
            extension_loaded("cbox_telemetry") && file_put_contents("status", serialize(cbox_telemetry_status()));
            report(["sums" => $sums, "jit" => opcache_get_status()["jit"]["on"]]);
        ', Build::jit($mode));

        $this->assertTrue($facts['jit']);
        $status = unserialize(file_get_contents("$this->scratch/status"));
        if ($mustSample || $status['profiler_enabled']) {
            $this->assertGreaterThan(20, $status['profiler_samples']);
        } else {
            $this->assertStringContainsString('opcache.jit', $status['profiler_status']);
        }
    }

    public function testNoWaitIsCutShort(): void
    {
        $facts = $this->assertUnchanged('
            [$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
            stream_set_timeout($near, 0, 50000);
            socket_create_pair(AF_UNIX, SOCK_STREAM, 0, $sockets);
            socket_set_option($sockets[0], SOL_SOCKET, SO_RCVTIMEO, ["sec" => 0, "usec" => 60000]);
            $waits = [
                fn () => usleep(50000),
                fn () => time_nanosleep(0, 50000000),
                function () use ($near) { $read = [$near]; return stream_select($read, $none, $none, 0, 50000); },
                fn () => [fread($near, 1), stream_get_meta_data($near)["timed_out"]],
                fn () => [socket_read($sockets[0], 1), socket_last_error($sockets[0])],
                fn () => shell_exec("sleep 0.05; echo done"),
            ];
            watch();
            foreach ($waits as $wait) {
                $start = hrtime(true);
                $results[] = $wait();
                $lasted[] = hrtime(true) - $start >= 50000000;
            }
            report(["results" => $results, "lasted" => $lasted]);
        ', extensions: ['sockets']);

        $this->assertSame(array_fill(0, 6, true), $facts['lasted']);
    }

    public function testTheTimeLimitStillEndsTheScript(): void
    {
        $facts = $this->assertUnchanged('
            register_shutdown_function(fn () => report(["error" => error_get_last()["message"]]));
            watch();
            set_time_limit(1);
            while (true) spin(1000);
        ', ['log_errors' => 0], exitCode: 255);

        $this->assertStringStartsWith('Maximum execution time of 1 second', $facts['error']);
    }

    public function testTheTimerUsesNeitherOfTheTimeLimitsSignals(): void
    {
        $status = $this->facts('report(cbox_telemetry_status());');

        $this->assertNotContains($status['timer_signal'], [SIGPROF, SIGRTMIN]);
    }

    public function testAsynchronousHandlersRunOnceForEachSignal(): void
    {
        $facts = $this->assertUnchanged('
            pcntl_async_signals(true);
            pcntl_signal(SIGUSR1, function () use (&$handled) { $handled++; });
            watch();
            for ($sent = 1; $sent <= 300; $sent++) {
                posix_kill(getmypid(), SIGUSR1);
                burn(0.3);
            }
            report(["handled" => $handled]);
        ');

        $this->assertSame(300, $facts['handled']);
    }

    public function testOtherHandlersRunOnlyWhenTheProgramDispatches(): void
    {
        $facts = $this->assertUnchanged('
            pcntl_signal(SIGUSR1, function () use (&$steps) { $steps[] = "handler"; });
            watch();
            foreach ([false, true, false] as $async) {
                pcntl_async_signals($async);
                posix_kill(getmypid(), SIGUSR1);
                burn(30);
                $steps[] = "work";
                pcntl_signal_dispatch();
            }
            report(["steps" => $steps]);
        ');

        $this->assertSame(['work', 'handler', 'handler', 'work', 'work', 'handler'], $facts['steps']);
    }

    public function testSigtermStopsABlockedWorkerCleanly(): void
    {
        $facts = $this->assertUnchanged('
            pcntl_async_signals(true);
            pcntl_signal(SIGTERM, function () use (&$stopping) { $stopping = true; });
            watch();
            $supervisor = popen("sleep 0.1; kill -TERM " . getmypid(), "r");
            while (!$stopping) $left = sleep(1000);
            report(["stopped" => $stopping]);
        ');

        $this->assertTrue($facts['stopped']);
    }

    public function testTheTickerTakesNoSignalThatTheProgramHasBlocked(): void
    {
        $facts = $this->assertUnchanged('
            $signals = [SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGALRM, SIGCHLD, ...range(SIGRTMIN, SIGRTMAX - 1)];
            watch();
            burn(5);
            pcntl_sigprocmask(SIG_BLOCK, $signals);
            foreach ($signals as $signal) {
                posix_kill(getmypid(), $signal);
                burn(2);
                $taken[] = pcntl_sigtimedwait([$signal], $info, 10);
            }
            report(["sent" => $signals, "taken" => $taken]);
        ');

        $this->assertSame($facts['sent'], $facts['taken']);
    }

    public function testARealTimeSignalReachesItsHandlerEvenIfTheTimerUsesIt(): void
    {
        $facts = $this->facts('
            $signals = [SIGRTMIN + 1, cbox_telemetry_status()["timer_signal"]];
            $handled = array_fill_keys($signals, 0);
            pcntl_async_signals(true);
            foreach ($signals as $signal) {
                pcntl_signal($signal, function ($signal) use (&$handled) { $handled[$signal]++; });
            }
            watch();
            for ($sent = 1; $sent <= 20; $sent++) {
                foreach ($signals as $signal) posix_kill(getmypid(), $signal);
                while (min($handled) < $sent) burn(1);
                burn(3);
            }
            report(["handled" => array_values($handled), "samples" => cbox_telemetry_status()["profiler_samples"]]);
        ');

        $this->assertSame([20, 20], $facts['handled']);
        $this->assertGreaterThan(30, $facts['samples']);
    }

    public function testAUserNamespaceCanBeEnteredAndSamplingGoesOn(): void
    {
        if (!$this->facts('report(["allowed" => @pcntl_unshare(CLONE_NEWUSER)]);', telemetry: false)['allowed']) {
            $this->markTestSkipped('This machine allows no user namespace.');
        }

        $profile = $this->profile('
            function afterwards() { burn(100); }
            profile(function () {
                burn(10);
                $entered = pcntl_unshare(CLONE_NEWUSER);
                afterwards();
                return $entered;
            }, ["period_us" => 1000]);
        ');

        $this->assertTrue($profile->report['returned']);
        $this->assertGreaterThan(80, $profile->share('afterwards'));
    }
}
