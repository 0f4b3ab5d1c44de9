<?php

declare(strict_types=1);

namespace Cbox\Laravel\Tests;

use Cbox\Laravel\Telemetry;
use Cbox\Laravel\Units\Names;
use Illuminate\Contracts\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Artisan;
use Illuminate\Support\Facades\Route;
use Illuminate\Support\Facades\Schedule;
use PHPUnit\Framework\AssertionFailedError;

final class UnitsTest extends TestCase
{
    public function testTheFakeSeesARequestWithItsRouteTraceAndBreadcrumbs(): void
    {
        $fake = Telemetry::fake();
        Route::get('orders/{order}', function () {
            Telemetry::breadcrumb('charging');
            Telemetry::annotate(['service_version' => '1.2']);
            Artisan::call('env');
        });

        $this->get('/orders/7', '00-' . str_repeat('a', 32) . '-' . str_repeat('b', 16) . '-01');

        $fake->assertUnit('http', '/orders/{order}');
        $fake->assertBreadcrumb('charging');
        $fake->assertNoUnitOpen();
        self::assertEquals([[
            'unit' => 'http', 'name' => '/orders/{order}', 'service' => 'Shop', 'service_version' => '1.2',
            'environment' => 'production', 'trace_id' => str_repeat('a', 32), 'span_id' => str_repeat('b', 16),
        ]], $fake->units());
    }

    public function testTheFakeFailsForWhatDidNotHappen(): void
    {
        $fake = Telemetry::fake();
        Artisan::call('env');

        $this->expectException(AssertionFailedError::class);
        $this->expectExceptionMessage('The units were: command env');
        $fake->assertUnit('queue', 'env');
    }

    public function testAnInvalidTraceparentIsIgnored(): void
    {
        $fake = Telemetry::fake();
        Route::get('/', fn () => 'ok');
        [$trace, $span] = [str_repeat('a', 32), str_repeat('b', 16)];

        foreach (['x', "ff-$trace-$span-01", '00-' . str_repeat('0', 32) . "-$span-01", "00-$trace-$span"] as $header) {
            $this->get('/', $header);
        }

        self::assertSame([4, []], [count($fake->units()), array_column($fake->units(), 'trace_id')]);
    }

    public function testAUnitThatTheApplicationOpenedIsLeftAlone(): void
    {
        $fake = Telemetry::fake();
        $handle = $fake->begin(['unit' => 'other', 'name' => 'mine']);

        Artisan::call('env');

        self::assertSame([[$handle, false], ['mine']], [$fake->openUnit(), array_column($fake->units(), 'name')]);
    }

    public function testBreadcrumbsBeforeAFakeGoNowhere(): void
    {
        Telemetry::breadcrumb('early');

        $this->expectException(AssertionFailedError::class);
        Telemetry::fake()->assertBreadcrumb('early');
    }

    public function testNamesHoldNoArguments(): void
    {
        $job = static fn (string $name) => Names::ofJob(['displayName' => $name, 'data' => ['commandName' => 'A\Job']]);

        self::assertSame('App\Mail\Invoice', $job('App\Mail\Invoice'));
        self::assertSame('A\Job', $job('Invoice for ann@example.com'));
        self::assertSame('Closure (web.php:12)', $job('order 7 - Closure (web.php:12)'));
        // A closure queued by a queued closure has its parent's source code for a file name.
        self::assertSame('A\Job', $job('Closure (function () { dispatch(fn () => pay("key")); }:2)'));
        self::assertSame('unknown', Names::ofJob([]));
        self::assertSame('mail:send', Names::ofTask(Schedule::command('mail:send ann', ['--key' => 'secret'])));
        self::assertSame('exec', Names::ofTask(Schedule::exec('KEY=secret backup')));
    }

    private function get(string $path, string $traceparent): void
    {
        $this->app->make(Kernel::class)->handle(Request::create($path, server: ['HTTP_TRACEPARENT' => $traceparent]));
    }
}
