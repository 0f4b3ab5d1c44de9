<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\RecordFile;

final class DeliveryTest extends DrainTestCase
{
    public function testEightConcurrentDrainsDeliverEachRecordOnce(): void
    {
        $ids = $this->publishMany(1200);
        $lock = fopen($this->area('pending'), 're');
        flock($lock, LOCK_EX);
        $drains = array_map(fn () => $this->startDrain(), range(1, 8));
        flock($lock, LOCK_UN);

        $delivered = array_merge(...array_map(static fn ($drain) => self::ids($drain->wait()->ok()->stdout), $drains));
        self::assertEqualsCanonicalizing($ids, $delivered);
        self::assertSame([[], $ids], [$this->idsIn('pending'), $this->idsIn('history')]);
    }

    public function testAnOutputThatCannotBeWrittenDeliversNothing(): void
    {
        $ids = $this->publishMany(3);
        foreach (['>/dev/full' => 'No space left', '>&-' => 'Bad file descriptor', '<&- >&- 2>&-' => ''] as $redirect => $why) {
            $result = $this->drain(wrapper: ['sh', '-c', "exec \"\$@\" $redirect", 'sh']);
            self::assertSame(1, $result->exitCode, (string) $result);
            self::assertStringContainsString($why, $result->stderr);
        }
        self::assertSame($ids, $this->peek());
    }

    public function testAPipeClosedBeforeTheWriteDeliversNothing(): void
    {
        $ids = $this->publishMany(1);
        $drain = $this->startDrain(wrapper: ['sh', '-c', 'read go; exec "$@"', 'sh'], descriptors: [1 => ['pipe', 'w']]);
        fclose($drain->pipes[1]);
        $result = $drain->wait();

        self::assertSame([1, $ids], [$result->exitCode, $this->idsIn('pending')]);
        self::assertStringContainsString('Broken pipe', $result->stderr);
    }

    public function testAFullDiskKeepsWholeLinesAndTheOtherRecords(): void
    {
        $wrapper = $this->requireWrapper(['unshare', '-m']);
        $ids = $this->publishMany(250);
        mkdir("$this->scratch/disk");
        $script = 'mount -t tmpfs -o size=1500k none disk && "$@" >>disk/out; status=$?; cat disk/out; exit $status';
        $result = $this->drain(wrapper: [...$wrapper, 'sh', '-c', $script, 'sh']);

        self::assertSame([1, 1], [$result->exitCode, substr_count($result->stdout, "\n")]);
        self::assertStringContainsString('No space left', $result->stderr);
        self::assertStringEndsWith("\n", $result->stdout);
        self::assertSame($ids, [...self::ids($result->stdout), ...$this->peek()]);
    }

    public function testAFileSizeLimitLeavesTheFileAsItWas(): void
    {
        $ids = $this->publishMany(20);
        $file = $this->file('out', "earlier\n");
        $result = $this->drain(wrapper: ['prlimit', '--fsize=50000'], descriptors: [1 => ['file', $file, 'a']]);
        self::assertSame([1, "earlier\n", $ids], [$result->exitCode, file_get_contents($file), $this->idsIn('pending')]);
    }

    public function testADrainKilledInTheMiddleOfALineLosesNothing(): void
    {
        $ids = $this->publishMany(250);
        $drain = $this->startDrain(descriptors: [1 => ['pipe', 'w']]);
        $first = fgets($drain->pipes[1]);
        $half = stream_get_contents($drain->pipes[1], 100_000);
        $drain->signal(SIGKILL);
        self::assertSame(SIGKILL, $drain->wait()->signal);

        $file = $this->file('out', $first . $half);
        $this->drain(descriptors: [1 => ['file', $file, 'a']])->ok();
        $lines = file($file);
        self::assertSame(["$half\n"], array_splice($lines, 1, 1));
        self::assertSame($ids, self::ids(implode($lines)));
    }

    public function testANonBlockingPipeGetsEverything(): void
    {
        $ids = $this->publishMany(100);
        $wrapper = [PHP_BINARY, '-r', 'stream_set_blocking(STDOUT, false); pcntl_exec($argv[1], array_slice($argv, 2));', '--'];
        $drain = $this->startDrain(wrapper: $wrapper, descriptors: [1 => ['pipe', 'w']]);
        self::assertSame($ids, self::ids(stream_get_contents($drain->pipes[1])));
        $drain->wait()->ok();
    }

