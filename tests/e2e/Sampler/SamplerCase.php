<?php

declare(strict_types=1);

namespace Cbox\Tests\Sampler;

use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;

/** Runs scenarios: PHP code that can use workloads.inc, and ends by calling its report() or profile(). */
abstract class SamplerCase extends TestCase
{
    protected function scenario(string $code, array $ini = [], array $extensions = [], bool $telemetry = true): Result
    {
        $ini += ['auto_prepend_file' => __DIR__ . '/workloads.inc'];
        $extensions = ['pcntl', ...(isset($ini['opcache.jit']) ? ['opcache'] : []), ...$extensions];

        return $this->php($code, $ini, extensions: $extensions, telemetry: $telemetry);
    }

    protected function facts(string $code, mixed ...$options): array
    {
        return $this->scenario($code, ...$options)->json();
    }

    protected function profile(string $code, mixed ...$options): Profile
    {
        return new Profile($this->facts($code, ...$options));
    }
}
