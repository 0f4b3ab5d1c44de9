<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

/** One OTLP log record. */
final class Record
{
    /** @param array<string, scalar> $fields Its attributes, its resource's, and time, trace_id and span_id. */
    public function __construct(
        public readonly string $event,
        public readonly string $severity,
        public readonly array $fields,
    ) {
    }
}
