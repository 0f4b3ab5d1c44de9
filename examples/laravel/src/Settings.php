<?php

declare(strict_types=1);

namespace Cbox\Laravel;

use Composer\InstalledVersions;
use Illuminate\Contracts\Config\Repository;

/** config/cbox-telemetry.php, and what follows from it. */
final class Settings
{
    public const FILE = __DIR__ . '/../config/cbox-telemetry.php';

    public function __construct(private readonly Repository $config)
    {
        // The configuration may have been cached before this package was installed.
        if (!$config->has('cbox-telemetry')) {
            $config->set('cbox-telemetry', require self::FILE);
        }
    }

    /** Null if it is unset or blank. */
    public function text(string $key): ?string
    {
        $value = $this->config->get("cbox-telemetry.$key");
        $text = is_scalar($value) ? trim((string) $value) : '';

        return $text === '' ? null : $text;
    }

    public function isEnabled(): bool
    {
        return $this->config->get('cbox-telemetry.enabled')
            && ($this->config->get('telemetry.enabled', true) || !$this->isBesideSdk());
    }

    /** Whether a cboxdk/laravel-telemetry that opens units is there. Certain only once all providers are registered. */
    public function isBesideSdk(): bool
    {
        return $this->config->has('telemetry.native') && InstalledVersions::isInstalled('cboxdk/laravel-telemetry');
    }

    /** @return array<string> Patterns, as for Str::is(). */
    public function excludedCommands(): array
    {
        $key = $this->isBesideSdk() ? 'telemetry.native.exclude_commands' : 'cbox-telemetry.exclude_commands';

        // A slow receiver must not make each drain leave a record for the next.
        return ['telemetry:crashes', ...array_filter((array) $this->config->get($key), is_string(...))];
    }

    /**
     * What to stamp on records. APP_NAME and APP_ENV only fill in what the pool left open.
     *
     * @return array{service: ?string, environment: ?string}
     */
    public function stamp(): array
    {
        return [
            'service' => $this->text('service')
                ?? (getenv('OTEL_SERVICE_NAME') ? null : $this->unlessStamped('service', 'service.name', 'app.name')),
            'environment' => $this->unlessStamped('environment', 'deployment.environment', 'app.env'),
        ];
    }

    private function unlessStamped(string $setting, string $attribute, string $key): ?string
    {
        $value = $this->config->get($key);
        $attributes = getenv('OTEL_RESOURCE_ATTRIBUTES');
        $isStamped = ini_get("cbox_telemetry.$setting")
            || ($attributes && preg_match("/(^|,)\\s*\\Q$attribute\\E(\\.name)?\\s*=/", $attributes));

        return is_string($value) && !$isStamped ? $value : null;
    }
}
