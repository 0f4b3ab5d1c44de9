<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

/** Takes any user and password, and offers TLS. It has no database but information_schema. */
final class MariaDb extends Server
{
    protected function start(): void
    {
        $this->serve([
            self::program('mariadbd', '/usr/sbin'),
            '--no-defaults',
            "--datadir=$this->dir",
            "--socket=$this->dir/socket",
            '--bind-address=127.0.0.1',
            "--port=$this->port",
            '--skip-grant-tables',
            '--skip-name-resolve',
            '--skip-innodb',
            '--default-storage-engine=MyISAM',
            '--ssl-cert=' . Certificate::path(),
            '--ssl-key=' . Certificate::path(),
        ], 'ready for connections');
    }
}
