<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\Response;

/** Requests through php-cgi, which every PHP under test has, while tracking is on. */
trait Capturing
{
    private string $token = 'the-token-0123456789';
    private string $shipped = __DIR__ . '/../../../examples/plugins';

    private function settings(array $ini = []): array
    {
        is_dir("$this->scratch/plugins/enabled") || mkdir("$this->scratch/plugins/enabled", 0755, true);
        return $ini + [
            'cbox_telemetry.capture.enabled' => 1,
            'cbox_telemetry.capture.plugin_dir' => "$this->scratch/plugins",
            'cbox_telemetry.profiler.slow_ms' => -1,
        ];
    }

    private function track(): void
    {
        $this->drain(['track', 'start', '--token', $this->token])->ok();
    }

    private function plugin(string $code, string $name = 'test'): string
    {
        return $this->script($code, "plugins/enabled/$name/zray.php");
    }

    private function request(string $code, array $params = [], array $ini = [], string $body = '', mixed ...$options): Response
    {
        $params += $body === '' ? [] : ['REQUEST_METHOD' => 'POST', 'CONTENT_LENGTH' => (string) strlen($body)];
        $stdin = ['file', $this->file('body', $body), 'r'];
        return $this->cgi($code, $params, $this->settings($ini), ...$options, descriptors: [$stdin]);
    }

    /** Asserts that the token changes neither the response nor the log, and returns the capture. */
    private function capture(string $code, array $params = [], array $ini = [], string $body = '', mixed ...$options): array
    {
        $this->track();
        $script = is_file($code) ? $code : $this->script($code);
        $plain = $this->request($script, $params, $ini, $body, ...$options);
        $params['HTTP_COOKIE'] = ($params['HTTP_COOKIE'] ?? 'a=b') . "; zraytok=$this->token";
        $before = count($this->captures());
        $captured = $this->request($script, $params, $ini, $body, ...$options);

        $seen = static fn (Response $response) => [
            $response->complete,
            $response->status,
            $response->body,
            $response->stderr,
            array_values(preg_grep('/^(Cache-Control|Date|Set-Cookie: PHPSESSID)/', explode("\r\n", $response->headers), PREG_GREP_INVERT)),
        ];
        self::assertSame($seen($plain), $seen($captured));
        self::assertCount($before + 1, $this->captures());
        return $this->newest();
    }

    private function newest(): array
    {
        return $this->drain(['show', '--kind', 'capture', '--json', '--max', '100000'])->json();
    }

    private function captures(): array
    {
        return glob("$this->spool/*/history/*");
    }

    /** @return array<string, mixed> Rows by tab. No plugin may have done anything wrong. */
    private static function tabs(array $capture): array
    {
        self::assertSame([], array_filter($capture['errors'], static fn ($error) => isset($error['plugin'])));
        return array_column($capture['tabs'], 'rows', 'name');
    }

    private function assertInNoRecord(string ...$secrets): void
    {
        $bytes = implode(array_map('file_get_contents', glob("$this->spool/*/{pending,history,tmp}/*", GLOB_BRACE)));
        self::assertStringContainsString('"variables"', $bytes);
        self::assertSame([], array_values(array_filter($secrets, static fn ($text) => str_contains($bytes, $text))));
    }
}
