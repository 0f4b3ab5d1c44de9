<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** Fills a spool with copies of real records, each with an id and a time of its own. */
final class Copies
{
    /** @var array<string, list<string>> By kind. */
    public readonly array $originals;

    private readonly string $directory;

    /** Takes the crashes and profiles that are there. */
    public function __construct(Lab $lab)
    {
        Process::output([$lab->drain, '--dir', $lab->spool, 'list']); // Takes a crash out of its slot.
        $this->directory = glob("$lab->spool/*")[0];
        $read = fn (string $kind): array => array_map('file_get_contents', glob("$this->directory/pending/*.$kind"))
            ?: throw new \RuntimeException("the spool lacks a $kind");
        $this->originals = ['crash' => $read('crash'), 'profile' => $read('profile')];
    }

    public function averageSize(string $kind): int
    {
        return intdiv(strlen(implode($this->originals[$kind])), count($this->originals[$kind]));
    }

    /**
     * Leaves `count` pending records and no others. docs/format.md has the offsets.
     *
     * @param list<string> $kinds They take turns.
     */
    public function fill(int $count, array $kinds = ['crash', 'profile']): void
    {
        Process::output(['find', "$this->directory/pending", "$this->directory/history", '-type', 'f', '-delete']);
        for ($i = 0, $now = time() * 1_000_000_000; $i < $count; $i++) {
            $records = $this->originals[$kind = $kinds[$i % count($kinds)]];
            $id = random_bytes(16);
            $time = $now - ($count - $i) * 1_000_000;
            $record = $records[intdiv($i, count($kinds)) % count($records)];
            $record = substr_replace($record, pack('x8a16P', $id, $time), 16, 32);
            $record = substr_replace($record, pack('V', crc32($record)), 16, 4);
            file_put_contents(sprintf('%s/pending/%020d-%s.%s', $this->directory, $time, bin2hex($id), $kind), $record);
        }
        Process::output(['sync', '--file-system', $this->directory]);
    }
}
