<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\RecordFile;

/** list, show, and a drain on a terminal. */
final class ReadingTest extends DrainTestCase
{
    public function testListShowsPendingAndHistoryOldestFirst(): void
    {
        $ids = $this->publish(RecordFile::crash()->frames([['md5']]), RecordFile::profile(), RecordFile::killed());
        $this->events(['--kind', 'profile']);

        $rows = $this->drain(['list', '--json'])->json();
        self::assertSame($ids, array_column($rows, 'id'));
        self::assertSame(['crash' => 'pending', 'profile' => 'history', 'killed' => 'pending'], array_column($rows, 'state', 'kind'));
        self::assertSame(array_slice($ids, 1), array_column($this->drain(['list', '--json', '--max', '2'])->json(), 'id'));
        self::assertMatchesRegularExpression(
            '/\AID .*\n' . substr($ids[0], 0, 12) . ' .* crash +pending +shop .*SIGSEGV in md5\n\z/',
            $this->drain(['list', '--kind', 'crash'])->ok()->stdout,
        );
    }

    /** @return list<string> */
    private function listed(string ...$args): array
    {
        return array_column($this->drain(['list', '--json', ...$args])->json(), 'id');
    }

    public function testNameAndTraceIdChooseAsPeopleTypeThem(): void
    {
        $trace = '4bf92f3577b34da6a3ce929d0e0e4736';
        [$cart, $job, $script] = $this->publish(
            RecordFile::crash()->unit(name: 'GET /Cart/{id}', traceId: $trace),
            RecordFile::profile()->stamp(service: 'jobs')->unit(name: 'App\Jobs\ÜberCart', traceId: '4b' . str_repeat('0', 30)),
            RecordFile::killed(),
            RecordFile::dropped('crash', 1),
        );
        $cases = [
            [[$cart, $job], ['--name', 'cART']],
            [[$job], ['--name', 'jobs\über']],
            [[$script], ['--name', 'index.php']],
            [[$job], ['--name', 'cart', '--service', 'jobs']],
            [[$cart, $job], ['--trace-id', '4B']],
            [[$cart], ['--trace-id', strtoupper($trace)]],
            [[$cart], ['--trace-id', "00-$trace-00f067aa0ba902b7-01"]],
            [[$cart], ['--trace-id', "Traceparent: 00-$trace-00f067aa0ba902b7-01\r\n"]],
            [[], ['--trace-id', '00']],
        ];
        foreach ($cases as [$ids, $args]) {
            self::assertSame($ids, $this->listed(...$args), implode(' ', $args));
        }
        self::assertSame($cart, $this->drain(['show', '--json', '--trace-id', $trace])->json()['id']);
    }

    public function testSinceAndUntilTakeAgesDatesAndUnixSeconds(): void
    {
        $ids = [];
        foreach (['2020-03-01 12:00:30Z', '2020-03-02 00:00:00Z', '-3 days', '-1 hour', '-1 minute'] as $time) {
            $record = RecordFile::crash();
            $record->timeNs = strtotime($time) * 1_000_000_000 + 500;
            $ids[] = $record->publish($this->spool)->id;
        }
        $since = ['15m' => 4, '2H' => 3, '7d' => 2, '9999w' => 0, '2020-03-02' => 1, '2020-03-01T12:00:31Z' => 1,
            '2020-03-01t13:00:30.25+01:00' => 0, '2020-03-01 07:01 -0500' => 1, '2020-03-01 12:00:30 UTC' => 0, 1583064031 => 1,
            '2 hours ago' => 3, '15 mins' => 4, '1week' => 2, 1583064031000 => 1, 1583064030000000500 => 0];
        foreach ($since as $time => $first) {
            self::assertSame(array_slice($ids, $first), $this->listed('--since', "$time"), "$time");
        }
        foreach (['2020-03-01' => 1, '2020-03-01 12:00' => 1, '2020-03-01 12:00:29' => 0, 1583064030 => 1, '1d' => 3, 0 => 0] as $time => $count) {
            self::assertSame(array_slice($ids, 0, $count), $this->listed('--until', "$time"), "$time");
        }
    }

