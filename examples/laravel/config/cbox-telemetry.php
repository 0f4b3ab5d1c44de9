<?php

declare(strict_types=1);

return [
    // Off: the package opens and names no units, and telemetry:crashes drains nothing.
    'enabled' => filter_var(env('TELEMETRY_ENABLED', true), FILTER_VALIDATE_BOOL),

    // Unset, records carry the pool's service or else APP_NAME, and this application drains whatever ran below its
    // folder. Set, they carry this name, and it drains this service wherever it ran.
    'service' => env('OTEL_SERVICE_NAME'),

    // These run for long, and are not units themselves: their jobs, tasks and requests are.
    'exclude_commands' => [
        'queue:work', 'queue:listen', 'horizon*', 'octane:*', 'schedule:run', 'schedule:work', 'reverb:*',
    ],

    // The cbox-drain program: a path, or a name to look for in PATH, /usr/local/bin and /usr/bin.
    'drain' => env('CBOX_TELEMETRY_DRAIN'),

    // The pool's cbox_telemetry.crash.dir, if it differs from the command line's. Both are drained.
    'dir' => env('CBOX_TELEMETRY_DIR'),

    // Where records go if there is no endpoint. Unset: the default log channel.
    'log_channel' => env('CBOX_TELEMETRY_LOG_CHANNEL'),

    'otlp' => [
        // /v1/logs is appended to the first. The second wins, and is used as given.
        'endpoint' => env('TELEMETRY_OTLP_ENDPOINT') ?: env('OTEL_EXPORTER_OTLP_ENDPOINT'),
        'logs_endpoint' => env('OTEL_EXPORTER_OTLP_LOGS_ENDPOINT'),
        'token' => env('TELEMETRY_OTLP_TOKEN'),
        'headers' => env('OTEL_EXPORTER_OTLP_LOGS_HEADERS') ?: env('OTEL_EXPORTER_OTLP_HEADERS'),
        'timeout_ms' => env('OTEL_EXPORTER_OTLP_LOGS_TIMEOUT') ?: env('OTEL_EXPORTER_OTLP_TIMEOUT'),
        'compression' => env('OTEL_EXPORTER_OTLP_LOGS_COMPRESSION') ?: env('OTEL_EXPORTER_OTLP_COMPRESSION'),
        'certificate' => env('OTEL_EXPORTER_OTLP_LOGS_CERTIFICATE') ?: env('OTEL_EXPORTER_OTLP_CERTIFICATE'),
        'client_certificate' => env('OTEL_EXPORTER_OTLP_LOGS_CLIENT_CERTIFICATE')
            ?: env('OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE'),
        'client_key' => env('OTEL_EXPORTER_OTLP_LOGS_CLIENT_KEY') ?: env('OTEL_EXPORTER_OTLP_CLIENT_KEY'),
    ],
];
