<?php

declare(strict_types=1);

namespace Cbox\Laravel;

use Cbox\Laravel\Testing\FakeExtension;

/** For the application's own code. All of it is safe without the extension. */
final class Telemetry
{
    /** Leaves a note that a crash record will carry. */
    public static function breadcrumb(string $label): void
    {
        self::provider()->extension()?->breadcrumb($label);
    }

    /** @param array<string, string> $context name, trace_id, span_id, service, service_version or environment */
    public static function annotate(array $context): void
    {
        self::provider()->extension()?->annotate($context);
    }

    /** For the rest of a test, units and breadcrumbs go to the fake and not to the extension. */
    public static function fake(): FakeExtension
    {
        self::provider()->watch($fake = new FakeExtension());

        return $fake;
    }

    private static function provider(): TelemetryServiceProvider
    {
        /** @var TelemetryServiceProvider */
        return app()->register(TelemetryServiceProvider::class);
    }
}
