<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

use Cbox\Laravel\Settings;
use Illuminate\Support\Str;
use InvalidArgumentException;

/** The `otlp` settings, checked. Errors do not quote them, since they hold credentials. */
final class OtlpOptions
{
    private const SHORTEST_SECRET = 6;

    public readonly float $timeoutSeconds;
    public readonly bool $compresses;

    /** @var array<string, string> */
    public readonly array $headers;

    /** @var array<string, string> As Guzzle's request options. */
    public readonly array $tls;

    private function __construct(public readonly string $url, Settings $settings)
    {
        $timeout = $settings->text('otlp.timeout_ms') ?? '10000';
        $compression = strtolower($settings->text('otlp.compression') ?? 'gzip');
        $token = $settings->text('otlp.token');

        $problem = match (true) {
            !preg_match('~^https?://[^/?#]~i', $url) => 'endpoint must start with http:// or https:// and a host',
            parse_url($url) === false => 'endpoint is not a valid URL',
            (bool) preg_match('/[\x00-\x1f\x7f]/', (string) $token) => 'token must be one line of text',
            !is_numeric($timeout) || $timeout < 1 => 'timeout must be a positive number of milliseconds',
            !in_array($compression, ['gzip', 'none'], true) => 'compression must be gzip or none',
            default => null,
        };
        if ($problem !== null) {
            throw new InvalidArgumentException("The OTLP $problem.");
        }

        $this->timeoutSeconds = (float) $timeout / 1000;
        $this->compresses = $compression === 'gzip';
        $this->headers = ($token === null ? [] : ['authorization' => "Bearer $token"])
            + self::parseHeaders($settings->text('otlp.headers') ?? '');
        $this->tls = array_filter([
            'verify' => $settings->text('otlp.certificate'),
            'cert' => $settings->text('otlp.client_certificate'),
            'ssl_key' => $settings->text('otlp.client_key'),
        ]);
    }

    /** Null if no endpoint is configured: there is no default one. */
    public static function from(Settings $settings): ?self
    {
        $url = $settings->text('otlp.logs_endpoint');
        $base = $settings->text('otlp.endpoint');
        if ($url === null && $base !== null) {
            $path = Str::before($base, '?');
            $url = Str::finish(rtrim($path, '/'), '/v1/logs') . substr($base, strlen($path));
        }

        return $url === null ? null : new self($url, $settings);
    }

    /** $text without the values of the headers, and the URL's user, password and query. */
    public function withoutSecrets(string $text): string
    {
        $url = (array) parse_url($this->url);
        $parts = [$url['user'] ?? '', $url['pass'] ?? '', ...explode('&', strtr($url['query'] ?? '', '=', '&'))];
        // A header's last word, as in "Bearer <token>".
        $values = array_map(static fn (string $value) => Str::afterLast($value, ' '), array_values($this->headers));
        $secrets = array_filter(
            [...$values, ...$parts, ...array_map(urldecode(...), $parts)],
            static fn (string $secret): bool => strlen($secret) >= self::SHORTEST_SECRET,
        );

        return strtr($text, array_fill_keys($secrets, '***'));
    }

    /** @return array<string, string> */
    private static function parseHeaders(string $list): array
    {
        $headers = [];
        foreach (array_filter(array_map(trim(...), explode(',', $list))) as $pair) {
            if (!preg_match('/^([\w.-]+)\s*=\s*([^\x00-\x1f\x7f]*)$/D', rawurldecode($pair), $match)) {
                throw new InvalidArgumentException('The OTLP headers must be name=value,name=value.');
            }
            $headers[strtolower($match[1])] = $match[2];
        }

        return $headers;
    }
}
