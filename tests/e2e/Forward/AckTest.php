<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

final class AckTest extends ForwardTestCase
{
    public function testRecordsStayPendingAndLockedUntilTheirOk(): void
    {
        $ids = $this->publishFresh(3);
        $drain = $this->startDrain(['--ack']);
        self::assertSame($ids, self::ids($drain->waitForOutput("\n")));
        self::assertSame($ids, $this->idsIn('pending'));
        self::assertFalse(flock(fopen($this->area('pending'), 're'), LOCK_EX | LOCK_NB));

        $drain->write("OK\r\n");
        $drain->wait()->ok();
        self::assertSame($ids, $this->idsIn('history'));
    }

    public function testAnyOtherAnswerOrNoneLeavesThatLinePending(): void
    {
        $ids = $this->publishMany(150);
        foreach (['' => 'it ended', "\n" => "was ''", "okay\n" => "'okay'", "ok\nno\n" => "'no'"] as $input => $why) {
            self::assertSame($ids, $this->idsIn('pending'));
            $drain = $this->startDrain(['--ack']);
            $drain->write($input);
            self::assertEnded(1, $drain->wait(), $why, 'stay pending');
        }
        self::assertSame(array_map(self::ids(...), explode("\n", trim($drain->stdout()))), [$this->idsIn('history'), $this->idsIn('pending')]);
    }

    public function testRejectNarrowsALineDownToItsBadRecord(): void
    {
        $ids = $this->publishFresh(9);
        $drain = $this->startDrain(['--ack'], descriptors: [1 => ['pipe', 'w']]);
        $taken = [];
        while ($line = fgets($drain->pipes[1])) {
            $isBad = str_contains($line, $ids[4]);
            array_push($taken, ...($isBad ? [] : self::ids($line)));
            $drain->write($isBad ? "reject\n" : "ok\n");
        }
        self::assertEnded(0, $drain->wait(), "record $ids[4] moved to history as rejected");
        self::assertSame([array_values(array_diff($ids, [$ids[4]])), [$ids[4]]], [$taken, $this->rejected()]);
    }
}
