<?php

declare(strict_types=1);

namespace Cbox\Tests\Neighbours;

/** The neighbours that come with PHP. One that is built in starts before us in either order. */
final class BundledTest extends NeighboursCase
{
    /** @dataProvider setups */
    public function testPreloadedCodeIsSampledTracedAndNamedInACrash(array $setup): void
    {
        $preload = $this->script(sprintf('require "%s/work.inc"; branch();', __DIR__));

        $said = $this->assertCrashWasRecorded($this->beside('opcache', $setup, <<<'PHP'
            echo json_encode([work(fn () => true), opcache_get_status(false)['preload_statistics']['functions']]);
            crash();
            PHP, [
            'auto_prepend_file' => null,
            'opcache.enable_cli' => 1,
            'opcache.preload' => $preload,
            'opcache.preload_user' => posix_getpwuid(posix_geteuid())['name'],
        ]));

        self::assertWeWorked($setup, $said[0]);
        self::assertContains('branch', $said[1]);
    }

    /** @dataProvider setups */
    public function testEveryAsynchronousSignalReachesItsHandlerInAForkedChild(array $setup): void
    {
        [$report, $sent, $handled] = $this->assertCrashWasRecorded($this->beside('pcntl', $setup, <<<'PHP'
            $sent = $handled = 0;
            pcntl_async_signals(true);
            pcntl_signal(SIGUSR1, function () use (&$handled) { $handled++; });
            cbox_telemetry_begin();
            if (pcntl_fork() !== 0) {
                pcntl_wait($status);
                crash();
            }
            $report = work(function () use (&$sent) { return posix_kill(getmypid(), SIGUSR1) && ++$sent >= 100; });
            echo json_encode([$report, $sent, $handled]);
            PHP));

        self::assertWeWorked($setup, $report);
        self::assertSame($sent, $handled);
    }
}
