<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Otlp;
use Cbox\Tests\Support\RecordFile;

final class EventsTest extends DrainTestCase
{
    private const TRACE = '7d1c09e4a2b84f6c9e30d5a1b6f2c847';
    private const SPAN = '3fa94c0e71d2b685';

    private static function slowRequest(int $flags = RecordFile::SAMPLED): RecordFile
    {
        return RecordFile::profile()
            ->unit('queue', 'App\Jobs\Mail', 1_234_567_890)
            ->totals($flags, 100, 700_000_000, dropped: 20, overruns: 10, deferred: 5, gcRuns: 2, gcCollected: 9)
            ->frames([
                ['{main}', '/srv/artisan', 1],
                ['App\Repo::all', '/srv/app/Repo.php', 7],
                ['Db::run', '/srv/vendor/db/Db.php', 30],
                ['PDO::query'],
            ])
            ->nodes([[0, 0, 10], [1, 1, 60], [2, 2], [3, 3, 25, 400_000_000], [2, 3, 5, 100_000_000], [1, 3, 0, 200_000_000]])
            ->operations([['curl.exec', 2, 180_000_500, 100_000_000, 'dns' => 0, 'tls' => 50_250_000]]);
    }

    public function testAnOperationNamesItsDrivers(): void
    {
        $operation = pack('va38x52V', 11, 'pdo.connect', 1 << 1 | 1 << 3 | 1 << 30);
        $event = $this->eventOf(RecordFile::profile()->section(13, $operation));
        self::assertSame('other,mysql,sqlite', $event->attributes['pdo.connect.drivers']);
    }

    public function testACrashCarriesItsStampUnitFaultAndStacks(): void
    {
        $record = RecordFile::crash()
            ->stamp(version: '1.2', environment: 'production')
            ->unit('http', '/cart', 12_345_678, self::TRACE, self::SPAN, 1)
            ->death(operation: 'pdo.connect', operationNs: 2_000_000)
            ->fault(address: 0x18, counter: 0x7010, extensionBase: 0x7000, extensionSize: 0x100)
            ->frames([['md5'], ['App\Cart::add', '/srv/Cart.php', 12]])
            ->native([[0, 0x10], [null, 0xbeef]], [['/gone/ext.so', 'abcd', 0x7000]])
            ->crumbs(array_map(static fn ($n) => ['op.begin', "step $n", $n * 10], range(1, 40)));
        $event = $this->eventOf($record);

        self::assertSame(
            ['crash.recorded', ['stringValue' => 'crash.recorded'], 21, 'FATAL', "$record->timeNs", 1],
            array_map(static fn ($key) => $event->record[$key], ['eventName', 'body', 'severityNumber', 'severityText', 'timeUnixNano', 'flags']),
        );
        self::assertSame([self::TRACE, self::SPAN], [$event->traceId, $event->spanId]);
        self::assertHolds($event->resource, [
            'service.name' => 'shop',
            'service.version' => '1.2',
            'service.instance.id' => 'web-1/33',
            'deployment.environment.name' => 'production',
            'host.name' => 'web-1',
            'process.runtime.version' => '8.2.0',
        ]);
        self::assertHolds($event->attributes, [
            'log.record.uid' => $record->id,
            'unit.name' => '/cart',
            'http.route' => '/cart',
            'crash.pid' => 4711,
            'crash.signal' => 11,
            'crash.signal_name' => 'SIGSEGV',
            'crash.si_code' => 1,
            'crash.unit' => 'http',
            'crash.unit_duration_ms' => 12.346,
            'crash.operation' => 'pdo.connect',
            'crash.operation_elapsed_ms' => 2.0,
            'crash.fault_address' => '0x18',
            'crash.program_counter' => '0x7010',
            'crash.module_offset' => '0x10',
            'exception.stacktrace' => "#0 md5\n#1 App\\Cart::add at /srv/Cart.php:12",
            'crash.native_stack' => "#0 /gone/ext.so+0x10 (build id abcd)\n#1 0xbeef (in no known module)",
        ]);
        $crumbs = $event->json('crash.breadcrumbs');
        self::assertCount(32, $crumbs);
        self::assertSame(['seq' => 9, 'type' => 'op.begin', 'label' => 'step 9', 'ts_ns' => 90], $crumbs[0]);
    }

    public function testWhatIsUnknownIsLeftOut(): void
    {
        $event = $this->eventOf(RecordFile::crash()->stamp(service: '')->fault(signal: 6, code: -6));
        self::assertSame([null, null], [$event->traceId, $event->spanId]);
        self::assertSame('unknown_service:php', $event->resource['service.name']);
        self::assertHolds($event->attributes, ['crash.si_code' => -6, 'unit.name' => '/srv/shop/public/index.php']
            + array_fill_keys(['http.route', 'crash.fault_address', 'crash.operation', 'crash.module_offset', 'crash.breadcrumbs', 'exception.stacktrace'], null));
    }

