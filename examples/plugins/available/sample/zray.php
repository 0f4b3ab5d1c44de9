<?php

/* A plugin to start from. Once a MyClass has been made, each call of its hello() adds a row to two tabs. */

declare(strict_types=1);

namespace Cbox\Plugins\Sample;

use ZRayPlugin;

final class Greetings
{
    private int $count = 0;

    /**
     * @param array{functionArgs: list<mixed>, durationInclusive: int, durationExclusive: int} $context
     * @param array<string, list<mixed>> $storage
     */
    public function afterHello(array $context, array &$storage): void
    {
        $this->count++;
        $storage['Params'][] = ['#' => $this->count, 'Name' => $context['functionArgs'][0]];
        $storage['Info'][] = [
            '#' => $this->count,
            'Inclusive (ms)' => $context['durationInclusive'] / 1000,
            'Exclusive (ms)' => $context['durationExclusive'] / 1000,
        ];
    }
}

$plugin = new ZRayPlugin('sample');
$plugin->setEnabledAfter('MyClass::__construct');
$plugin->traceFunction('MyClass::hello', null, [new Greetings(), 'afterHello']);