    public function testBadFilesAreReportedOnceAndBlockNothing(): void
    {
        $bytes = RecordFile::crash()->bytes();
        $makers = [
            [static fn ($path) => file_put_contents($path, substr($bytes, 0, 500)), 'truncated'],
            [static fn ($path) => touch($path), 'empty'],
            [static fn ($path) => file_put_contents($path, substr_replace($bytes, '!', 900, 1)), 'checksum'],
            [static fn ($path) => file_put_contents($path, RecordFile::crash()->section(4, '')->bytes()), 'sections'],
            [static fn ($path) => file_put_contents($path, str_repeat('junk', 99)), 'not a cbox-telemetry record'],
            [static fn ($path) => posix_mkfifo($path, 0600), 'not a regular file'],
            [static fn ($path) => symlink(Build::drain(), $path), 'not a regular file'],
            [static fn ($path) => mkdir($path), 'not a regular file'],
        ];
        $expected = [];
        foreach ($makers as $index => [$make, $problem]) {
            foreach ([RecordFile::crash()->name(), "stray-$index"] as $name) {
                $make($this->area('pending') . "/$name");
                $expected["pending/$name"] = $problem;
            }
        }
        foreach (array_slice($makers, 4) as $index => [$make]) {
            $make($this->area('slots') . "/$index");
            $expected["slots/$index"] = 'not a ';
        }
        touch($this->area('pending') . "/\e[2J\n");
        $expected['pending/\x1b[2J\x0a'] = 'empty';
        $ids = $this->publish(RecordFile::crash());

        $result = $this->drain();
        self::assertSame([0, $ids], [$result->exitCode, self::ids($result->stdout)], (string) $result);
        self::assertSame(count($expected), substr_count($result->stderr, "\n"), $result->stderr);
        foreach ($expected as $name => $problem) {
            self::assertMatchesRegularExpression('~' . preg_quote($name) . ": .*$problem.*damaged/\n~", $result->stderr);
        }
        self::assertSame('', $this->drain()->ok()->stdout);
    }

    public function testANewerRecordIsLeftAloneAndAnUnknownSectionIsSkipped(): void
    {
        $newer = RecordFile::crash();
        $newer->version = 2;
        [$left, $taken] = $this->publish($newer, RecordFile::crash()->section(999, 'later'));
        $result = $this->drain();

        self::assertSame([0, [$taken], [$left]], [$result->exitCode, self::ids($result->stdout), $this->idsIn('pending')]);
        self::assertMatchesRegularExpression('/\A.*newer format.*left in place\n\z/', $result->stderr);
    }

    public function testHistoryKeepsTheNewestOfEachKindAndRemembersItsLimit(): void
    {
        $profile = $this->publish(RecordFile::profile());
        $crashes = $this->publishMany(6);
        self::assertCount(7, $this->events(['--history-records', '3']));
        self::assertSame([...$profile, ...array_slice($crashes, 3)], $this->idsIn('history'));

        $later = $this->publishMany(3);
        $this->events();
        self::assertSame([...$profile, ...$later], $this->idsIn('history'));
    }

    public function testHistoryAgesFromDelivery(): void
    {
        $ids = $this->publishMany(3);
        $this->events();
        foreach (array_combine(glob($this->area('history') . '/*'), [8, 3, 1]) as $path => $days) {
            touch($path, time() - $days * 86400);
        }
        foreach ([1 => [], 2 => ['--history-days', '2'], 3 => ['--history-days', '0']] as $gone => $args) {
            $this->events($args);
            self::assertSame(array_slice($ids, $gone), $this->idsIn('history'));
        }
    }

    public function testRequeueSendsARecordAgainUnderItsId(): void
    {
        $ids = $this->publishMany(3);
        $this->events();
        $this->drain(['requeue', strtoupper(substr($ids[2], 0, 10)), $ids[0]])->ok();
        self::assertSame([$ids[0], $ids[2]], $this->peek());

        $result = $this->drain(['requeue', str_repeat('0', 32), $ids[0], $ids[1]]);
        self::assertSame([1, $ids], [$result->exitCode, $this->peek()]);
        self::assertHasAll($result->stderr, 'no record 0000', 'already pending');
    }
}
