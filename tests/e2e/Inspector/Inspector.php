<?php

declare(strict_types=1);

namespace Cbox\Tests\Inspector;

use Cbox\Tests\Support\Build;

/** For tests that run `cbox-drain inspect` on their spool. */
trait Inspector
{
    /** Returns the address that it prints. */
    private function inspect(array $args = [], mixed &$process = null, mixed ...$options): string
    {
        $process = $this->startDrain(['inspect', ...$args], ...$options);
        $process->waitUntil(fn () => $process->stdout() . $process->stderr() !== '', 'the address');
        if (str_contains($process->stderr(), 'built without')) {
            self::markTestSkipped('This cbox-drain has no libmicrohttpd');
        }
        return trim($process->waitForOutput("\n"));
    }

    /** The page does not depend on the PHP under test, so one that has no FPM leaves it out. */
    private function requireBrowser(): void
    {
        if (!is_executable(Build::fpm())) {
            self::markTestSkipped('The browser runs only with a PHP that has FPM');
        }
        if ($this->execute(['sh', '-c', 'command -v chromium && command -v node && command -v npm'])->status !== 0) {
            self::markTestSkipped('Needs chromium, node and npm on the PATH');
        }
    }

    /** Runs a script of browser/. npm needs the caller's environment to find its registry. */
    private function browse(string $script, string ...$args): void
    {
        $env = ['CBOX_NODE_DIR' => dirname(getenv('CBOX_FIXTURES'), 3) . '/results', 'TMPDIR' => $this->scratch];
        $result = $this->execute(['node', __DIR__ . "/browser/$script.mjs", ...$args], 600, env: $env + getenv());
        self::assertSame(0, $result->status, (string) $result);
    }
}