    public function testAKilledProcessIsACrashWithNoSignal(): void
    {
        $event = $this->eventOf(RecordFile::killed()->death(peakRss: 1 << 30, stackAgeNs: 80_000_000)->frames([['sleep']]));
        self::assertSame(['process.killed', 17], [$event->name, $event->record['severityNumber']]);
        self::assertHolds($event->attributes, [
            'crash.signal' => null,
            'crash.peak_rss_bytes' => 1 << 30,
            'crash.stack_age_ms' => 80.0,
            'exception.stacktrace' => '#0 sleep',
        ]);
    }

    public function testAProfileCarriesCpuWaitsOperationsAndGc(): void
    {
        $event = $this->eventOf(self::slowRequest());
        self::assertSame(['profile.captured', 9], [$event->name, $event->record['severityNumber']]);
        self::assertHolds($event->attributes, [
            'job.name' => 'App\Jobs\Mail',
            'duration_ms' => 1234.568,
            'profile.unit' => 'queue',
            'profile.source' => 'native',
            'profile.clock' => 'cpu',
            'profile.confidence' => 0.7083,
            'profile.sample_count' => 100,
            'profile.wait_ms' => 700.0,
            'profile.capped' => null,
            'profile.stacks' => null,
            'php.gc.runs' => 2,
            'php.gc.collected' => 9,
            'curl.exec.count' => 2,
            'curl.exec.duration_ms' => 180.001,
            'curl.exec.max_ms' => 100.0,
            'curl.exec.dns_ms' => 0.0,
            'curl.exec.tcp_ms' => null,
            'curl.exec.tls_ms' => 50.25,
        ]);
        $repo = ['function' => 'App\Repo::all', 'file' => '/srv/app/Repo.php', 'line' => 7];
        $main = ['function' => '{main}', 'file' => '/srv/artisan', 'line' => 1];
        self::assertSame(
            [$repo + ['samples' => 60], ['function' => 'PDO::query', 'samples' => 30], $main + ['samples' => 10]],
            $event->json('profile.top_functions'),
        );
        self::assertSame([
            ['function' => 'PDO::query', 'wait_ms' => 500.0, 'caller' => $repo],
            ['function' => 'PDO::query', 'wait_ms' => 200.0, 'caller' => $main],
        ], $event->json('profile.top_waits'));
    }

    public function testAUnitWhoseCpuPartIsReportedElsewhereOrMissingIsUnitSlow(): void
    {
        $handed = $this->eventOf(self::slowRequest(RecordFile::SAMPLED | RecordFile::HANDED), ['--stacks']);
        $unsampled = $this->eventOf(RecordFile::profile()->totals(0));
        $idle = $this->eventOf(RecordFile::profile()->totals(waitNs: 1_000_000));

        self::assertSame(['unit.slow', 'unit.slow'], array_column([$handed, $unsampled], 'name'));
        self::assertSame('profile.captured', $idle->name, 'a unit that only waited has a profile too');
        self::assertSame(
            ['profile.unit', 'profile.wait_ms', 'profile.top_waits'],
            array_values(preg_grep('/^profile\./', array_keys($handed->attributes))),
        );
        self::assertHolds($handed->attributes, ['curl.exec.count' => 2, 'php.gc.runs' => 2]);
        self::assertHolds($unsampled->attributes, ['profile.wait_ms' => null, 'duration_ms' => 1000.0]);
    }

    public function testAProfileThatStoppedAtItsCapSaysSo(): void
    {
        $event = $this->eventOf(self::slowRequest(RecordFile::SAMPLED | RecordFile::CAPPED));
        self::assertHolds($event->attributes, ['profile.capped' => true]);
    }

    public function testDropsAreAWarning(): void
    {
        $event = $this->eventOf(RecordFile::dropped('profile', 12));
        self::assertSame(['spool.dropped', 13], [$event->name, $event->record['severityNumber']]);
        self::assertHolds($event->attributes, ['spool.kind' => 'profile', 'spool.count' => 12]);
    }

    public function testEachRecordKeepsItsOwnResource(): void
    {
        $services = ['a', 'a', 'b', 'a'];
        $this->publish(...array_map(static fn ($service) => RecordFile::crash()->stamp($service), $services));
        self::assertSame($services, array_column(array_column($this->events(), 'resource'), 'service.name'));
    }

    public function testASmallTreeComesWhole(): void
    {
        self::assertSame([
            '{main}' => 10,
            '{main};App\Repo::all' => 60,
            '{main};App\Repo::all;Db::run' => 0,
            '{main};App\Repo::all;Db::run;PDO::query' => 25,
            '{main};App\Repo::all;PDO::query' => 5,
        ], self::paths($this->eventOf(self::slowRequest(), ['--stacks'])));
    }

