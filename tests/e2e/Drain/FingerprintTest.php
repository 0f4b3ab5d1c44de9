<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\RecordFile;

final class FingerprintTest extends DrainTestCase
{
    private static function crashIn(string $release, int $line, int $bias, int $memcpy = 0x100, int $offset = 0x40): RecordFile
    {
        $dir = "/srv/releases/$release";
        return RecordFile::crash()
            ->stamp(host: "web-$line", pid: $line)
            ->frames([
                ["class@anonymous\0$dir/a.php:$line\$$line::run", "$dir/a.php", $line],
                ["App\\Job::{closure:$dir/b.php:$line}", "$dir/b.php", $line],
                ['{main}', "$dir/views/" . md5($dir) . '.php', $line],
                ["outer$line"],
            ])
            ->native([[0, $memcpy], [null, $bias], [1, $offset]], [['/lib/libc.so.6', '', $bias], ["$dir/x.so", '', $bias * 2]]);
    }

    /** @return list<string> */
    private function fingerprints(RecordFile ...$records): array
    {
        $this->publish(...$records);
        return array_map(static fn ($event) => $event->attributes['crash.fingerprint'], $this->events());
    }

    /** The value is pinned: people group by it, so a new release must give the same one. */
    public function testOneBugHasOneFingerprintAcrossReleasesHostsAndCpus(): void
    {
        self::assertSame(
            ['fdd00392a5a1b25d', 'fdd00392a5a1b25d'],
            $this->fingerprints(self::crashIn('1', 10, 0x10000), self::crashIn('2', 25, 0x90000, memcpy: 0x900)),
        );
    }

    public function testDifferentBugsDiffer(): void
    {
        $stacks = [
            [['a'], ['b']],
            [['b'], ['a']],
            [['ab']],
            [['{closure}', '/srv/a.php']],
            [['{closure}', '/srv/b.php']],
            [['{main}', '/srv/a.php']],
            [["class@anonymous\0/a.php:1\$0::one"]],
            [["class@anonymous\0/a.php:1\$0::two"]],
        ];
        $fingerprints = $this->fingerprints(
            self::crashIn('1', 10, 0x10000),
            self::crashIn('1', 10, 0x10000, offset: 0x41),
            self::crashIn('1', 10, 0x10000)->fault(signal: 7),
            self::crashIn('1', 10, 0x10000)->fault(flags: RecordFile::STACK_OVERFLOW),
            RecordFile::killed()->frames($stacks[0]),
            ...array_map(static fn ($frames) => RecordFile::crash()->frames($frames), $stacks),
        );
        self::assertCount(13, array_unique($fingerprints));
    }

    public function testAnOverflowIsTheSameWhereverInItsCycleItLands(): void
    {
        $overflow = static fn (string $names, int $offset) => RecordFile::crash()
            ->fault(flags: RecordFile::STACK_OVERFLOW)
            ->frames(array_chunk(str_split($names), 1))
            ->native([[0, $offset]], [['/usr/bin/php', '', 0]]);
        [$one, $rotated, $other] = $this->fingerprints($overflow('abcabcab', 1), $overflow('xcabcabc', 2), $overflow('ababab', 1));

        self::assertSame($one, $rotated);
        self::assertNotSame($one, $other);
    }
}
