<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use RuntimeException;

/** One FastCGI request, sent when it is made. */
final class FastCgiRequest
{
    private const BEGIN_REQUEST = 1;
    private const END_REQUEST = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const STDERR = 7;
    private const RESPONDER = 1;

    /** @var resource */
    private $socket;

    /** @param array<string, string> $params */
    public function __construct(string $socketPath, array $params)
    {
        $this->socket = stream_socket_client("unix://$socketPath")
            ?: throw new RuntimeException("Cannot connect to $socketPath");
        stream_set_timeout($this->socket, (int) Wait::LIMIT);

        $pairs = '';
        foreach ($params as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        fwrite($this->socket, self::record(self::BEGIN_REQUEST, pack('nx6', self::RESPONDER))
            . self::record(self::PARAMS, $pairs) . self::record(self::PARAMS, '') . self::record(self::STDIN, ''));
    }

    public function response(): Response
    {
        $streams = [self::STDOUT => '', self::STDERR => ''];
        while (!isset($streams[self::END_REQUEST]) && strlen($header = $this->read(8)) === 8) {
            $record = unpack('x/Ctype/x2/nsize/Cpadding', $header);
            $content = substr($this->read($record['size'] + $record['padding']), 0, $record['size']);
            $streams[$record['type']] = ($streams[$record['type']] ?? '') . $content;
        }
        fclose($this->socket);
        return new Response($streams[self::STDOUT], $streams[self::STDERR], isset($streams[self::END_REQUEST]));
    }

    private function read(int $size): string
    {
        // A worker that dies resets the connection, which is an outcome here and not an error.
        $bytes = (string) @stream_get_contents($this->socket, $size);
        if (stream_get_meta_data($this->socket)['timed_out']) {
            throw new RuntimeException('FPM did not answer');
        }
        return $bytes;
    }

    private static function record(int $type, string $content): string
    {
        return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
    }
}
