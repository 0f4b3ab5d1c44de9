<?php

declare(strict_types=1);

namespace Cbox\Laravel\Units;

use Illuminate\Console\Events\CommandFinished;
use Illuminate\Console\Events\CommandStarting;
use Illuminate\Console\Events\ScheduledTaskFailed;
use Illuminate\Console\Events\ScheduledTaskFinished;
use Illuminate\Console\Events\ScheduledTaskStarting;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Foundation\Http\Events\RequestHandled;
use Illuminate\Queue\Events\JobAttempted;
use Illuminate\Queue\Events\JobExceptionOccurred;
use Illuminate\Queue\Events\JobProcessed;
use Illuminate\Queue\Events\JobProcessing;
use Illuminate\Queue\Events\JobTimedOut;
use Illuminate\Queue\Events\Looping;
use Illuminate\Routing\Events\RouteMatched;
use Illuminate\Support\Str;

/** A unit for each command, job and scheduled task, and for a request that is handled outside them, as in a test. */
final class ConsoleListener
{
    /** @param array<string> $excluded Patterns of command names. */
    public function __construct(private readonly Units $units, private readonly array $excluded)
    {
    }

    public function listen(Dispatcher $events): void
    {
        $units = $this->units;

        $events->listen(CommandStarting::class, $this->commandStarting(...));
        $events->listen(CommandFinished::class, fn (CommandFinished $event) => $units->close($event->input));

        // A command that runs a worker's loop is no unit, whatever it is called.
        $events->listen(Looping::class, $units->closeAny(...));
        $events->listen(JobProcessing::class, $this->jobProcessing(...));
        $events->listen(
            [JobProcessed::class, JobExceptionOccurred::class, JobAttempted::class],
            fn (JobProcessed|JobExceptionOccurred|JobAttempted $event) => $units->close($event->job),
        );
        // The worker kills itself next. The unit stays open, which is what makes that a process.killed event.
        $events->listen(JobTimedOut::class, fn () => $units->extension->breadcrumb('job timed out'));

        $events->listen(ScheduledTaskStarting::class, $this->taskStarting(...));
        $events->listen(
            [ScheduledTaskFinished::class, ScheduledTaskFailed::class],
            fn (ScheduledTaskFinished|ScheduledTaskFailed $event) => $units->close($event->task),
        );

        $events->listen(RouteMatched::class, $this->routeMatched(...));
        $events->listen(RequestHandled::class, fn (RequestHandled $event) => $units->close($event->request));
    }

    private function commandStarting(CommandStarting $event): void
    {
        if (Str::is($this->excluded, $event->command)) {
            $this->units->closeAutomatic();
        } else {
            $this->units->open($event->input, 'command', $event->command);
        }
    }

    private function jobProcessing(JobProcessing $event): void
    {
        $payload = (array) $event->job->payload();

        $this->units->open($event->job, 'queue', Names::ofJob($payload), $payload['traceparent'] ?? null);
    }

    private function taskStarting(ScheduledTaskStarting $event): void
    {
        $name = Names::ofTask($event->task);

        if (!Str::is($this->excluded, $name)) {
            $this->units->open($event->task, 'schedule', $name);
        }
    }

    private function routeMatched(RouteMatched $event): void
    {
        $this->units->open($event->request, 'http', traceparent: $event->request->headers->get('traceparent'));
        $this->units->nameAfterRoute($event);
    }
}
