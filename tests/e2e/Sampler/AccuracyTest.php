<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

use Cbox\Tests\Support\Build;

/** The truth is the kernel's account of CPU time in the same run. */
final class AccuracyTest extends SamplerCase
{
    public static function splits(): array
    {
        return [
            'long phases' => ['metered("light", 100); metered("medium", 300); metered("heavy", 600);'],
            'interleaved' => ['mt_srand(1); for ($i = 0; $i < 700; $i++) {
                metered("light", mt_rand(1, 5) / 10); metered("medium", mt_rand(4, 14) / 10);
                metered("heavy", mt_rand(8, 28) / 10);
            }'],
        ];
    }

    /** @dataProvider splits */
    public function testKnownSplitsComeOutWithinFivePoints(string $work): void
    {
        $profile = $this->profile("
            function light(\$ms) { burn(\$ms); }
            function medium(\$ms) { burn(\$ms); }
            function heavy(\$ms) { burn(\$ms); }
            profile(function () { $work });
        ");

        foreach (['light', 'medium', 'heavy'] as $function) {
            $this->assertEqualsWithDelta($profile->trueShare($function), $profile->share($function), 5, $function);
        }
    }

    public function testWorkBetweenSleepsGetsTheCpuAndTheSleepsGetTheWaiting(): void
    {
        $profile = $this->profile('
            function work() { burn(0.5); }
            profile(function () { for ($i = 0; $i < 600; $i++) { work(); usleep(3000); } });
        ');

        $this->assertGreaterThanOrEqual(85, $profile->share('work'));
        $this->assertGreaterThanOrEqual(0.9 * 600 * 3, $profile->waitMs('usleep'));
    }

    public function testOnOneCpuASleepIsNotChargedForTheWorkBeforeIt(): void
    {
        $profile = $this->profile('
            preg_match("/Cpus_allowed_list:\s+(\d+)/", file_get_contents("/proc/self/status"), $cpus);
            exec("taskset --all-tasks --pid --cpu-list $cpus[1] " . getmypid(), $output, $status);
            $status === 0 || exit(1);
            profile(function () { for ($i = 0; $i < 400; $i++) { burn(0.5); usleep(3000); } });
        ');

        $this->assertLessThanOrEqual(15, $profile->share('usleep'));
    }

    public function testWaitingIsSplitBetweenTheCallsThatWaited(): void
    {
        $profile = $this->profile('profile(function () {
            $waited = [0, 0];
            for ($i = 0; $i < 20; $i++) {
                $start = hrtime(true);
                usleep(10000);
                $between = hrtime(true);
                time_nanosleep(0, 30000000);
                $waited = [$waited[0] + ($between - $start) / 1e6, $waited[1] + (hrtime(true) - $between) / 1e6];
                burn(2);
            }
            return $waited;
        });');

        $waited = $profile->report['returned'];
        $this->assertEqualsWithDelta($waited[0], $profile->waitMs('usleep'), 0.05 * array_sum($waited));
        $this->assertEqualsWithDelta($waited[1], $profile->waitMs('time_nanosleep'), 0.05 * array_sum($waited));
    }

    public static function ramps(): array
    {
        return ['the default ramp' => [100, 0.90], 'no ramp' => [0, 0.98]];
    }

    /** @dataProvider ramps */
    public function testConfidenceOnOneSecondOfCpu(int $rampMs, float $least): void
    {
        $ini = ['cbox_telemetry.profiler.ramp_ms' => $rampMs];
        // A machine that holds up the ticker does lower the confidence, so one run that it left alone is enough.
        $runs = [];
        do {
            $runs[] = $this->profile('take_priority(); profile(fn () => burn(1000));', ini: $ini)->confidence();
        } while (end($runs) < $least && count($runs) < 20);

        $this->assertGreaterThanOrEqual($least, end($runs), implode(' ', $runs));
    }

    public function testTicksThatTheRampSkipsLowerTheConfidence(): void
    {
        $profile = $this->profile('profile(fn () => burn(200));', ini: ['cbox_telemetry.profiler.ramp_ms' => 60000]);

        // An observation vouches for one tick, or two when rounding carries over.
        $observations = $profile->report['duration_ns'] / 10e6;
        $this->assertLessThanOrEqual(2 * $observations / $profile->data['sample_count'], $profile->confidence());
        $this->assertEqualsWithDelta($profile->report['thread_ms'], $profile->bookedMs(), 20);
    }

    public static function periods(): array
    {
        return ['below the kernel tick' => [250], 'the default' => [1000], 'above the kernel tick' => [10000]];
    }

    /** @dataProvider periods */
    public function testTicksTimesThePeriodIsTheCpuTimeForAnOrdinaryUser(int $periodUs): void
    {
        $profile = $this->profile("
            posix_geteuid() === 0 && posix_setuid(65534);
            profile(function () { burn(300); return posix_geteuid(); }, ['period_us' => $periodUs]);
        ");

        $this->assertNotSame(0, $profile->report['returned']);
        $this->assertEqualsWithDelta(1, $profile->bookedMs() / $profile->report['thread_ms'], 0.1);
    }

    public function testALongInternalCallIsALeaf(): void
    {
        $profile = $this->profile('
            function digest($text) { return hash("sha256", $text); }
            $text = str_repeat("x", 4 << 20);
            profile(function () use ($text) {
                for ($i = 0; $i < 12; $i++) { metered("digest", $text); burn(20); }
            }, ["period_us" => 1000]);
        ');

        $this->assertEqualsWithDelta($profile->trueShare('digest'), $profile->share('digest', 'hash'), 5);
    }

    public function testShortWorkBetweenLongInternalCallsKeepsItsShare(): void
    {
        $profile = $this->profile('
            function work($ms) { burn($ms); }
            $text = str_repeat("x", 1 << 20);
            mt_srand(1);
            profile(function () use ($text) {
                for ($i = 0; $i < 500; $i++) { metered("work", mt_rand(3, 9) / 10); md5($text); }
            }, ["period_us" => 1000]);
        ');

        $this->assertEqualsWithDelta($profile->trueShare('work'), $profile->share('work'), 5);
    }

    public function testACheapCallIsNotChargedForTheCodeBeforeIt(): void
    {
        $profile = $this->profile('
            function compare($a, $b) { $same = $a == $b; return getmypid(); }
            [$a, $b] = [range(1, 500000), range(1, 500000)];
            profile(function () use ($a, $b) {
                for ($end = cpu_ms() + 400; cpu_ms() < $end;) { compare($a, $b); }
            }, ["period_us" => 1000]);
        ');

        $this->assertLessThan(5, $profile->share('getmypid'));
    }

    /** PHP checks for an interrupt neither when these end nor inside them. */
    public static function blindSpots(): array
    {
        return [
            'a frameless call' => [
                'function blind($text) { return str_replace("a", "bc", $text); }',
                'str_repeat("ab", 2 << 20)',
            ],
            'a slow leaf with no branch' => [
                'function blind($pair) { return $pair[0] == $pair[1]; }',
                '[array_fill(0, 2000, range(1, 2000)), array_fill(0, 2000, range(1, 2000))]',
            ],
            'a quick leaf with no branch' => [
                'function blind($pair) { return $pair[0] == $pair[1]; }',
                '[range(1, 20000), range(1, 20000)]',
            ],
        ];
    }

    /** @dataProvider blindSpots */
    public function testConfidenceOwnsUpToMisplacedTicks(string $declaration, string $argument): void
    {
        if (Build::isSanitized() && str_contains($declaration, '==')) {
            self::markTestSkipped('With the system allocator the ticker cannot see which function a frame has');
        }
        // Not metered(): asking the kernel for CPU time lets a waiting ticker run, which draws ticks to that call.
        $profile = $this->profile("$declaration \$argument = $argument;" . '
            profile(function () use ($argument) {
                for ($i = 0, $end = cpu_ms() + 1000; $i % 16 !== 0 || cpu_ms() < $end; $i++) {
                    $start = hrtime(true);
                    blind($argument);
                    $blind[] = hrtime(true) - $start;
                    spin(5000);
                    $whole[] = hrtime(true) - $start;
                }
                return 100 * median($blind) / median($whole);
            }, ["period_us" => 1000]);
        ');

        $misplaced = abs($profile->report['returned'] - $profile->share('blind'));
        $this->assertLessThanOrEqual(100 * (1 - $profile->confidence()) + 10, $misplaced);
    }

    public static function failingWaits(): array
    {
        // A server that takes the connection and never answers.
        $server = '$server = stream_socket_server("tcp://127.0.0.1:0");
            $url = "http://" . stream_socket_get_name($server, false);
            $context = stream_context_create(["http" => ["timeout" => 0.3]]);';

        return [
            'it throws' => ['SplFileObject::__construct', $server, 'new SplFileObject($url, "r", false, $context)'],
            'its warning becomes an exception' => [
                'fopen',
                $server . 'set_error_handler(fn ($type, $text) => throw new ErrorException($text));',
                'fopen($url, "r", false, $context)',
            ],
            'a signal handler throws' => [
                'sleep',
                'pcntl_async_signals(true);
                pcntl_signal(SIGUSR1, fn () => throw new RuntimeException("timed out"));
                $killer = popen("sleep 0.3; kill -USR1 " . getmypid(), "r");',
                'sleep(30)',
            ],
        ];
    }

    /** @dataProvider failingWaits */
    public function testABlockingCallKeepsItsWaitWhen(string $function, string $setUp, string $call): void
    {
        $profile = $this->profile("
            $setUp
            function attempt() { extract(\$GLOBALS); $call; }
            profile(function () {
                \$start = hrtime(true);
                try { attempt(); } catch (Throwable) { \$waitedMs = (hrtime(true) - \$start) / 1e6; }
                burn(20);
                return \$waitedMs;
            }, ['period_us' => 1000]);
        ");

        $this->assertGreaterThanOrEqual(0.9 * $profile->report['returned'], $profile->waitMs($function));
    }
}
