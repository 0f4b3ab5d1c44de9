<?php

/* Each query through PDO or mysqli, with its time and call site, and the queries that a request repeats. */

declare(strict_types=1);

namespace Cbox\Plugins\Database;

use mysqli;
use mysqli_stmt;
use PDO;
use PDOStatement;
use Throwable;
use WeakMap;
use ZRayPlugin;

/**
 * @phpstan-type Context array{
 *     functionName: string, functionArgs: list<mixed>, this: ?object, returnValue: mixed, exception: ?Throwable,
 *     durationInclusive: int, calledFromFile: string, calledFromLine: int,
 * }
 * @phpstan-type Storage array<string, array<mixed>>
 */
final class Queries
{
    private int $count = 0;

    /** @var WeakMap<object, string> A mysqli statement does not tell its SQL. */
    private WeakMap $prepared;

    /** @var WeakMap<object, array<mixed>> */
    private WeakMap $bound;

    /** @var array<string, array{first: int, times: int, us: int}> By a hash: the SQL would fill memory_limit. */
    private array $seen = [];

    public static function register(): void
    {
        $queries = new self();
        $queries->prepared = new WeakMap();
        $queries->bound = new WeakMap();

        $plugin = new ZRayPlugin('database', true);
        $trace = static function (callable $leave, string ...$names) use ($plugin): void {
            foreach ($names as $name) {
                $plugin->traceFunction($name, null, $leave);
            }
        };
        $trace($queries->afterQuery(...), 'PDO::query', 'PDO::exec');
        $trace($queries->afterBind(...), 'PDOStatement::bindValue', 'PDOStatement::bindParam');
        $trace($queries->afterExecute(...), 'PDOStatement::execute');
        $trace($queries->afterPrepare(...), 'PDO::prepare');
        if (extension_loaded('mysqli')) {
            foreach (['query', 'real_query', 'multi_query', 'execute_query'] as $name) {
                $trace($queries->afterQuery(...), "mysqli::$name", "mysqli_$name");
            }
            $trace($queries->afterPrepare(...), 'mysqli::prepare', 'mysqli_prepare', 'mysqli_stmt::__construct');
            $trace($queries->afterPrepare(...), 'mysqli_stmt::prepare', 'mysqli_stmt_prepare');
            $trace($queries->afterBind(...), 'mysqli_stmt::bind_param', 'mysqli_stmt_bind_param');
            $trace($queries->afterExecute(...), 'mysqli_stmt::execute', 'mysqli_stmt_execute', 'mysqli_execute');
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterQuery(array $context, array &$storage): void
    {
        $arguments = self::arguments($context);
        $this->add($context, $storage, $arguments[1] ?? '', is_array($arguments[2] ?? null) ? $arguments[2] : []);
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterPrepare(array $context, array &$storage): void
    {
        $arguments = self::arguments($context);
        $sql = array_values(array_filter($arguments, is_string(...)))[0] ?? '';
        $statement = is_object($context['returnValue']) ? $context['returnValue'] : $arguments[0];
        if ($context['exception'] !== null || $context['returnValue'] === false) {
            $this->add($context, $storage, $sql, []);
        } elseif ($statement instanceof mysqli_stmt) {
            $this->prepared[$statement] = $sql;
        }
    }

    /** @param Context $context */
    private function afterBind(array $context): void
    {
        [$statement, $name, $value] = ($arguments = self::arguments($context)) + [null, null, null];
        if ($statement instanceof mysqli_stmt) {
            $this->bound[$statement] = array_slice($arguments, 2);
        } elseif (is_object($statement) && (is_int($name) || is_string($name))) {
            $this->bound[$statement] ??= [];
            // A stream that was kept here would close late.
            $this->bound[$statement][$name] = is_scalar($value) || $value === null ? $value : get_debug_type($value);
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterExecute(array $context, array &$storage): void
    {
        [$statement, $bindings] = self::arguments($context) + [null, null];
        if (is_object($statement)) {
            $sql = $statement instanceof PDOStatement ? $statement->queryString : $this->prepared[$statement] ?? '';
            $this->add($context, $storage, $sql, is_array($bindings) ? $bindings : $this->bound[$statement] ?? []);
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     * @param array<mixed> $bindings
     */
    private function add(array $context, array &$storage, mixed $sql, array $bindings): void
    {
        $sql = is_string($sql) ? $sql : '';
        $hash = hash('xxh128', $sql);
        $seen = $this->seen[$hash] ?? ['first' => $this->count + 1, 'times' => 0, 'us' => 0];
        $seen['times']++;
        $seen['us'] += $context['durationInclusive'];
        $this->seen[$hash] = $seen;

        $site = self::callSite($context);
        $error = self::error($context);
        $storage['Queries'][] = [
            '#' => ++$this->count,
            'SQL' => $sql,
            // Error messages quote the values. Under this name they are masked there too.
            'Bindings' => $error === null || $bindings === [] ? $bindings : ['secret' => $bindings],
            'Time (ms)' => $context['durationInclusive'] / 1000,
            'Repeats' => $seen['times'] - 1,
            'Called from' => $site,
        ] + ($error === null ? [] : ['Error' => $error]);
        if ($seen['times'] > 1) {
            $storage['Repeated queries']["#{$seen['first']}"] =
                ['SQL' => $sql, 'Times' => $seen['times'], 'Time (ms)' => $seen['us'] / 1000, 'Called from' => $site];
        }
    }

    /**
     * With the object first, as mysqli's functions have it.
     *
     * @param Context $context
     * @return list<mixed>
     */
    private static function arguments(array $context): array
    {
        return $context['this'] === null ? $context['functionArgs'] : [$context['this'], ...$context['functionArgs']];
    }

    /** @param Context $context */
    private static function error(array $context): ?string
    {
        if ($context['returnValue'] !== false) {
            return $context['exception']?->getMessage();
        }
        $source = self::arguments($context)[0];
        $message = match (true) {
            $source instanceof mysqli, $source instanceof mysqli_stmt => $source->error,
            $source instanceof PDO, $source instanceof PDOStatement => $source->errorInfo()[2] ?? null,
            default => null,
        };
        return is_string($message) ? $message : 'failed';
    }

    /**
     * The nearest caller outside vendor/.
     *
     * @param Context $context
     */
    private static function callSite(array $context): string
    {
        if (str_contains($context['calledFromFile'], '/vendor/')) {
            foreach (debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 40) as $frame) {
                if (isset($frame['file'], $frame['line']) && $frame['file'] !== __FILE__) {
                    if (!str_contains($frame['file'], '/vendor/')) {
                        return "{$frame['file']}:{$frame['line']}";
                    }
                }
            }
        }
        return "{$context['calledFromFile']}:{$context['calledFromLine']}";
    }
}

Queries::register();
