<?php

declare(strict_types=1);

namespace Cbox\Laravel\Units;

use Illuminate\Contracts\Events\Dispatcher;
use Laravel\Octane\Events\RequestReceived;
use Laravel\Octane\Events\RequestTerminated;
use Laravel\Octane\Events\TaskReceived;
use Laravel\Octane\Events\TaskTerminated;
use Laravel\Octane\Events\WorkerErrorOccurred;
use Laravel\Octane\Events\WorkerStarting;

/** A unit for each request and task of an Octane worker. */
final class OctaneListener
{
    public function __construct(private readonly Units $units)
    {
    }

    public function listen(Dispatcher $events): void
    {
        $events->listen(WorkerStarting::class, $this->units->closeAutomatic(...));
        $events->listen(RequestReceived::class, $this->requestReceived(...));
        $events->listen(TaskReceived::class, $this->taskReceived(...));
        $events->listen(
            [RequestTerminated::class, TaskTerminated::class, WorkerErrorOccurred::class],
            $this->units->closeAny(...),
        );
    }

    private function requestReceived(RequestReceived $event): void
    {
        $this->units->closeAny();
        $this->units->open($event->request, 'http', traceparent: $event->request->headers->get('traceparent'));
    }

    private function taskReceived(TaskReceived $event): void
    {
        $this->units->open($event, 'other', 'octane:task');
    }
}
