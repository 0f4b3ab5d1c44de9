<?php

declare(strict_types=1);

namespace Cbox\Tests\Fpm;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Fpm;
use Cbox\Tests\Support\Response;
use Cbox\Tests\Support\TestCase;

/** FPM with opcache, serving a small application that can crash, be slow and report the extension's status. */
abstract class FpmTestCase extends TestCase
{
    private const APP = <<<'PHP'
        function checkout() { fault_null_dereference(); }
        function report() { usleep(550_000); spin(); }
        function spin() { while (cbox_telemetry_status()['profiler_samples'] < 5); }

        match ($_GET['do']) {
            'crash' => checkout(),
            'slow' => report(),
            'spin' => spin(),
            'keep' => ini_set('cbox_telemetry.profiler.slow_ms', '0'),
            'status' => null,
        };
        if ($_GET['do'] === 'spin' || $_GET['do'] === 'status') {
            // On a busy machine any request can be slow.
            ini_set('cbox_telemetry.profiler.slow_ms', '-1');
        }
        echo json_encode(cbox_telemetry_status() + [
            'pid' => getmypid(),
            'dumpable' => fault_is_dumpable(),
            'opcache' => opcache_get_status(false)['opcache_enabled'],
            'preloaded' => function_exists('preloaded'),
        ]);
        PHP;

    protected string $app;

    protected function setUp(): void
    {
        parent::setUp();
        $this->app = $this->script(self::APP, 'public/index.php');
    }

    protected function serve(array $pools = ['www' => []], array $ini = [], mixed ...$options): Fpm
    {
        return $this->fpm($pools, $ini, [Build::fixture('faults'), 'opcache'], ...$options);
    }

    /** @param string $action crash, slow, spin (until it has been sampled), keep (spool it however fast) or status */
    protected function get(Fpm $fpm, string $action, string $pool = 'www', array $params = []): Response
    {
        return $fpm->request($this->app, $params + ['QUERY_STRING' => "do=$action"], $pool);
    }

    /** With one worker in the pool, this also waits until the request before it is completely over. */
    protected function statusOf(Fpm $fpm, string $pool = 'www'): array
    {
        return $this->get($fpm, 'status', $pool)->json();
    }

    /** Crashes the pool's one worker, and waits until the next has taken over. */
    protected function crashWorker(Fpm $fpm, string $pool = 'www', array $params = []): void
    {
        self::assertFalse($this->get($fpm, 'crash', $pool, $params)->complete);
        $this->statusOf($fpm, $pool);
    }

    protected static function poolOf(string $user, array $directives = []): array
    {
        return $directives + ['user' => $user];
    }
}
