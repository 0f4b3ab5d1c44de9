<?php

declare(strict_types=1);

namespace Cbox\Laravel\Units;

use Cbox\Laravel\Extension;
use Illuminate\Routing\Events\RouteMatched;

/** Keeps one unit open at a time: the outermost work owns it, and work inside that changes nothing. */
final class Units
{
    private const TRACEPARENT = '/^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}(?=-|$)/i';

    private ?object $owner = null;
    private int $handle = 0;
    private int $namedHandle = 0;
    private ?string $traceparent = null;

    /**
     * @param array<string, string|null> $stamp The service and environment.
     * @param bool $opens False if another package opens the units, which are then only named.
     */
    public function __construct(
        public Extension $extension,
        private array $stamp,
        private readonly bool $opens,
    ) {
        $extension->annotate($stamp);
    }

    /** @param array<string, string|null> $stamp Taken anew, so that a fake sees the same with no extension loaded. */
    public function switchTo(Extension $extension, array $stamp): void
    {
        $this->closeAny();
        [$this->extension, $this->stamp, $this->namedHandle] = [$extension, $stamp, 0];
        $extension->annotate($stamp);
    }

    /** @param object $owner The request, job or the like, which close() must be given too. */
    public function open(object $owner, string $type, ?string $name = null, mixed $traceparent = null): void
    {
        if ($this->opens) {
            if ($this->owner !== null || !$this->begin($type, $traceparent)) {
                return;
            }
            $this->owner = $owner;
        }
        if ($name !== null) {
            $this->name($name);
        }
    }

    public function close(object $owner): void
    {
        if ($owner === $this->owner) {
            $this->closeAny();
        }
    }

    public function closeAny(): void
    {
        if ($this->handle !== 0) {
            $this->extension->finish($this->handle);
        }
        [$this->owner, $this->handle, $this->traceparent] = [null, 0, null];
    }

    /** With cbox_telemetry.auto=1 a worker starts inside a unit. Its first job must not inherit that idle time. */
    public function closeAutomatic(): void
    {
        [$handle, $isAutomatic] = $this->extension->openUnit();
        if ($this->opens && $this->owner === null && $isAutomatic) {
            $this->extension->finish($handle);
        }
    }

    public function nameAfterRoute(RouteMatched $event): void
    {
        $this->name('/' . ltrim($event->route->uri(), '/'));
    }

    /** @return array{traceparent?: string} What a job that is being queued carries to its worker. */
    public function jobPayload(): array
    {
        return $this->traceparent === null ? [] : ['traceparent' => $this->traceparent];
    }

    /** False if the application has a unit of its own open, which a second begin would discard. */
    private function begin(string $type, mixed $traceparent): bool
    {
        [$handle, $isAutomatic] = $this->extension->openUnit();
        if ($handle !== 0 && !$isAutomatic) {
            return false;
        }

        $context = ['unit' => $type];
        if (is_string($traceparent) && preg_match(self::TRACEPARENT, trim($traceparent), $match)) {
            [$this->traceparent, $context['trace_id'], $context['span_id']] = $match;
        }
        $this->handle = $this->extension->begin($context);

        return true;
    }

    /** A unit keeps its first name. */
    private function name(string $name): void
    {
        $handle = $this->opens ? $this->handle : $this->extension->openUnit()[0];
        if ($handle !== 0 && $handle !== $this->namedHandle) {
            $this->namedHandle = $handle;
            $this->extension->annotate(['name' => $name] + $this->stamp);
        }
    }
}
