<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

/** One node that has every slot. It answers reads at once, and writes only after some seconds. */
final class RedisCluster extends Server
{
    protected function start(): void
    {
        $this->serve([
            self::program('redis-server'),
            ...['--bind', '127.0.0.1', '--port', "$this->port", '--save', ''],
            ...['--cluster-enabled', 'yes', '--cluster-port', (string) self::freePort()],
            ...['--cluster-announce-ip', '127.0.0.1', '--cluster-allow-reads-when-down', 'yes'],
        ], 'Ready to accept connections');
        $this->prepare([self::program('redis-cli'), '-e', '-p', "$this->port", 'cluster', 'addslotsrange', '0', '16383']);
    }
}
