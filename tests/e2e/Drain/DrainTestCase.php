<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\RecordFile;
use Cbox\Tests\Support\TestCase;

abstract class DrainTestCase extends TestCase
{
    /** @return list<string> Their ids */
    protected function publish(RecordFile ...$records): array
    {
        return array_map(fn (RecordFile $record) => $record->publish($this->spool)->id, $records);
    }

    /** @return list<string> The ids of $count crashes of about 10 KB of JSON each */
    protected function publishMany(int $count): array
    {
        $record = RecordFile::crash()
            ->frames(array_map(static fn ($line) => [str_repeat('f', 200), '/srv/a.php', $line], range(1, 40)));
        return array_map(fn () => $record->renew()->publish($this->spool)->id, range(1, $count));
    }

    protected function area(string $name): string
    {
        return RecordFile::area($this->spool, $name);
    }

    /** @return list<string> The ids of an area's files, oldest first */
    protected function idsIn(string $area): array
    {
        return array_map(static fn ($path) => substr(basename($path), 21, 32), glob($this->area($area) . '/*'));
    }

    /** @return list<string> */
    protected static function ids(string $lines): array
    {
        return array_map(static fn (Event $event) => $event->attributes['log.record.uid'], Event::fromLines($lines));
    }

    /**
     * @param list<string> $args
     * @return list<string> The ids that a drain with --keep prints
     */
    protected function peek(array $args = []): array
    {
        return self::ids($this->drain(['--keep', ...$args])->ok()->stdout);
    }

    /** @param list<string> $args */
    protected function eventOf(RecordFile $record, array $args = []): Event
    {
        $this->publish($record);
        $events = $this->events($args);
        self::assertCount(1, $events);
        return $events[0];
    }

    protected function show(RecordFile $record): string
    {
        return $this->drain(['show', ...$this->publish($record)])->ok()->stdout;
    }

    protected static function assertHasAll(string $text, string ...$parts): void
    {
        foreach ($parts as $part) {
            self::assertStringContainsString($part, $text);
        }
    }

    protected static function assertHarmless(string $text): void
    {
        self::assertSame(0, preg_match('/[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]/u', $text));
    }
}
