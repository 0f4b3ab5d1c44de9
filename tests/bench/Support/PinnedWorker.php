<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** A FastCGI connection that stays open, and so always reaches the same FPM worker. */
final class PinnedWorker
{
    private const BEGIN_REQUEST = 1;
    private const END_REQUEST = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;

    /** @var resource */
    private $socket;

    private float $cpuMs = 0;

    public function __construct(string $path, private readonly string $cache)
    {
        for ($deadline = time() + 10; !($this->socket = @stream_socket_client("unix://$path")); usleep(10000)) {
            time() < $deadline || throw new \RuntimeException("FPM is not listening on $path");
        }
    }

    public function send(string $variant, int $steps): void
    {
        $params = '';
        $values = ['SCRIPT_FILENAME' => Lab::scriptPath('request'), 'REQUEST_METHOD' => 'GET', 'CACHE' => $this->cache];
        $values += $variant === Tracing::CAPTURED ? ['HTTP_COOKIE' => 'zraytok=' . Lab::TOKEN] : [];
        foreach ($values + ['VARIANT' => $variant, 'STEPS' => "$steps"] as $name => $value) {
            $params .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $record = static fn (int $type, string $body): string => pack('CCnnx2', 1, $type, 1, strlen($body)) . $body;

        fwrite($this->socket, $record(self::BEGIN_REQUEST, pack('nCx5', 1, 1)) . $record(self::PARAMS, $params)
            . $record(self::PARAMS, '') . $record(self::STDIN, ''));
    }

    /** @return float The worker's CPU milliseconds since its last answer, so start-up and shutdown count too. */
    public function receive(): float
    {
        $response = '';
        do {
            $header = stream_get_contents($this->socket, 8) ?: throw new \RuntimeException('an FPM worker died');
            ['type' => $type, 'size' => $size, 'padding' => $padding] = unpack('x/Ctype/x2/nsize/Cpadding', $header);
            $body = substr(stream_get_contents($this->socket, $size + $padding), 0, $size);
            $response .= $type === self::STDOUT ? $body : '';
        } while ($type !== self::END_REQUEST);

        $total = explode("\r\n\r\n", $response, 2)[1];
        is_numeric($total) || throw new \RuntimeException("a request failed: $response");
        [$before, $this->cpuMs] = [$this->cpuMs, (float) $total];

        return $this->cpuMs - $before;
    }
}
