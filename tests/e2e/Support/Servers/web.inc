<?php

declare(strict_types=1);

/*
 * Usage: php web.inc CERTIFICATE PORT DELAY_MS
 *
 * Answers "hello", and keeps the connection. "?to=URL" redirects, and "?hang" never answers.
 * On 127.0.0.2, PORT is dead: connecting to it neither succeeds nor fails.
 */

[, $certificate, $port, $delayMs] = $argv;

/** @return resource */
function listen(string $address, array $options = [], int $flags = STREAM_SERVER_BIND | STREAM_SERVER_LISTEN)
{
    $options += ['socket' => ['backlog' => 128, 'tcp_nodelay' => true]];
    return stream_socket_server("tcp://$address", flags: $flags, context: stream_context_create($options)) ?: exit(1);
}

/** @param resource $client */
function answer($client): void
{
    while ($head = stream_get_line($client, 65536, "\r\n\r\n")) {
        parse_str((string) parse_url(explode(' ', $head)[1] ?? '', PHP_URL_QUERY), $query);
        if (isset($query['hang'])) {
            continue;
        }
        $status = isset($query['to']) ? "302 Found\r\nLocation: {$query['to']}" : '200 OK';
        fwrite($client, "HTTP/1.1 $status\r\nContent-Length: 5\r\n\r\nhello");
        if (stripos($head, 'Connection: close') !== false) {
            return;
        }
    }
}

$tls = ['ssl' => ['local_cert' => $certificate]];
$listeners = ['plain' => listen("127.0.0.1:$port"), 'tls' => listen('127.0.0.1:0', $tls), 'slow' => listen('127.0.0.1:0', $tls)];
$closed = listen('127.0.0.1:0', flags: STREAM_SERVER_BIND);

// The kernel ignores new clients while the backlog is full.
$dead = listen("127.0.0.2:$port", ['socket' => ['backlog' => 0]]);
$filler = stream_socket_client("tcp://127.0.0.2:$port");

$portOf = static fn ($socket): int => (int) explode(':', stream_socket_get_name($socket, false))[1];
file_put_contents('ports', json_encode(array_map($portOf, [$listeners['tls'], $listeners['slow'], $closed])));
pcntl_signal(SIGCHLD, SIG_IGN);
echo "ready\n";

for ($none = null; $ready = $listeners;) {
    stream_select($ready, $none, $none, null);
    foreach ($ready as $kind => $listener) {
        $client = stream_socket_accept($listener);
        if (pcntl_fork() === 0) {
            if ($kind === 'slow') {
                stream_socket_recvfrom($client, 1, STREAM_PEEK);
                usleep((int) $delayMs * 1000);
            }
            if ($kind === 'plain' || @stream_socket_enable_crypto($client, true, STREAM_CRYPTO_METHOD_TLS_SERVER)) {
                answer($client);
            }
            // A PHP that shuts down in order takes CPU from the client being timed.
            posix_kill(getmypid(), SIGKILL);
        }
        fclose($client);
    }
}
