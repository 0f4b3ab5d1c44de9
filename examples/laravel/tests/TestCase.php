<?php

declare(strict_types=1);

namespace Cbox\Laravel\Tests;

use Cbox\Laravel\TelemetryServiceProvider;
use Illuminate\Console\Application as Artisan;
use Illuminate\Contracts\Console\Kernel;
use Illuminate\Filesystem\Filesystem;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\Bootstrap\HandleExceptions;
use Illuminate\Queue\Queue;

/** An empty Laravel application with the package. */
abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    protected Application $app;

    protected function setUp(): void
    {
        $root = sys_get_temp_dir() . '/cbox-laravel-' . bin2hex(random_bytes(4));
        mkdir("$root/bootstrap/cache", 0700, true);
        $this->app = Application::configure($root)
            ->withProviders([TelemetryServiceProvider::class])
            ->withMiddleware()
            ->withExceptions()
            ->create();
        $this->app->make(Kernel::class)->bootstrap();
        config(['app.name' => 'Shop', 'queue.default' => 'sync']);
    }

    protected function tearDown(): void
    {
        (new Filesystem())->deleteDirectory($this->app->basePath());
        Artisan::forgetBootstrappers();
        Queue::createPayloadUsing(null);
        HandleExceptions::flushState($this);
    }
}
