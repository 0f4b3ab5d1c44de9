<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Process;
use PHPUnit\Framework\Assert;

/** A server on 127.0.0.1. It starts on first use, and ends with the test run, even one that is killed. */
abstract class Server
{
    public readonly int $port;

    protected readonly string $dir;

    /** @var array<class-string, self> */
    private static array $running = [];

    private ?Process $process = null;

    final private function __construct()
    {
        // Not in Build::root(), which is removed before we stop.
        $this->dir = '/tmp/cbox-server-' . bin2hex(random_bytes(4));
        mkdir($this->dir, 0700);
        if (self::user() !== null) {
            chown($this->dir, self::user());
        }
        register_shutdown_function($this->stop(...));
        $this->port = self::freePort();
        $this->start();
    }

    /** Skips the test if the server is not installed. */
    public static function get(): static
    {
        return self::$running[static::class] ??= new static();
    }

    /** Returns once it takes clients. */
    abstract protected function start(): void;

    /**
     * @param list<string> $command
     * @param string $ready What it logs once it takes clients
     */
    protected function serve(array $command, string $ready): void
    {
        $process = $this->process = $this->launch($command);
        $process->waitUntil(fn () => str_contains($process->stdout() . $process->stderr(), $ready), 'being ready');
    }

    /** @param list<string> $command */
    protected function prepare(array $command): void
    {
        $result = $this->launch($command)->wait();
        Assert::assertSame(0, $result->status, (string) $result);
    }

    /** @param string ...$patterns Folders to search after PATH */
    protected static function program(string $name, string ...$patterns): string
    {
        foreach ([...explode(':', (string) getenv('PATH')), ...$patterns] as $pattern) {
            foreach (glob("$pattern/$name") as $path) {
                return $path;
            }
        }
        Assert::markTestSkipped("$name is not installed");
    }

    public static function freePort(): int
    {
        return (int) explode(':', stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), false))[1];
    }

    /** Databases refuse to run as root. */
    private static function user(): ?string
    {
        return posix_geteuid() === 0 ? 'nobody' : null;
    }

    /** @param list<string> $command */
    private function launch(array $command): Process
    {
        $wrapper = [...Process::as(self::user()), 'setpriv', '--pdeathsig=KILL'];
        return new Process([...$wrapper, ...$command], "$this->dir/" . basename($command[0]));
    }

    /** Override it if SIGKILL would leave something behind. */
    protected function quit(Process $process): void
    {
    }

    private function stop(): void
    {
        if ($this->process !== null) {
            $this->quit($this->process);
            $this->process->destroy();
        }
        Build::remove($this->dir);
    }
}
