<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

/** A running PHP-FPM. TestCase::fpm() starts one. */
final class Fpm
{
    private const READY = 'ready to handle connections';

    /** @param string $dir Holds its configuration, log and sockets */
    public function __construct(public readonly Process $master, private readonly string $dir)
    {
        $this->waitForStart(1);
    }

    /**
     * @param array<string, array<string, scalar>> $pools Directives by pool; each has one worker unless they say more
     * @param array<string, scalar> $global
     */
    public static function configuration(string $dir, array $pools, array $global): string
    {
        $sections = ['global' => $global + ['error_log' => "$dir/fpm.log", 'daemonize' => 'no']];
        foreach ($pools as $name => $directives) {
            $sections[$name] = $directives + [
                'listen' => "$dir/$name.sock",
                'pm' => 'static',
                'pm.max_children' => 1,
                'catch_workers_output' => 'yes',
            ];
        }
        $text = '';
        foreach ($sections as $name => $directives) {
            $text .= "[$name]\n";
            foreach ($directives as $key => $value) {
                $text .= "$key = \"$value\"\n";
            }
        }
        return $text;
    }

    /**
     * Sends a request and does not wait for the response.
     *
     * @param array<string, string> $params CGI variables, such as HTTP_TRACEPARENT or QUERY_STRING
     */
    public function send(string $script, array $params = [], string $pool = 'www'): FastCgiRequest
    {
        return new FastCgiRequest("$this->dir/$pool.sock", Response::params($script, $params));
    }

    /** @param array<string, string> $params */
    public function request(string $script, array $params = [], string $pool = 'www'): Response
    {
        return $this->send($script, $params, $pool)->response();
    }

    /** Reloads as `systemctl reload` does, and waits until the new master is ready. */
    public function reload(): void
    {
        $starts = substr_count($this->log(), self::READY);
        $this->master->signal(SIGUSR2);
        $this->waitForStart($starts + 1);
    }

    public function stop(int $signal = SIGQUIT): Result
    {
        $this->master->signal($signal);
        return $this->master->wait();
    }

    public function log(): string
    {
        return is_file("$this->dir/fpm.log") ? (string) file_get_contents("$this->dir/fpm.log") : '';
    }

    private function waitForStart(int $count): void
    {
        $this->master->waitUntil(fn () => substr_count($this->log(), self::READY) >= $count, 'FPM being ready');
    }
}
