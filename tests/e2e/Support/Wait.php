<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use PHPUnit\Framework\Assert;

final class Wait
{
    /** Seconds. Only a hang should reach this, however busy the machine is. */
    public const LIMIT = 60.0;

    /**
     * Polls until $condition gives something truthy, and returns that. Fails the test at the time-out.
     *
     * @param string|callable(): string $what What was awaited, for the failure's message
     */
    public static function until(callable $condition, string|callable $what, float $timeout = self::LIMIT): mixed
    {
        $deadline = hrtime(true) + $timeout * 1e9;
        for ($pause = 500; !($result = $condition()); $pause = min($pause + 500, 20_000)) {
            if (hrtime(true) > $deadline) {
                Assert::fail("Waited $timeout s for " . (is_string($what) ? $what : $what()));
            }
            usleep($pause);
            clearstatcache();
        }
        return $result;
    }
}
