<?php

declare(strict_types=1);

namespace Cbox\Laravel\Units;

use Illuminate\Console\Application as Artisan;
use Illuminate\Console\Scheduling\Event as Task;
use Illuminate\Support\Arr;

/** Names that hold no arguments, which may be secrets and would make every run's name differ. */
final class Names
{
    private const CLASS_OR_CLOSURE = '/^[\w\x80-\xff]+(\\\\[\w\x80-\xff]+)+$|\bClosure \([\w.-]+\.php:\d+\)$/D';

    /**
     * The display name tells a mailable, notification or listener from the class that wraps them all.
     * But a job can also put its data there.
     *
     * @param array<mixed> $payload
     */
    public static function ofJob(array $payload): string
    {
        $displayName = $payload['displayName'] ?? null;
        if (is_string($displayName) && preg_match(self::CLASS_OR_CLOSURE, $displayName, $match)) {
            return $match[0];
        }
        $class = Arr::get($payload, 'data.commandName') ?? $payload['job'] ?? null;

        return is_string($class) ? $class : 'unknown';
    }

    public static function ofTask(Task $task): string
    {
        $artisan = preg_quote(Artisan::formatCommandString(''), '/');
        if (preg_match("/^$artisan([\\w:.-]+)/", (string) $task->command, $match)) {
            return $match[1];
        }

        return $task->description ?: ($task->command ? 'exec' : 'Closure');
    }
}
