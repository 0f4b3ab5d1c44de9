<?php

declare(strict_types=1);

namespace Cbox\Tests\Export;

use Cbox\Tests\Support\RecordFile;

/** Which profiles an export takes, and how it adds them up. */
final class MergeTest extends ExportTestCase
{
    private static function flat(string $name, int $ticks, int $periodNs = self::MS): RecordFile
    {
        return RecordFile::profile()->unit(name: $name)->totals(periodNs: $periodNs)->frames([['work']])->nodes([[0, 0, $ticks]]);
    }

    public function testEachClockCountsItsOwnTime(): void
    {
        $ids = $this->publish(self::recursive());
        $main = '{main} (index.php)';
        $waits = ["$main;App\\Tree::walk;App\\Tree::walk;visit;App\\Tree::walk;usleep" => 200 * self::MS, "$main;usleep" => 100 * self::MS];
        $cpu = $this->folded('--clock', 'CPU');

        self::assertSame($waits, $this->folded('--clock', 'wait'));
        self::assertSame([100 * self::MS, 10 * self::MS, 40 * self::MS], [array_sum($cpu), $cpu[$main], $cpu["$main;md5"]]);
        self::assertEquals($cpu + $waits, $this->folded());
        self::assertSame($ids, $this->idsIn('pending'));
    }

    public function testItTakesTheNewestTheNamedOrAllThatMatch(): void
    {
        $ids = $this->publish(self::flat('/cart', 1), self::flat('/Cart/pay', 20, 500_000), self::flat('/', 100), RecordFile::crash());
        $this->events(['--max', '1']);

        self::assertSame(['work' => 100 * self::MS], $this->folded());
        self::assertSame(['work' => 101 * self::MS], $this->folded($ids[0], $ids[2], strtoupper(substr($ids[0], 0, 12))));
        self::assertSame(['work' => 11 * self::MS], $this->folded('--name', 'CART'));
        self::assertSame(['work' => 111 * self::MS], $this->folded('--kind', 'profile'));
        self::assertSame(['work' => 110 * self::MS], $this->folded('--max', '2'));
    }

    public function testAFunctionIsOneAcrossReleasesButClosuresStayApart(): void
    {
        $this->publish(self::recursive('/srv/releases/20260101'), self::recursive('/srv/releases/20260102'));
        $svg = $this->export('svg', '--max', '2');
        self::assertCount(9, self::boxes($svg));
        self::assertStringContainsString('/srv/releases/20260102/Tree.php:7', $svg);

        $this->publish(RecordFile::profile()
            ->frames([['{closure}', '/a.php', 3], ['{closure}', '/a.php', 9], ["class@anonymous\0/a.php:12$0::go", '/a.php', 13]])
            ->nodes([[0, 0, 1], [0, 1, 1], [0, 2, 1]]));
        self::assertSame(['class@anonymous::go (a.php:13)', '{closure} (a.php:3)', '{closure} (a.php:9)'], array_keys($this->folded()));
    }

    public function testUnsampledUnitsAreLeftOutWithANote(): void
    {
        $this->publish(self::flat('/', 3), RecordFile::profile()->totals(0));
        $result = $this->drain(['export', '--format', 'folded']);
        self::assertSame([0, "work 3000000\n"], [$result->exitCode, $result->stdout]);
        self::assertStringContainsString('left out 1 slow unit', $result->stderr);
    }

    public function testWhatCannotBeExportedIsNamedAndNothingIsWritten(): void
    {
        [$good, $crash, $bare, $huge] = $this->publish(self::flat('/', 1), RecordFile::crash(), RecordFile::profile()->totals(0), self::flat('/', PHP_INT_MAX));
        $cases = [
            [1, 'is a crash record', ['svg', $good, $crash]],
            [1, 'no call tree: its unit was not sampled', ['svg', $bare]],
            [1, 'no waiting time', ['svg', '--clock', 'wait', $good]],
            [1, 'more time than', ['svg', $huge]],
            [1, 'no record', ['svg', $good, str_repeat('0', 32)]],
            [1, 'no matching profiles', ['svg', '--name', 'absent']],
            [2, "unknown format 'png'", ['png']],
            [2, "unknown clock 'sun'", ['svg', '--clock', 'sun']],
            [2, 'only profiles', ['svg', '--kind', 'crash']],
        ];
        foreach ($cases as [$status, $why, $args]) {
            $result = $this->drain(['export', '--format', ...$args]);
            self::assertSame([$status, ''], [$result->exitCode, $result->stdout], $why);
            self::assertStringContainsString($why, $result->stderr);
        }
        self::assertStringContainsString('needs --format', $this->drain(['export'])->stderr);
    }

    public function testBinaryOutputIsRefusedOnATerminal(): void
    {
        $this->publish(self::recursive());
        $result = $this->drain(['export', '--format', 'pprof'], descriptors: [1 => ['pty']]);
        self::assertSame(2, $result->exitCode);
        self::assertStringContainsString('pprof is binary', $result->stderr);
    }

    public function testAFailedWriteIsAFailure(): void
    {
        $this->publish(self::recursive());
        foreach (['folded', 'pprof', 'callgrind', 'svg'] as $format) {
            $result = $this->drain(['export', '--format', $format], descriptors: [1 => ['file', '/dev/full', 'w']]);
            self::assertSame([1, 1], [$result->exitCode, substr_count($result->stderr, 'No space left')], $format);
        }
    }

    public function testHostileNamesStayOneFrameOfText(): void
    {
        $this->publish(self::hostile());
        $stacks = $this->folded();
        self::assertSame(array_fill(0, count(self::HOSTILE_NAMES), self::MS), array_values($stacks));
        self::assertStringNotContainsString(';', implode(array_keys($stacks)));
        self::assertArrayHasKey('a\x3bb\x0ac 99\x0d\x0afn=(1) x\x00\x1b[2J', $stacks);
        foreach (['folded', 'callgrind'] as $format) {
            self::assertHarmless($this->export($format));
        }
    }
}
