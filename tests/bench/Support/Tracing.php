<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** The tracers, as the measured process sees them. */
final class Tracing
{
    public const CALLS = 'calls';

    public const OFF = 'tracer off';
    public const IDLE = 'enabled but idle';
    public const RECORDING = 'tracing';
    public const GRAPH = 'tracing, with the graph';
    public const NO_TOKEN = 'capture on, no token';
    public const CAPTURED = 'captured';
    public const TIDEWAYS_FASTEST = 'tideways, fastest';
    public const TIDEWAYS_DEFAULT = 'tideways, default';

    /** @return array<int, mixed> The function that stops it, and that one's arguments. Empty if nothing was started. */
    public static function start(string $variant): array
    {
        if ($variant === self::RECORDING || $variant === self::GRAPH) {
            web3tracer_enable();

            // A format that it does not write still ends the trace and makes its tree, as a capture does.
            return ['web3tracer_disable', $variant === self::GRAPH ? WEB3TRACER_OUTPUT_PROCESSED : WEB3TRACER_OUTPUT_XT];
        }
        if ($variant === self::TIDEWAYS_FASTEST || $variant === self::TIDEWAYS_DEFAULT) {
            // Without the second flag it times each internal call twice. With it, once, as we do.
            $fastest = TIDEWAYS_XHPROF_FLAGS_MEMORY | TIDEWAYS_XHPROF_FLAGS_NO_BUILTINS;
            tideways_xhprof_enable($variant === self::TIDEWAYS_FASTEST ? $fastest : 0);

            return ['tideways_xhprof_disable'];
        }

        return [];
    }

    public static function around(string $variant, callable $work): void
    {
        $stop = self::start($variant);
        $work();
        $stop === [] || $stop[0](...array_slice($stop, 1));
    }
}
