<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

use Cbox\Tests\Support\Process;

/** Takes the user "postgres" with any password. */
final class PostgreSql extends Server
{
    protected function start(): void
    {
        $programs = dirname(self::program('initdb', '/usr/lib/postgresql/*/bin'));
        $data = "--pgdata=$this->dir/data";
        $this->prepare(["$programs/initdb", $data, '--username=postgres', '--auth=trust', '--no-sync', '--no-locale']);
        $this->serve(
            ["$programs/postgres", '-D', "$this->dir/data", '-F', '-h', '127.0.0.1', '-p', "$this->port", '-k', ''],
            'ready to accept connections',
        );
    }

    /** Its children leave the process group, and it holds System V memory. */
    protected function quit(Process $process): void
    {
        $process->signal(SIGQUIT);
        $process->wait();
    }
}
