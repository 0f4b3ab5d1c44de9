<?php

declare(strict_types=1);

namespace Cbox\Tests\Soak;

use Cbox\Tests\Support\Event;

/** Sets the records that requests must have left against the events that were received. */
final class Ledger
{
    private const KINDS = [
        'crash.recorded' => 'crash',
        'process.killed' => 'killed',
        'profile.captured' => 'profile',
        'unit.slow' => 'profile',
    ];

    /** @var array<string, int> */
    private array $counts = [];

    /** @var list<string> */
    private array $problems = [];

    /** @var array<int, array{list<string>, bool, int|null}> By request: as Request::records(), and the worker */
    private array $expected = [];

    /** @var array<int, array<string, string>> Ids by request and kind */
    private array $delivered = [];

    /** @var list<array{string, string, int, int}> Each event's id, kind, request and worker */
    private array $received = [];

    /** @var array<string, string> What each id stood for when it first came */
    private array $meanings = [];

    /** @var array<string, bool> By id: whether its drain has ever been told that it arrived */
    private array $isConfirmed = [];

    public function count(string $what, int $count = 1): void
    {
        $this->counts[$what] = $this->total($what) + $count;
    }

    public function total(string $what): int
    {
        return $this->counts[$what] ?? 0;
    }

    public function enter(Request $request): void
    {
        $this->count('requests');
        $this->count($request->response->complete ? 'requests answered' : 'requests cut short by a fault');
        if (!$request->isRight()) {
            $this->problems[] = "Wrong response to $request";
        }
        [$kinds, $isDue] = $request->records();
        if ($kinds !== []) {
            $this->expected[$request->serial] = [$kinds, $isDue, $request->said['pid'] ?? null];
        }
    }

    /** @param bool $isConfirmed False if the drain cannot know that it arrived, and so must send it again */
    public function receive(Event $event, bool $isConfirmed): void
    {
        $id = $event->attributes['log.record.uid'];
        $meaning = json_encode([$event->name, $event->traceId, $event->attributes['spool.count'] ?? null]);

        $this->isConfirmed[$id] = $isConfirmed || ($this->isConfirmed[$id] ?? false);
        if (isset($this->meanings[$id])) {
            $this->count('repeats, with the same id');
            if ($this->meanings[$id] !== $meaning) {
                $this->problems[] = "The id $id stood for {$this->meanings[$id]}, and then for $meaning";
            }
            return;
        }
        $this->meanings[$id] = $meaning;
        if ($event->name === 'spool.dropped') {
            $this->count("{$event->attributes['spool.kind']}: counted as dropped", $event->attributes['spool.count']);
        } else {
            $serial = (int) hexdec((string) $event->traceId);
            $this->received[] = [$id, self::KINDS[$event->name], $serial, $event->attributes['process.pid']];
        }
    }

    /**
     * Closes the ledger.
     *
     * @return list<string> What is wrong
     */
    public function audit(): array
    {
        $due = $possible = array_fill_keys(self::KINDS, 0);
        $allDue = $allDropped = 0;

        foreach (array_keys($this->isConfirmed, false, true) as $id) {
            $this->problems[] = "{$this->meanings[$id]} was never confirmed, and was not sent again";
        }
        // Only now, since an event can come before its request's response is read.
        foreach ($this->received as $event) {
            $this->book(...$event);
        }
        foreach ($this->expected as $serial => [$kinds, $isDue]) {
            $missing = array_diff($kinds, array_keys($this->delivered[$serial] ?? []));
            foreach ($missing as $kind) {
                $possible[$kind]++;
                $due[$kind] += (int) ($isDue && $kinds === [$kind]);
            }
            $allDue += (int) ($isDue && $missing === $kinds);
        }
        foreach ($due as $kind => $count) {
            $this->count("$kind: due and not delivered", $count);
            $this->count("$kind: counted as dropped", 0);
            $allDropped += $dropped = $this->total("$kind: counted as dropped");
            if ($dropped < $count || $dropped > $possible[$kind]) {
                $this->problems[] = "$count to $possible[$kind] $kind records did not come, and $dropped were counted";
            }
        }
        $this->count('lost', max(0, $allDue - $allDropped));
        if ($allDue > $allDropped) {
            $this->problems[] = "In all, $allDue records that were due did not come, and $allDropped were counted";
        }
        return $this->problems;
    }

    /** @return array<string, int> */
    public function counts(): array
    {
        ksort($this->counts);
        return $this->counts;
    }

    private function book(string $id, string $kind, int $serial, int $pid): void
    {
        [$kinds, , $worker] = $this->expected[$serial] ?? [[], false, null];

        $this->count("$kind: delivered");
        if (!in_array($kind, $kinds, true) || ($worker ?? $pid) !== $pid) {
            $this->problems[] = "Request $serial does not account for a $kind record from process $pid";
        } elseif (isset($this->delivered[$serial][$kind])) {
            $this->problems[] = "The $kind record of request $serial came again with another id";
        }
        $this->delivered[$serial][$kind] = $id;
    }
}
