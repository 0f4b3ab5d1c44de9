<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

use Cbox\Tests\Drain\DrainTestCase;
use Cbox\Tests\Support\Receiver;
use Cbox\Tests\Support\RecordFile;
use Cbox\Tests\Support\Result;

abstract class ForwardTestCase extends DrainTestCase
{
    /** @param array<string, mixed> $tls */
    protected function receiver(array $tls = []): Receiver
    {
        return new Receiver($this->scratch, $this->start(...), $tls);
    }

    /** @return list<string> The ids of $count crashes of a moment ago */
    protected function publishFresh(int $count): array
    {
        return array_map(function (): string {
            $record = RecordFile::crash();
            $record->timeNs = (int) (microtime(true) * 1e6) * 1000;
            return $record->publish($this->spool)->id;
        }, range(1, $count));
    }

    /** @return list<string> */
    protected function rejected(): array
    {
        $paths = glob($this->area('history') . '/*.rejected');
        return array_map(static fn ($path) => substr(basename($path), 21, 32), $paths);
    }

    protected static function assertEnded(int $exitCode, Result $result, string ...$messages): void
    {
        self::assertSame($exitCode, $result->exitCode, (string) $result);
        self::assertHasAll($result->stderr, ...$messages);
    }
}
