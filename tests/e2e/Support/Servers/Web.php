<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

/** HTTP on `port`, and the other ends that a connect can meet. web.inc says what it answers. */
final class Web extends Server
{
    /** Long enough that the handshake's own work, 30 ms and more on a busy machine, is well within a tenth of it. */
    public const HANDSHAKE_DELAY_MS = 1000;

    public readonly int $tlsPort;

    /** Its handshake starts HANDSHAKE_DELAY_MS after the client's first bytes. */
    public readonly int $slowTlsPort;

    /** Refuses connections. */
    public readonly int $closedPort;

    protected function start(): void
    {
        // Another user may not be able to read the source tree.
        copy(__DIR__ . '/web.inc', "$this->dir/web.php");
        $arguments = [Certificate::path(), "$this->port", (string) self::HANDSHAKE_DELAY_MS];
        $this->serve([PHP_BINARY, "$this->dir/web.php", ...$arguments], 'ready');
        [$this->tlsPort, $this->slowTlsPort, $this->closedPort] = json_decode(file_get_contents("$this->dir/ports"));
    }
}
