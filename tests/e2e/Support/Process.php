<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use RuntimeException;

/** A child in a process group of its own, with a clean environment and default signal handling. */
final class Process
{
    public readonly int $pid;

    /** @var array<int, resource> Our ends of the child's pipes. By default only stdin is one. */
    public array $pipes = [];

    /** @var resource Freeing this would reap the child. */
    private $handle;

    private ?int $status = null;

    /**
     * @param list<string> $command
     * @param string $log Output goes to this path plus ".out" and ".err", so a child never blocks on it
     * @param array<string, string> $env
     * @param array<int, mixed> $descriptors As for proc_open(); they replace the defaults
     */
    public function __construct(
        private readonly array $command,
        private readonly string $log,
        array $env = [],
        array $descriptors = [],
    ) {
        $env += ['PATH' => (string) getenv('PATH'), 'LC_ALL' => 'C.UTF-8'];
        if (Build::isSanitized()) {
            // The options end in the path of the reports. A pid would not make it unique: some tests have their own.
            $report = '-' . bin2hex(random_bytes(4));
            $env += ['ASAN_OPTIONS' => getenv('ASAN_OPTIONS') . $report, 'USE_ZEND_ALLOC' => '0'];
            $env += ['UBSAN_OPTIONS' => getenv('UBSAN_OPTIONS') . $report, 'USE_TRACKED_ALLOC' => '1'];
        }
        $assignments = array_map(static fn ($name, $value) => "$name=$value", array_keys($env), $env);
        touch("$log.out");
        touch("$log.err");
        // Both programs exec the next, so the pid and the wait status are the command's own.
        $this->handle = proc_open(
            ['setsid', 'env', '--default-signal', '-i', ...$assignments, ...$command],
            $descriptors + [['pipe', 'r'], ['file', "$log.out", 'a'], ['file', "$log.err", 'a']],
            $this->pipes,
            dirname($log),
        ) ?: throw new RuntimeException("Cannot start $command[0]");

        // proc_get_status() reaps a child that has already ended.
        $state = proc_get_status($this->handle);
        $this->pid = $state['pid'];
        if (!$state['running']) {
            $this->status = $state['signaled'] ? $state['termsig'] : $state['exitcode'] << 8;
        }
    }

    /**
     * What to put before a command to run it as $user. Null stands for the current user.
     *
     * @return list<string>
     */
    public static function as(?string $user): array
    {
        if ($user === null) {
            return [];
        }
        $account = posix_getpwnam($user) ?: throw new RuntimeException("There is no user $user");
        return ['setpriv', "--reuid={$account['uid']}", "--regid={$account['gid']}", '--clear-groups'];
    }

    public function stdout(): string
    {
        return (string) file_get_contents("$this->log.out");
    }

    public function stderr(): string
    {
        return (string) file_get_contents("$this->log.err");
    }

    public function write(string $input): void
    {
        fwrite($this->pipes[0], $input);
    }

    public function signal(int $signal): void
    {
        if ($this->isRunning()) {
            posix_kill($this->pid, $signal);
        }
    }

    public function isRunning(): bool
    {
        if ($this->status === null && pcntl_waitpid($this->pid, $status, WNOHANG) === $this->pid) {
            $this->status = $status;
        }
        return $this->status === null;
    }

    /** Waits until stdout holds $text, and returns all of stdout so far. */
    public function waitForOutput(string $text): string
    {
        $this->waitUntil(fn () => str_contains($this->stdout(), $text), "the output \"$text\"");
        return $this->stdout();
    }

    /** Like Wait::until(), but fails at once if the process ends first. */
    public function waitUntil(callable $condition, string $what): void
    {
        Wait::until(function () use ($condition, $what): bool {
            $running = $this->isRunning();
            return $condition() || ($running ? false : throw new RuntimeException("Ended before $what: $this"));
        }, fn () => "$what from $this");
    }

    /** Closes stdin and waits for the end. */
    public function wait(float $timeout = Wait::LIMIT): Result
    {
        if (is_resource($this->pipes[0] ?? null)) {
            fclose($this->pipes[0]);
        }
        Wait::until(fn () => !$this->isRunning(), fn () => "the end of $this", $timeout);
        return new Result($this->pid, (int) $this->status, $this->stdout(), $this->stderr());
    }

    /** Kills the process and whatever it started. */
    public function destroy(): void
    {
        // A group keeps its id from being reused only while it has members.
        if ($this->isRunning() || !posix_kill($this->pid, 0)) {
            posix_kill(-$this->pid, SIGKILL);
        }
        $this->signal(SIGKILL);
        $this->wait();
    }

    public function __toString(): string
    {
        $command = implode(' ', $this->command);
        return sprintf("%s\n--- stdout\n%.4000s\n--- stderr\n%.4000s", $command, $this->stdout(), $this->stderr());
    }
}
