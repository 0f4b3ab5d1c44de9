<?php

declare(strict_types=1);

namespace Cbox\Tests\Soak;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Fpm;
use Cbox\Tests\Support\Process;
use Cbox\Tests\Support\Receiver;
use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;
use Cbox\Tests\Support\Wait;

/**
 * Two FPMs share a spool on a small disk. One has its workers crashed, killed and reloaded. The other's single worker
 * lives through the whole run, so that a leak adds up. The seed fixes the requests and the faults, but not their timing.
 */
final class SoakTest extends TestCase
{
    private const WORKERS = 4;
    private const IN_FLIGHT = 8;
    private const MAX_PENDING = 60;
    private const MAX_HISTORY = 100;
    private const DISK_MIB = 8;
    private const WARM_UP = 600;

    /** Each with its weight. */
    private const ACTIONS = ['answer' => 80, 'adopt' => 8, 'connect' => 4, 'trace' => 4, 'measure' => 3, 'dawdle' => 1];
    private const FAULTS = [
        'crash' => 6,
        'kill from inside' => 2,
        'kill from outside' => 5,
        'killed drain' => 4,
        'reload' => 1,
        'full disk' => 1,
        'receiver down' => 1,
    ];
    private const CRASHES = [
        'null_dereference', 'abort', 'stack_overflow', 'truncated_mapping', 'divide_by_zero', 'illegal_instruction',
        'in_malloc', 'on_other_thread', 'with_corrupt_frames',
    ];

    private Ledger $ledger;
    private Bounds $bounds;
    private Receiver $receiver;
    private ?Drains $drains = null;
    private Fpm $stormy;
    private Fpm $calm;
    private string $app;

    /** @var list<string> Runs a command in the mount namespace that has the small disk */
    private array $inside;

    private int $sent = 0;

    /** @var list<Request> */
    private array $inFlight = [];

    /** @var array<string, int> The request with which each lasting fault ends */
    private array $until = ['full disk' => 0, 'receiver down' => 0];

    public function testEveryEventIsDeliveredOrCountedAndNothingGrows(): void
    {
        $seed = self::option('SEED', random_int(1, 999_999));
        $requests = self::option('REQUESTS', 100_000);
        $faults = self::option('FAULTS', intdiv($requests, 100));
        $deadline = time() + self::option('SECONDS', 1800);
        $began = microtime(true);
        fwrite(STDERR, "SOAK_SEED=$seed SOAK_REQUESTS=$requests SOAK_FAULTS=$faults\n");
        mt_srand($seed);
        $this->startServers();

        for ($done = 0, $deck = []; $this->sent < $requests && time() < $deadline;) {
            $action = self::draw(self::ACTIONS)[0];
            $this->send(mt_rand(0, 3) === 0 ? $this->calm : $this->stormy, $action, mt_rand(1, 25));
            if ($done < $faults && mt_rand(0, max(0, $requests - $this->sent - 1)) < 1.1 * ($faults - $done)) {
                // From a shuffled deck, so that a short run has every kind too.
                $deck = $deck ?: self::draw(self::FAULTS);
                $this->inject(array_pop($deck));
                $done++;
            }
            $this->keepHouse();
        }
        $this->settle();

        $problems = [...$this->ledger->audit(), ...$this->bounds->audit()];
        $totals = ['seconds' => round(microtime(true) - $began), 'faults' => $done];
        foreach ($totals + $this->ledger->counts() + $this->bounds->peaks() as $what => $value) {
            fprintf(STDERR, "%-48s %s\n", $what, $value);
        }
        self::assertSame([], array_slice($problems, 0, 20), count($problems) . ' problems');
        self::assertGreaterThan(0, $this->ledger->total('profile: delivered'), 'The run was too short to show anything');
    }

    protected function tearDown(): void
    {
        $this->drains?->destroy();
        parent::tearDown();
    }

    private function startServers(): void
    {
        $mount = sprintf('mount -t tmpfs -o size=%dm tmpfs %s', self::DISK_MIB, $this->spool);
        $inside = $this->inside = $this->mountNamespace($mount);
        $ini = ['cbox_telemetry.spool.max_records' => self::MAX_PENDING, 'cbox_telemetry.profiler.slow_ms' => -1];
        $options = ['extensions' => [Build::fixture('faults'), 'opcache'], 'wrapper' => $inside];
        $ini += ['cbox_telemetry.tracer.enabled' => 1, 'opcache.file_update_protection' => 0];

        $this->ledger = new Ledger();
        $this->bounds = new Bounds();
        $this->app = $this->script(file_get_contents(__DIR__ . '/app.inc'));
        $this->calm = $this->fpm(['www' => []], $ini, ...$options);
        $pool = ['pm.max_children' => self::WORKERS, 'pm.max_requests' => 500];
        $this->stormy = $this->fpm(['www' => $pool], $ini, ...$options);
        $this->calm->request($this->script(''))->ok();

        $this->receiver = new Receiver($this->scratch, $this->start(...));
        $drain = [...$inside, Build::drain(), '--dir', $this->spool, '--history-records', (string) self::MAX_HISTORY];
        $this->drains = new Drains($drain, $this->scratch, $this->receiver, $this->ledger);
    }

