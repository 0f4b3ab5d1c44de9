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

    private bool $awaitsAck = false;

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

    /** Starts a short drain unless one is running. One that is to wait for an acknowledgement never gets it. */
    public function start(string $sink): void
    {
        if (!$this->short?->isRunning()) {
            $this->collect();
            $this->awaitsAck = $sink === 'ack';
            $this->short = $this->launch(match ($sink) {
                'file' => ['--stacks'],
                'receiver' => ['--endpoint', $this->receiver->url],
                'ack' => ['--ack'],
            });
        }
    }

    /** Waits until the short drain has sent a line or has ended, but not for long: another may hold the lock. */
    public function awaitLine(): void
    {
        for ($i = 0; $i < 200 && $this->short->isRunning() && !str_contains($this->short->stdout(), "\n"); $i++) {
            usleep(1000);
        }
    }

    /** Returns false if the short drain had ended by then. */
    public function kill(): bool
    {
        $this->short?->signal(SIGKILL);
        return $this->collect() === SIGKILL;
    }

    /** Stops the drains, drains what is left, and enters all that reached the receiver. */
    public function finish(): void
    {
        $this->kill();
        Assert::assertTrue($this->follower->isRunning(), (string) $this->follower);
        $this->follower->signal(SIGTERM);
        Assert::assertNull($this->follower->wait()->signal, (string) $this->follower);
        $this->launch(['--endpoint', $this->receiver->url])->wait()->ok();
        foreach ($this->receiver->requests() as $request) {
            $this->enter($request['body'], $request['status'] === 200);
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
        foreach (explode("\n", $result->stdout ?? '', -1) as $line) {
            $this->enter($line, !$this->awaitsAck);
        }
        return $result?->signal;
    }

    private function enter(string $line, bool $isConfirmed): void
    {
        foreach (Event::fromLines($line) as $event) {
            $this->ledger->receive($event, $isConfirmed);
        }
    }
}