    public function testDirMayBeTheUsersOwnDirectoryButNoFolderThatOthersCanFill(): void
    {
        mkdir("$this->spool/slots");
        self::assertSame([], $this->events());
        self::assertFileDoesNotExist("$this->spool/control");

        $id = RecordFile::crash()->publish($this->spool)->id;
        $this->drain(['list'])->ok();
        $this->spool .= '/' . self::uid();
        self::assertSame([$id], self::ids($this->drain()->ok()->stdout));
    }

    public function testAFilterThatMeansNothingIsAUsageError(): void
    {
        $cases = [['--since', '15x'], ['--since', '2021-02-30'], ['--until', '2021-01-01T25:00'], ['--until', '15830640300'],
            ['--since', '20200302'], ['--since', '30'], ['--since', '2 months'], ['--since', '5ms'], ['--since', '1 '],
            ['--since', '01-02-21'], ['--trace-id', 'xyz'], ['--trace-id', str_repeat('a', 33)], ['--since', '1h', '--until', '2h'],
            ['--group', '--kind', 'profile']];
        foreach ($cases as $args) {
            $result = $this->drain(['list', ...$args]);
            self::assertSame(2, $result->exitCode, implode(' ', $args));
            self::assertStringContainsString(end($args), $result->stderr);
        }
    }

    public function testGroupsCountEachCauseMostFrequentFirst(): void
    {
        $crash = RecordFile::crash()->frames([['md5'], [str_repeat('f', 9000)]])->native([[0, 0x10]], [['/ext.so', 'ab', 0]])->crumbs([['user', 'x', 1]]);
        foreach ([1_600_000_000, 1_600_000_060, 1_600_003_600] as $seconds) {
            $crash->renew()->timeNs = $seconds * 1_000_000_000;
            $crash->publish($this->spool);
        }
        [$killed] = $this->publish(RecordFile::killed()->frames([['sleep']]), RecordFile::profile());
        $fingerprint = $this->drain(['show', '--json', $crash->id])->json()['attributes']['crash.fingerprint'];

        $groups = $this->drain(['list', '--group', '--json'])->json();
        self::assertSame([$crash->id => 3, $killed => 1], array_column($groups, 'count', 'newest_id'));
        self::assertSame(
            [$fingerprint, '2020-09-13T12:26:40Z', '2020-09-13T13:26:40Z'],
            [$groups[0]['fingerprint'], $groups[0]['first_seen'], $groups[0]['last_seen']],
        );
        self::assertMatchesRegularExpression(
            "/\\AFINGERPRINT .*\\n$fingerprint +2  2020-09-13 12:27:40  2020-09-13 13:26:40  " . substr($crash->id, 0, 12) . '  SIGSEGV in md5\n\z/',
            $this->drain(['list', '--group', '--since', '1600000001', '--max', '1'])->ok()->stdout,
        );
    }

    public function testARejectedRecordSaysSo(): void
    {
        $record = RecordFile::crash();
        file_put_contents($this->area('history') . "/{$record->name()}.rejected", $record->bytes());

        self::assertSame('rejected', $this->drain(['list', '--json'])->json()[0]['state']);
        self::assertStringContainsString("$record->id (rejected)", $this->drain(['show'])->ok()->stdout);
        $this->drain(['requeue', $record->id])->ok();
        self::assertSame('pending', $this->drain(['list', '--json'])->json()[0]['state']);
    }

    public function testListSurvivesDamageAnywhereInARecord(): void
    {
        mt_srand(7);
        $frames = [[str_repeat('f', 5000)], ['g', '/a.php', 1]];
        foreach ([RecordFile::crash()->native([[0, 1]], [['/a.so', 'ab', 0]]), RecordFile::profile()->nodes([[0, 0, 1]])] as $record) {
            $size = strlen($record->frames($frames)->bytes());
            foreach ([...range(8, 56), ...range(1788, 1800), ...range(2344, 2530), ...range($size - 700, $size - 1)] as $at) {
                $bytes = $record->renew()->bytes();
                $bytes[$at] = chr(ord($bytes[$at]) ^ mt_rand(1, 255));
                file_put_contents($this->area('pending') . "/{$record->name()}", $bytes);
            }
        }
        [$good] = $this->publish(RecordFile::killed());

        foreach ([['list'], ['list', '--group']] as $args) {
            $result = $this->drain($args);
            self::assertSame(0, $result->exitCode);
            self::assertStringContainsString(substr($good, 0, 12), $result->stdout);
            self::assertHarmless($result->stdout);
        }
        self::assertSame([$good], self::ids($this->drain()->stdout));
    }

