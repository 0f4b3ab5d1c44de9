<?php

declare(strict_types=1);

namespace Cbox\Tests\Soak;

use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Process;
use Cbox\Tests\Support\Receiver;
use PHPUnit\Framework\Assert;

/** The drains of a soak: one that follows throughout, and short ones beside it, to the receiver or to a file. */
final class Drains
{
    public readonly Process $follower;

    private ?Process $short = null;

    private int $started = 0;

    /** @param list<string> $command A drain of the spool to stdout */
    public function __construct(
        private readonly array $command,
        private readonly string $scratch,
        private readonly Receiver $receiver,
        private readonly Ledger $ledger,
    ) {
        $this->follower = $this->launch(['--follow', '--endpoint', $receiver->url]);
    }

    /** Starts a short drain unless one is running. */
    public function start(bool $toFile): void
    {
        if (!$this->short?->isRunning()) {
            $this->collect();
            $this->short = $this->launch($toFile ? ['--stacks'] : ['--endpoint', $this->receiver->url]);
        }
    }

    /** Returns false if the short drain had ended by then. */
    public function kill(): bool
    {
        $this->short?->signal(SIGKILL);
        return $this->collect() === SIGKILL;
    }

    /** Stops the drains, drains what is left, and enters all that the receiver took. */
    public function finish(): void
    {
        $this->kill();
        Assert::assertTrue($this->follower->isRunning(), (string) $this->follower);
        $this->follower->signal(SIGTERM);
        Assert::assertNull($this->follower->wait()->signal, (string) $this->follower);
        $this->launch(['--endpoint', $this->receiver->url])->wait()->ok();
        foreach (explode("\n", $this->receiver->lines()) as $line) {
            $this->enter($line);
        }
    }

    public function destroy(): void
    {
        $this->kill();
        $this->follower->destroy();
    }

    private function launch(array $args): Process
    {
        return new Process([...$this->command, ...$args], "$this->scratch/drain-" . ++$this->started);
    }

    /** Returns the signal that ended the short drain, if one did. */
    private function collect(): ?int
    {
        $result = $this->short?->wait();
        $this->short = null;
        Assert::assertContains($result?->signal, [null, SIGKILL], (string) $result);

        // A killed drain may have written half a line, which delivers nothing.
        array_map($this->enter(...), explode("\n", $result->stdout ?? '', -1));
        return $result?->signal;
    }

    private function enter(string $line): void
    {
        array_map($this->ledger->receive(...), Event::fromLines($line));
    }
}
