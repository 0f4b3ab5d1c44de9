<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use PHPUnit\Framework\Assert;

/** What a CGI or FastCGI request gave. */
final class Response
{
    public readonly int $status;
    public readonly string $headers;
    public readonly string $body;

    /** @param bool $complete False if the worker died before the end of the request */
    public function __construct(string $output, public readonly string $stderr, public readonly bool $complete)
    {
        [$this->headers, $this->body] = explode("\r\n\r\n", $output, 2) + ['', ''];
        $this->status = preg_match('/^Status: (\d+)/m', $this->headers, $match) ? (int) $match[1] : 200;
    }

    /**
     * The CGI variables of a GET request for $script.
     *
     * @param array<string, string> $params Added or replaced, such as HTTP_TRACEPARENT
     * @return array<string, string>
     */
    public static function params(string $script, array $params): array
    {
        return $params + [
            'GATEWAY_INTERFACE' => 'CGI/1.1',
            'REDIRECT_STATUS' => '200',
            'REQUEST_METHOD' => 'GET',
            'REQUEST_URI' => '/' . basename($script),
            'SCRIPT_FILENAME' => $script,
            'SCRIPT_NAME' => '/' . basename($script),
            'SERVER_PROTOCOL' => 'HTTP/1.1',
        ];
    }

    /** Asserts a complete 200 with nothing logged. */
    public function ok(): self
    {
        Assert::assertSame([true, 200, ''], [$this->complete, $this->status, $this->stderr], $this->body);
        return $this;
    }

    /** Asserts ok(), and decodes the body. */
    public function json(): mixed
    {
        return json_decode($this->ok()->body, true, flags: JSON_THROW_ON_ERROR);
    }
}
