<?php

declare(strict_types=1);

namespace Cbox\Tests\Soak;

use Cbox\Tests\Support\FastCgiRequest;
use Cbox\Tests\Support\Fpm;
use Cbox\Tests\Support\Response;

/** One request to app.inc. What its client saw, and nothing from the spool, says which records it must leave. */
final class Request
{
    public readonly Response $response;

    /** The fields of the lines that arrived. */
    public readonly array $said;

    /** @var list<int|null> Workers that were killed while it was in flight. Null stands for all of them. */
    public array $victims = [];

    private readonly FastCgiRequest $connection;

    /** @param bool $keep Whether it counts as slow */
    public function __construct(
        public readonly Fpm $fpm,
        string $app,
        public readonly int $serial,
        public readonly string $action,
        int|string $with = '',
        private readonly bool $keep = false,
    ) {
        $this->connection = $fpm->send($app, [
            'QUERY_STRING' => http_build_query(['serial' => $serial, 'do' => $action, 'with' => $with, 'keep' => $keep]),
            'HTTP_TRACEPARENT' => sprintf('00-%032x-%016x-01', $serial, $serial),
        ]);
    }

    public function finish(): void
    {
        $this->response = $this->connection->response();
        $lines = array_map(static fn ($line) => json_decode($line, true) ?? [], explode("\n", $this->response->body));
        $this->said = array_merge(...$lines);
    }

    public function isRight(): bool
    {
        $answer = array_reduce(range(1, 20), static fn ($text) => md5($text), (string) $this->serial);
        $isFatal = in_array($this->action, ['crash', 'kill'], true);

        return $this->response->status === 200 && $this->response->stderr === ''
            && ($this->said['answer'] ?? $answer) === $answer
            && ($this->response->complete
                ? !$isFatal && isset($this->said['answer'])
                : $this->wasHit() || ($isFatal && isset($this->said['pid'])));
    }

    /**
     * The kinds of record that it may have left, and whether it must have left one. FPM ends a response after the
     * unit has ended. A kill from outside can come at any moment, so then there is a choice.
     *
     * @return array{list<string>, bool}
     */
    public function records(): array
    {
        $profile = $this->keep ? ['profile'] : [];

        return match (true) {
            $this->response->complete => [$profile, $this->keep],
            !isset($this->said['pid']) => [['killed'], false],
            $this->action === 'crash' => [$this->wasHit() ? ['crash', 'killed'] : ['crash'], true],
            !isset($this->said['answer']) => [['killed'], true],
            default => [['killed', ...$profile], $this->keep],
        };
    }

    public function __toString(): string
    {
        $end = $this->response->complete ? 'complete' : 'cut short';
        return "request $this->serial ($this->action, $end): " . json_encode($this->response->body)
            . $this->response->stderr;
    }

    private function wasHit(): bool
    {
        return in_array(null, $this->victims, true) || in_array($this->said['pid'] ?? null, $this->victims, true)
            || ($this->victims !== [] && !isset($this->said['pid']));
    }
}
