<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use PHPUnit\Framework\Assert;

/** How a process ended, and what it wrote. */
final class Result
{
    /** Null if a signal ended it. */
    public readonly ?int $exitCode;

    /** Null if it exited. */
    public readonly ?int $signal;

    /** @param int $status As waitpid(2) gave it, with the core flag */
    public function __construct(
        public readonly int $pid,
        public readonly int $status,
        public readonly string $stdout,
        public readonly string $stderr,
    ) {
        $this->exitCode = pcntl_wifexited($status) ? pcntl_wexitstatus($status) : null;
        $this->signal = pcntl_wifsignaled($status) ? pcntl_wtermsig($status) : null;
    }

    /** Asserts that it exited with 0 and wrote nothing to stderr. */
    public function ok(): self
    {
        Assert::assertSame([0, ''], [$this->status, $this->stderr], (string) $this);
        return $this;
    }

    /** Asserts ok(), and decodes stdout. */
    public function json(): mixed
    {
        $value = json_decode($this->ok()->stdout, true, 4096);
        Assert::assertSame(JSON_ERROR_NONE, json_last_error(), "Not JSON: $this");
        return $value;
    }

    public function __toString(): string
    {
        $end = $this->signal !== null ? "signal $this->signal" : "exit $this->exitCode";
        return sprintf("%s\n--- stdout\n%.4000s\n--- stderr\n%.4000s", $end, $this->stdout, $this->stderr);
    }
}
