<?php

declare(strict_types=1);

namespace Cbox\Tests\Inspector;

use Cbox\Tests\Laravel\LaravelTestCase;
use Cbox\Tests\Support\Servers\Server;
use PDO;

/** A developer's whole session: the page, and Laravel on nginx and FPM, in one browser. browser/laravel.mjs asserts. */
final class LaravelTest extends LaravelTestCase
{
    use Inspector;

    public function testFromStartingToStoppingTracking(): void
    {
        $this->requireBrowser();
        $root = $this->application();
        file_put_contents("$root/routes/api.php", "require __DIR__ . '/shop.php';\n", FILE_APPEND);
        copy(__DIR__ . '/routes.inc', "$root/routes/shop.php");
        $this->file(
            'shop/resources/views/orders.blade.php',
            '<link rel="icon" href="data:,"> @foreach ($orders as $order) <p>{{ $order->customer }} @endforeach',
        );
        (new PDO("sqlite:$root/database.sqlite"))->exec(
            "create table customers (id, name); insert into customers values (1, 'first'), (2, 'second');"
            . 'create table orders (customer_id); insert into orders values (1), (2), (1), (2), (1), (2)',
        );
        $plugins = dirname(__DIR__, 3) . '/examples/plugins';
        $ini = ['cbox_telemetry.capture.enabled' => 1, 'cbox_telemetry.capture.plugin_dir' => $plugins];
        $this->serve($ini, $port = Server::freePort());

        $this->browse('laravel', $this->inspect(), "127.0.0.1:$port");

        // Two lists, two customers, a checkout and the slow report; none from before or after tracking.
        self::assertCount(6, $this->drain(['list', '--kind', 'capture', '--json'])->json());
    }
}
