<?php

declare(strict_types=1);

namespace Cbox\Laravel;

use Cbox\Laravel\Console\CrashesCommand;
use Cbox\Laravel\Units\ConsoleListener;
use Cbox\Laravel\Units\OctaneListener;
use Cbox\Laravel\Units\Units;
use Illuminate\Console\Application as Artisan;
use Illuminate\Console\Events\ArtisanStarting;
use Illuminate\Contracts\Config\Repository as Config;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Queue\Queue;
use Illuminate\Routing\Events\RouteMatched;
use Illuminate\Support\ServiceProvider;
use Laravel\Octane\Contracts\Client as OctaneClient;

/** Runs in every request, so it loads few classes, and has no boot(), which the container calls by reflection. */
final class TelemetryServiceProvider extends ServiceProvider
{
    private Settings $settings;
    private ?Units $units = null;

    public function register(): void
    {
        $this->mergeConfigFrom(Settings::FILE, 'cbox-telemetry');
        $this->settings = new Settings($this->app->make(Config::class));
        $this->app->make(Dispatcher::class)->listen(ArtisanStarting::class, $this->addCommand(...));

        if (extension_loaded('cbox_telemetry')) {
            $this->app->booting(function (): void {
                if ($this->settings->isEnabled()) {
                    $this->watch(new Extension());
                }
            });
        }
    }

    /** Null while the package does nothing. */
    public function extension(): ?Extension
    {
        return $this->units?->extension;
    }

    /** Reports the application's work to $extension from now on. */
    public function watch(Extension $extension): void
    {
        if ($this->units !== null) {
            $this->units->switchTo($extension, $this->settings->stamp());
            return;
        }

        $isBesideSdk = $this->settings->isBesideSdk();
        $units = $this->units = new Units($extension, $this->settings->stamp(), opens: !$isBesideSdk);
        if ($isBesideSdk) {
            // Or its telemetry:flush would take crashes first, and send them without their stacks.
            $this->app->make(Config::class)->set('telemetry.native.crashes', false);
            // Its listeners must have opened a unit before ours can name it.
            $this->app->booted(fn () => $this->listen($units));
        } else {
            Queue::createPayloadUsing($units->jobPayload(...));
            $this->listen($units);
        }
    }

    private function listen(Units $units): void
    {
        $events = $this->app->make(Dispatcher::class);

        if ($this->app->bound(OctaneClient::class)) {
            (new OctaneListener($units))->listen($events);
        } elseif ($this->app->runningInConsole()) {
            (new ConsoleListener($units, $this->settings->excludedCommands()))->listen($events);
            return;
        } else {
            // The extension closes it when the request ends, however that happens.
            $units->open($this, 'http', traceparent: $_SERVER['HTTP_TRACEPARENT'] ?? null);
        }
        $events->listen(RouteMatched::class, $units->nameAfterRoute(...));
    }

    private function addCommand(): void
    {
        $this->publishes([Settings::FILE => $this->app->configPath('cbox-telemetry.php')], 'cbox-telemetry');
        // Added after all providers' commands, and as an instance, it replaces any other of its name.
        Artisan::starting(function (Artisan $artisan): void {
            $artisan->resolve(new CrashesCommand($this->settings));
        });
    }
}
