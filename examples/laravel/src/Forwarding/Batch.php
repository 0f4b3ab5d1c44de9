<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

use Illuminate\Support\Carbon;

/**
 * One line from cbox-drain: an OTLP logs request.
 *
 * @phpstan-type Attributes list<array{key: string, value: array<string, scalar>}>
 * @phpstan-type Log array{eventName: string, severityText: string, timeUnixNano: string, attributes: Attributes,
 *     traceId?: string, spanId?: string}
 * @phpstan-type Logs array{resource: array{attributes: Attributes}, scopeLogs: list<array{logRecords: list<Log>}>}
 */
final class Batch
{
    /** @var list<Record> */
    public readonly array $records;

    public function __construct(public readonly string $json)
    {
        /** @var array{resourceLogs: list<Logs>} $request */
        $request = json_decode($json, true, flags: JSON_THROW_ON_ERROR);
        $records = [];
        foreach ($request['resourceLogs'] as $logs) {
            $resource = self::flatten($logs['resource']['attributes']);
            foreach (array_merge(...array_column($logs['scopeLogs'], 'logRecords')) as $log) {
                $fields = array_filter([
                    'time' => Carbon::createFromTimestampMsUTC(intdiv((int) $log['timeUnixNano'], 1_000_000))
                        ->toIso8601ZuluString('millisecond'),
                    'trace_id' => $log['traceId'] ?? null,
                    'span_id' => $log['spanId'] ?? null,
                ]) + self::flatten($log['attributes']) + $resource;
                $records[] = new Record($log['eventName'], $log['severityText'], $fields);
            }
        }
        $this->records = $records;
    }

    /**
     * @param Attributes $attributes
     * @return array<string, scalar>
     */
    private static function flatten(array $attributes): array
    {
        return array_map(
            static fn (array $value) => isset($value['intValue']) ? (int) $value['intValue'] : current($value),
            array_column($attributes, 'value', 'key'),
        );
    }
}
