<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

use Cbox\Tests\Support\RecordFile;

final class FollowTest extends ForwardTestCase
{
    public function testItFindsALaterSpoolSaysEachThingOnceAndDrainsOnceMoreAtTheEnd(): void
    {
        $drain = $this->startDrain(['--follow']);
        $drain->waitUntil(static fn () => preg_match('/SigCgt:\s+\w*4\w{3}\n/', file_get_contents("/proc/$drain->pid/status")), 'its start');
        $newer = RecordFile::crash();
        $newer->version = 2;
        [, $first] = $this->publish($newer, RecordFile::crash());
        $drain->waitForOutput($first);

        [$last] = $this->publishFresh(1);
        $drain->signal(SIGINT);
        $result = $drain->wait();
        self::assertEnded(0, $result, 'newer format');
        self::assertSame([[$first, $last], 1], [self::ids($result->stdout), substr_count($result->stderr, "\n")]);
    }

    public function testItOutlastsAnOutage(): void
    {
        $ids = $this->publishFresh(2);
        $receiver = $this->receiver()->next(['status' => 500], ['status' => 500]);
        $drain = $this->startDrain(['--follow', '--endpoint', $receiver->url]);
        $drain->waitUntil(static fn () => str_contains($drain->stderr(), 'works again'), 'the recovery');
        $drain->signal(SIGTERM);

        self::assertEnded(0, $drain->wait());
        self::assertSame([$ids, 1], [self::ids($receiver->lines()), substr_count($drain->stderr(), 'HTTP 500')]);
    }

    public function testItEndsWhenItsOutputIsGone(): void
    {
        $ids = $this->publishFresh(1);
        self::assertEnded(1, $this->drain(['--follow'], descriptors: [1 => ['file', '/dev/full', 'w']]), 'No space');
        self::assertSame($ids, $this->idsIn('pending'));
    }
}