    private function send(Fpm $fpm, string $action, int|string $with): void
    {
        $this->finishRequests(self::IN_FLIGHT - 1);
        $keep = mt_rand(0, 9) === 0 || $action === 'dawdle';
        $this->inFlight[] = new Request($fpm, $this->app, ++$this->sent, $action, $with, $keep);
    }

    private function finishRequests(int $leave): void
    {
        while (count($this->inFlight) > $leave) {
            $request = array_shift($this->inFlight);
            $request->finish();
            $this->ledger->enter($request);
            if (isset($request->said['status']) && $request->serial > self::WARM_UP) {
                $this->measureWorker($request->fpm === $this->calm, $request->said);
            }
        }
    }

    private function inject(string $fault): void
    {
        $this->ledger->count("faults: $fault");
        match ($fault) {
            'crash' => $this->send($this->stormy, 'crash', self::CRASHES[array_rand(self::CRASHES)]),
            'kill from inside' => $this->send($this->stormy, 'kill', mt_rand(0, 1) ? SIGKILL : SIGTERM),
            'kill from outside' => $this->killWorker(mt_rand(), mt_rand(0, 600)),
            'killed drain' => $this->killDrain(['file', 'receiver', 'ack'][mt_rand(0, 2)], mt_rand(0, 20_000)),
            'reload' => $this->reload(mt_rand(0, 300)),
            'full disk' => $this->fillDisk(),
            'receiver down' => $this->receiver->always(mt_rand(0, 1) ? ['status' => 503] : ['drop' => true]),
        };
        if (isset($this->until[$fault])) {
            $this->until[$fault] = $this->sent + mt_rand(50, 500);
        }
    }

    private function killWorker(int $choice, int $delay): void
    {
        $master = $this->stormy->master->pid;
        $children = static fn () => explode(' ', file_get_contents("/proc/$master/task/$master/children"), -1);
        $workers = Wait::until($children, 'a worker');
        $victim = (int) $workers[$choice % count($workers)];

        $this->keepBusy($delay);
        posix_kill($victim, SIGKILL);
        Wait::until(static fn () => !in_array($victim, $children()), 'the end of a worker');
        $this->expose($victim);
    }

    /** With FPM's default settings, a reload kills the workers wherever they are. */
    private function reload(int $delay): void
    {
        $this->keepBusy($delay);
        $this->stormy->reload();
        $this->expose(null);
    }

    /** Otherwise most kills would find the worker idle, and hardly any find it writing a record. */
    private function keepBusy(int $microseconds): void
    {
        $this->finishRequests(0);
        for ($i = 0; $i < self::IN_FLIGHT; $i++) {
            $this->send($this->stormy, 'dawdle', $i < self::WORKERS ? 0 : 1);
        }
        usleep($microseconds);
    }

    private function expose(?int $victim): void
    {
        foreach ($this->inFlight as $request) {
            if ($request->fpm === $this->stormy) {
                $request->victims[] = $victim;
            }
        }
    }

    /** A drain may be over before the delay is, and then another is tried sooner. */
    private function killDrain(string $sink, int $delay): void
    {
        if ($sink === 'ack') {
            $this->drains->start($sink);
            $this->drains->awaitLine();
        }
        while (!$this->drains->kill()) {
            $this->drains->start($sink);
            usleep($delay = intdiv($delay * 3, 4) + 1);
        }
    }

    private function keepHouse(): void
    {
        foreach ($this->until as $fault => $serial) {
            if ($serial !== 0 && $this->sent >= $serial) {
                $this->mend($fault);
            }
        }
        if ($this->until['full disk'] !== 0 && $this->sent % 25 === 0) {
            $this->fillDisk();
        }
        if (mt_rand(0, 399) === 0) {
            $this->drains->start(mt_rand(0, 1) ? 'file' : 'receiver');
        }
        if ($this->sent % 100 === 0) {
            $this->measureSpool();
        }
        if ($this->sent % 100 === 0 && $this->sent > self::WARM_UP) {
            $this->measureFollower();
        }
        if ($this->ledger->total('losses planted') < self::option('PLANT', 0)) {
            $this->plantLoss();
        }
    }

    /** Again and again, as a runaway log takes whatever a drain frees. */
    private function fillDisk(): void
    {
        $dd = ['dd', 'if=/dev/zero', "of=$this->spool/filler", 'conv=notrunc', 'bs=1M', 'count=' . self::DISK_MIB];
        self::assertStringContainsString('No space left', $this->runInside($dd)->stderr);
    }

