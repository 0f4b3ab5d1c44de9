<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

final class Redis extends Server
{
    public readonly int $tlsPort;

    protected function start(): void
    {
        $this->tlsPort = self::freePort();
        $this->serve([
            self::program('redis-server'),
            ...['--bind', '127.0.0.1', '--port', "$this->port", '--save', ''],
            ...['--tls-port', "$this->tlsPort", '--tls-auth-clients', 'no'],
            ...['--tls-cert-file', Certificate::path(), '--tls-key-file', Certificate::path()],
        ], 'Ready to accept connections');
    }
}