    public function testShowNamesTheDriversOfAnOperation(): void
    {
        $operation = pack('va38P3x28V', 11, 'pdo.connect', 2, 2_000_000, 1_000_000, 1 << 1 | 1 << 3);
        self::assertHasAll($this->show(RecordFile::profile()->section(13, $operation)), 'pdo.connect (mysql, sqlite): 2 calls');
    }

    public function testAnEmptyListNamesTheUidAndDirectory(): void
    {
        $result = $this->drain(['list']);
        self::assertSame(0, $result->exitCode);
        self::assertStringContainsString(sprintf('no records for uid %1$d in %2$s/%1$d', self::uid(), $this->spool), $result->stderr);
        self::assertSame([], $this->drain(['list', '--json'])->json());
        self::assertSame(1, $this->drain(['show'])->exitCode);
    }

    public function testShowFindsTheNewestOrAPrefixAndDeliversNothing(): void
    {
        $ids = $this->publish(
            RecordFile::crash()->renew(str_pad('ab1', 32, '0')),
            RecordFile::profile()->renew(str_pad('ab2', 32, '0')),
            RecordFile::dropped('crash', 3)->renew(str_pad('c', 32, '0')),
        );
        foreach ([[[], 1], [['--kind', 'crash'], 0], [['AB1'], 0], [['--kind', 'dropped'], 2]] as [$args, $index]) {
            $shown = $this->drain(['show', '--json', ...$args])->json();
            self::assertSame([$ids[$index], $ids[$index]], [$shown['id'], $shown['attributes']['log.record.uid']]);
        }
        self::assertStringContainsString('3 crash records lost', $this->drain(['show', 'c'])->ok()->stdout);
        foreach ([[['ab'], '2 records'], [['ff'], 'no record ff'], [['ab1', '--kind', 'killed'], 'not match']] as [$args, $why]) {
            $result = $this->drain(['show', ...$args]);
            self::assertSame([1, ''], [$result->exitCode, $result->stdout]);
            self::assertStringContainsString($why, $result->stderr);
        }
        self::assertSame($ids, $this->idsIn('pending'));
    }

    public function testShowTellsWhatACrashedProcessWasDoing(): void
    {
        $cycle = array_merge(...array_fill(0, 50, [['ping', '/a.php', 2], ['pong', '/a.php', 3]]));
        $text = $this->show(RecordFile::crash()
            ->unit('http', '/cart', 250_000_000, str_repeat('a', 32), str_repeat('b', 16))
            ->death(stackFlags: RecordFile::STACK_TRUNCATED, operation: 'curl.exec', operationNs: 30_000_000)
            ->frames([['md5'], ...$cycle, ['outer']])
            ->native([[0, 0x10]], [['/gone/ext.so', 'abcd', 0x7000]])
            ->crumbs(array_map(static fn ($n) => ['user', "step $n.", 9_958_000_000 + $n * 1_000_000], range(1, 40))));

        self::assertHasAll(
            $text,
            'Crash: SIGSEGV in md5',
            'http /cart, running for 250 ms',
            str_repeat('a', 32),
            str_repeat('b', 16),
            'curl.exec, in flight for 30.0 ms',
            "  #2 pong at /a.php:3\n  ... #1 to #2 repeated 49 more times\n  #101 outer\n  ... truncated",
            '#0 ext.so+0x10',
            '/gone/ext.so (build id abcd)',
            '33.0 ms  user        step 9.',
            '2.0 ms  user        step 40.',
        );
        self::assertStringNotContainsString('step 8.', $text);
    }

    public function testARealCrashShowsBeforeAnyDrain(): void
    {
        $script = $this->script('(new class { function go() { fault_null_dereference(); } })->go();');
        self::assertSame(SIGSEGV, $this->php($script, extensions: [Build::fixture('faults')])->signal);
        self::assertHasAll($this->drain(['show'])->ok()->stdout, 'Crash: SIGSEGV', "class@anonymous::go at $script:1", 'faults.so+0x');
    }