    public function testALargeTreeKeepsItsWeightAndItsHeaviestPath(): void
    {
        mt_srand(7);
        $frames = array_map(static fn ($n) => ["f$n", "/srv/file$n.php", $n], range(0, 2999));
        $nodes = array_map(static fn ($n) => [mt_rand(0, $n), mt_rand(3, 2999), mt_rand(0, 3)], range(0, 19_999));
        array_push($nodes, [0, 0], [20_001, 1], [20_002, 2, 5000]);
        $total = array_sum(array_column($nodes, 2));
        $this->publish(RecordFile::profile()->frames($frames)->nodes($nodes)->totals(samples: $total));
        $lines = $this->drain(['--stacks'])->ok()->stdout;
        $paths = self::paths($event = Event::fromLines($lines)[0]);

        self::assertSame([$total, 5000, true], [array_sum($paths), $paths['f0;f1;f2'], $event->attributes['cbox.truncated']]);
        self::assertNotEmpty(preg_grep('/;<pruned>$/', array_keys($paths)));
        Otlp::assertAccepted($lines);
    }

    public function testBrokenUtf8IsRepairedAndControlCharactersStayText(): void
    {
        $cases = [
            "a\0b\e\n\"\\\x7f é€😀" => "a\0b\e\n\"\\\x7f é€😀",
            "\xff.\xc3" => "\u{fffd}.\u{fffd}",
            "\xc0\xaf\xe0\x80\xaf" => str_repeat("\u{fffd}", 5),
            "\xed\xa0\x80\xf4\x90\x80\x80" => str_repeat("\u{fffd}", 7),
        ];
        foreach ($cases as $raw => $repaired) {
            $event = $this->eventOf(RecordFile::crash()->stamp($raw)->unit(name: $raw)->crumbs([['user', $raw, 1]]));
            self::assertSame(
                [$repaired, $repaired, $repaired],
                [$event->resource['service.name'], $event->attributes['unit.name'], $event->json('crash.breadcrumbs')[0]['label']],
            );
        }
    }

    public function testTheOfficialParserAndLokiAcceptWhateverARecordHolds(): void
    {
        mt_srand(11);
        $noise = implode(array_map(static fn () => chr(mt_rand(0, 255)), range(1, 3000)));
        foreach ([$noise, ...array_map(static fn ($byte) => str_repeat($byte, 3000), ["\0", "\xff", '"', '€'])] as $text) {
            $frames = array_map(static fn ($n) => [$text, $text, $n], range(1, 256));
            $operations = array_map(static fn ($n) => ["$n$text", -1, -1, -1, 'dns' => 1, 'tcp' => 2, 'tls' => 3], range(1, 50));
            $crash = RecordFile::crash()->death(-1, -1, -1, 3, $text, -1)->fault(-1, 1, 99, 7, -1, -1)
                ->native(array_map(static fn ($n) => [0, $n], range(1, 64)), [[$text, bin2hex($text), 0]])
                ->crumbs(array_fill(0, 40, ['user', $text, -1]));
            $profile = RecordFile::profile()->totals(7 ^ RecordFile::HANDED, 256, -1, overflow: 1)
                ->nodes(array_map(static fn ($n) => [$n, $n, 1, 1], range(0, 255)))
                ->operations([$operations[0], ...$operations]);
            foreach ([$crash, $profile] as $record) {
                $this->publish($record->stamp(...array_fill(0, 7, $text))->unit('http', $text, -1, self::TRACE)->frames($frames));
            }
        }
        $timeless = RecordFile::killed()->unit('none', durationNs: 0)->stamp('', '', host: '', pid: 0);
        $timeless->timeNs = 0;
        $manyOperations = RecordFile::profile()->operations(array_map(static fn ($n) => ["op$n", 1, $n, $n], range(1, 200)));
        $this->publish($timeless, $manyOperations, self::slowRequest(), RecordFile::dropped('crash', 0));
        $lines = $this->drain(['--stacks'])->ok()->stdout;
        $events = Event::fromLines($lines);

        self::assertCount(14, $events);
        self::assertMatchesRegularExpression('/….*\.\.\. \d+ more frames/s', $events[1]->attributes['exception.stacktrace']);
        self::assertHolds($events[11]->attributes, ['op200.count' => 1, 'op1.count' => null, 'cbox.truncated' => true]);
        Otlp::assertAccepted($lines);
    }

    public function testLinesAreAtMostOneMebibyte(): void
    {
        $ids = $this->publishMany(300);
        $lines = $this->drain()->ok()->stdout;
        self::assertSame($ids, self::ids($lines));
        self::assertGreaterThan(2, substr_count($lines, "\n"));
        self::assertLessThan(1 << 20, max(array_map('strlen', explode("\n", $lines))));
        Otlp::assertAccepted($lines);
    }

    /** Null stands for a key that must be absent. */
    private static function assertHolds(array $actual, array $expected): void
    {
        foreach ($expected as $key => $value) {
            self::assertSame($value, $actual[$key] ?? null, $key);
        }
    }

    /** Self ticks by folded path. */
    private static function paths(Event $event): array
    {
        $frames = $event->json('profile.frames');
        $names = [''];
        $ticks = [];
        foreach ($event->json('profile.stacks') as [$parent, $frame, $self]) {
            $path = $names[] = ltrim("$names[$parent];{$frames[$frame]['function']}", ';');
            $ticks[$path] = ($ticks[$path] ?? 0) + $self;
        }
        return $ticks;
    }
}
