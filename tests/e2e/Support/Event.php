<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

/** One OTLP log record, with its attributes and those of its resource as plain maps. */
final class Event
{
    public readonly string $name;
    public readonly ?string $traceId;
    public readonly ?string $spanId;

    /** @var array<string, scalar> */
    public readonly array $attributes;

    /**
     * @param array<string, mixed> $record As it stands in the JSON
     * @param array<string, scalar> $resource
     */
    private function __construct(public readonly array $record, public readonly array $resource)
    {
        $this->name = $record['eventName'];
        $this->traceId = $record['traceId'] ?? null;
        $this->spanId = $record['spanId'] ?? null;
        $this->attributes = self::flatten($record['attributes'] ?? []);
    }

    /** @return list<self> */
    public static function fromLines(string $lines): array
    {
        $events = [];
        foreach (array_filter(explode("\n", $lines)) as $line) {
            foreach (json_decode($line, true, flags: JSON_THROW_ON_ERROR)['resourceLogs'] as $logs) {
                $resource = self::flatten($logs['resource']['attributes']);
                foreach (array_merge(...array_column($logs['scopeLogs'], 'logRecords')) as $record) {
                    $events[] = new self($record, $resource);
                }
            }
        }
        return $events;
    }

    /** Decodes an attribute that holds JSON, such as profile.top_functions. */
    public function json(string $attribute): mixed
    {
        return json_decode((string) $this->attributes[$attribute], true, flags: JSON_THROW_ON_ERROR);
    }

    /**
     * The functions of a crash's PHP stack, innermost first.
     *
     * @return list<string>
     */
    public function functions(): array
    {
        preg_match_all('/^#\d+ (\S+)/m', (string) ($this->attributes['exception.stacktrace'] ?? ''), $matches);
        return $matches[1];
    }

    /**
     * @param list<array{key: string, value: array<string, scalar>}> $attributes
     * @return array<string, scalar>
     */
    private static function flatten(array $attributes): array
    {
        return array_map(static fn (array $value) => match (key($value)) {
            'intValue' => (int) current($value),
            'doubleValue' => (float) current($value),
            default => current($value),
        }, array_column($attributes, 'value', 'key'));
    }
}
