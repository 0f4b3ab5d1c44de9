<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** A child process, which is stopped when the object goes. Its errors go straight to ours. */
final class Process
{
    /** @var resource|null */
    private $handle;

    /** @var array<int, resource> */
    private array $pipes = [];

    /** @param list<string> $command */
    public function __construct(private readonly array $command)
    {
        $this->handle = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $this->pipes)
            ?: throw new \RuntimeException("cannot start $command[0]");
    }

    public function __destruct()
    {
        if ($this->handle !== null) {
            proc_terminate($this->handle);
            $this->wait();
        }
    }

    /** @param list<string> $command */
    public static function output(array $command): string
    {
        return implode(iterator_to_array((new self($command))->lines()));
    }

    /** @return \Generator<string> Throws at the end unless the process succeeded. */
    public function lines(): \Generator
    {
        while (($line = fgets($this->pipes[1])) !== false) {
            yield $line;
        }
        $this->wait() === 0 || throw $this->failure();
    }

    /** Sends a line of JSON, and decodes the line that answers it. */
    public function ask(mixed $question): mixed
    {
        fwrite($this->pipes[0], json_encode($question) . "\n");

        return json_decode(fgets($this->pipes[1]) ?: throw $this->failure(), flags: JSON_THROW_ON_ERROR);
    }

    /** @return int The exit status, or the signal that ended it. */
    public function wait(): int
    {
        [$handle, $this->handle] = [$this->handle, null];

        return proc_close($handle);
    }

    private function failure(): \RuntimeException
    {
        return new \RuntimeException('this failed: ' . implode(' ', $this->command));
    }
}