    public function testShowSaysWhatIsMissing(): void
    {
        self::assertSame(2, substr_count($this->show(RecordFile::crash()->fault(stage: 1)), 'did not get this far'));
        self::assertHasAll($this->show(RecordFile::crash()->fault(flags: RecordFile::OTHER_THREAD)), 'another thread');
        self::assertHasAll($this->show(RecordFile::crash()->death(stackFlags: RecordFile::STACK_PARTIAL)), 'partial');
        self::assertHasAll($this->show(RecordFile::profile()->totals(0)), 'not sampled');
    }

    public function testShowGivesAKilledProcessItsMemoryAndTheAgeOfItsStack(): void
    {
        $text = $this->show(RecordFile::killed()->death(peakRss: 512 << 20, stackAgeNs: 80_000_000)->frames([['sleep']]));
        self::assertHasAll($text, 'Killed process', '512.0 MiB', '80.0 ms old', '#0 sleep');
    }

    public function testShowExplainsASlowUnit(): void
    {
        $text = $this->show(RecordFile::profile()
            ->totals(samples: 250, waitNs: 750_000_000, overruns: 25, gcRuns: 1, gcCollected: 40)
            ->frames([['App\Page::load', '/srv/Page.php', 4], ['Http::get', '/srv/vendor/Http.php', 9], ['curl_exec']])
            ->nodes([[0, 0, 250], [1, 1], [2, 2, 0, 750_000_000]])
            ->operations([['curl.exec', 2, 750_000_000, 500_000_000, 'dns' => 180_000_000, 'tls' => 20_000_000]]));

        self::assertHasAll(
            preg_replace('/\s+/', ' ', $text),
            'CPU 250 ms (25%) Waiting 750 ms (75%) Confidence 0.90',
            '100.0% 250 ms App\Page::load at /srv/Page.php:4',
            '750 ms curl_exec from App\Page::load at /srv/Page.php:4',
            'curl.exec: 2 calls, longest 500 ms; DNS 180 ms, TLS 20.0 ms',
            '1 run, 40 collected',
        );
    }

    public function testNoRecordCanSteerTheTerminal(): void
    {
        $evil = "\e]0;x\x07\0\r\x7f\u{9b}\u{202e}\xffé";
        $records = [
            RecordFile::crash()->death(operation: $evil)->crumbs([['user', $evil, 1]])->native([[0, 1]], [[$evil, 'ab', 0]]),
            RecordFile::profile()->totals(samples: 2)->nodes([[0, 0, 1, 1], [1, 0, 1, 1]])->operations([[$evil, 1, 1, 1]]),
        ];
        foreach ($records as $record) {
            $text = $this->show($record->stamp(...array_fill(0, 7, $evil))->unit(name: $evil)->frames([[$evil, $evil]]));
            self::assertStringContainsString('\x1b]0;x\x07\x00\x0d\x7f\u{9b}\u{202e}\xffé', $text);
            self::assertHarmless($text);
            foreach ([['list'], ['list', '--json'], ['show', '--json']] as $args) {
                self::assertHarmless($this->drain($args)->ok()->stdout);
            }
            self::assertSame(str_replace("\xff", "\u{fffd}", $evil), $this->drain(['show', '--json'])->json()['name']);
        }
    }

    public function testAFailedWriteIsAFailure(): void
    {
        $this->publishMany(1);
        foreach (['list', 'show', '--help'] as $command) {
            $result = $this->drain([$command], descriptors: [1 => ['file', '/dev/full', 'w']]);
            self::assertSame([1, 1], [$result->exitCode, substr_count($result->stderr, 'No space left')], $command);
        }
    }

    public function testOnATerminalADrainListsAndDeliversNothing(): void
    {
        $ids = $this->publishMany(1);
        $drain = $this->startDrain(descriptors: [1 => ['pty']]);
        $screen = fgets($drain->pipes[1]) . fgets($drain->pipes[1]);
        $result = $drain->wait();

        self::assertMatchesRegularExpression('/\AID .*\n' . substr($ids[0], 0, 12) . ' .*pending/', $screen);
        self::assertSame([0, $ids], [$result->exitCode, $this->idsIn('pending')]);
        self::assertStringContainsString('nothing is delivered to a terminal', $result->stderr);
    }
}