    /** Not through start(), which would remember thousands of pids that have long been reused. */
    private function runInside(array $command): Result
    {
        @unlink("$this->scratch/inside.err");
        return (new Process([...$this->inside, ...$command], "$this->scratch/inside"))->wait();
    }

    private function mend(string $fault): void
    {
        $this->until[$fault] = 0;
        match ($fault) {
            'full disk' => $this->runInside(['rm', '-f', "$this->spool/filler"])->ok(),
            // The delay leaves time for a drain to be killed after the receiver has its records.
            'receiver down' => $this->receiver->always(['delay' => 0.005]),
        };
    }

    /** Removes a pending record, under the drains' lock so that it is not one that is being sent. */
    private function plantLoss(): void
    {
        $pending = "$this->spool/" . self::uid() . '/pending';
        $result = $this->runInside(['flock', $pending, 'sh', '-c', 'set -- "$0"/*.profile; rm "$1"', $pending]);
        $this->ledger->count('losses planted', (int) ($result->status === 0));
    }

    private function settle(): void
    {
        $this->finishRequests(0);
        array_map($this->mend(...), array_keys($this->until));
        self::assertStringNotContainsString('exited', $this->calm->log());
        self::assertSame(0, $this->stormy->stop()->status);
        $this->drains->finish();

        $this->bounds->atMost('at the end: pending records', count($this->files('pending')), 0);
        $this->bounds->atMost('at the end: history of one kind', $this->mostOfOneKind('history'), self::MAX_HISTORY);
    }

    private function measureWorker(bool $isCalm, array $said): void
    {
        // The first of the others to be measured may have just started, and one with no slot holds a marker open.
        $who = $isCalm ? 'lasting worker' : 'other workers';
        $rss = self::field($said['status'], 'RssAnon');
        $this->bounds->steady("$who: private RSS, KiB", $rss, $isCalm ? 512 : 1024);
        $this->bounds->steady("$who: descriptors", $said['descriptors'], $isCalm ? 0 : 1);
        $this->bounds->steady("$who: mappings", $said['mappings'], $isCalm ? 8 : 16);
        $this->bounds->atMost("$who: threads", self::field($said['status'], 'Threads'), 2);
    }

    private function measureFollower(): void
    {
        $proc = "/proc/{$this->drains->follower->pid}";
        $rss = self::field(file_get_contents("$proc/status"), 'RssAnon');
        $this->bounds->atMost('following drain: private RSS, KiB', $rss, 16 << 10);
        $this->bounds->atMost('following drain: descriptors', count(scandir("$proc/fd")) - 2, 32);
    }

    private function measureSpool(): void
    {
        // Each writer may be past the check while a drain recounts. A drain trims history last, if it is not killed.
        $writers = self::WORKERS + 3;
        $kills = array_sum(array_map($this->ledger->total(...), ['faults: kill from outside', 'faults: killed drain']));
        $limits = ['pending' => self::MAX_PENDING + $writers, 'history' => self::MAX_HISTORY + 5 * self::MAX_PENDING];
        foreach ($limits as $area => $limit) {
            $this->bounds->atMost("spool: $area of one kind", $this->mostOfOneKind($area), $limit);
        }
        $this->bounds->atMost('spool: slots and markers', count($this->files('slots')), 3 * $writers);
        $this->bounds->atMost('spool: drafts', count($this->files('tmp')), $writers + $kills);
        $this->bounds->atMost('spool: damaged files', count($this->files('damaged')), 0);
    }

    /** Only listing works by this path. To open a file, PHP would follow the link itself, out of the namespace. */
    private function files(string $area): array
    {
        $path = "/proc/{$this->calm->master->pid}/root$this->spool/" . self::uid() . "/$area";
        return array_diff(scandir($path), ['.', '..']);
    }

    private function mostOfOneKind(string $area): int
    {
        $kinds = array_map(static fn ($name) => pathinfo($name, PATHINFO_EXTENSION), $this->files($area));
        return max([0, ...array_count_values($kinds)]);
    }

    private static function field(string $status, string $name): int
    {
        return preg_match("/^$name:\s+(\d+)/m", $status, $match) ? (int) $match[1] : self::fail("No $name in $status");
    }

    /** Each key as often as its weight, shuffled. */
    private static function draw(array $weights): array
    {
        $deck = [];
        foreach ($weights as $key => $weight) {
            $deck = array_pad($deck, count($deck) + $weight, $key);
        }
        shuffle($deck);
        return $deck;
    }

    private static function option(string $name, int $default): int
    {
        $value = getenv("SOAK_$name");
        return match (true) {
            $value === false || $value === '' => $default,
            ctype_digit($value) => (int) $value,
            default => self::fail("SOAK_$name must be a whole number, not \"$value\""),
        };
    }
}
