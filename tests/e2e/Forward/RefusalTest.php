<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

use Cbox\Tests\Support\RecordFile;

final class RefusalTest extends ForwardTestCase
{
    public function testBadRecordsAnywhereAreRejectedOnceAndTheRestArriveOnce(): void
    {
        $receiver = $this->receiver();
        $ids = $this->publishFresh(60);
        $bad = [$ids[0], $ids[1], $ids[31], $ids[59]];
        $result = $this->drain(['--endpoint', $receiver->refuse(...$bad)->url]);

        self::assertEnded(0, $result, 'HTTP 400: bad record', ...$bad);
        self::assertSame([4, $bad, $ids], [substr_count($result->stderr, "\n"), $this->rejected(), $this->idsIn('history')]);
        self::assertSame(array_values(array_diff($ids, $bad)), self::ids($receiver->lines()));
        $this->drain(['--endpoint', $receiver->url])->ok();

        $this->drain(['requeue', $ids[31]])->ok();
        $this->drain(['--endpoint', $receiver->refuse()->url])->ok();
        self::assertSame([[$ids[0], $ids[1], $ids[59]], $ids], [$this->rejected(), $this->idsIn('history')]);
    }

    public function testAReceiverThatRefusesEverythingRejectsNothing(): void
    {
        $ids = $this->publishFresh(200);
        $receiver = $this->receiver()->always(['status' => 400]);
        self::assertEnded(1, $this->drain(['--endpoint', $receiver->url]), 'HTTP 400', 'stay pending');
        self::assertSame([$ids, 32], [$this->idsIn('pending'), count($receiver->requests())]);
    }

    public function testALongRunOfBadRecordsDoesNotBlockThoseBehindIt(): void
    {
        $bad = $this->publishFresh(50);
        $good = $this->publishFresh(5);
        $receiver = $this->receiver()->refuse(...$bad);
        self::assertEnded(0, $this->drain(['--endpoint', $receiver->url]));
        self::assertEqualsCanonicalizing($good, self::ids($receiver->lines()));
        self::assertSame($bad, $this->rejected());
    }

    public function testABadRecordDoesNotUseUpMax(): void
    {
        [$bad, $good, $later] = $this->publishFresh(3);
        $receiver = $this->receiver()->refuse($bad);
        self::assertEnded(0, $this->drain(['--endpoint', $receiver->url, '--max', '1']), $bad);
        self::assertSame([[$good], [$later]], [self::ids($receiver->lines()), $this->idsIn('pending')]);
    }

    public function testARequestThatIsTooLargeGoesInHalves(): void
    {
        $ids = $this->publishFresh(8);
        $receiver = $this->receiver()->next(['status' => 413]);
        $this->drain(['--endpoint', $receiver->url])->ok();
        self::assertSame([$ids, 3], [self::ids($receiver->lines()), count($receiver->requests())]);
    }

    public function testARecordRefusedForItsAgeArrivesWithThePresentTime(): void
    {
        $times = [];
        foreach ([9, 8] as $days) {
            $record = RecordFile::crash();
            $times[] = $record->timeNs = (time() - $days * 86400) * 1_000_000_000;
            $this->publish($record);
        }
        $this->publishFresh(1);
        $receiver = $this->receiver()->refuse(...array_map(static fn ($time) => "\"timeUnixNano\":\"$time\"", $times));
        self::assertEnded(0, $this->drain(['--endpoint', $receiver->url]), 'refuses old times');

        $originals = array_map(static fn ($event) => $event->attributes['cbox.original_time_ns'] ?? null, $receiver->events());
        self::assertSame([[...$times, null], []], [$originals, $this->rejected()]);
    }
}
