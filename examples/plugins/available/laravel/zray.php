<?php

/* Laravel's route, middleware, session, events, views, cache and logs. It sleeps until an application is made. */

declare(strict_types=1);

namespace Cbox\Plugins\Laravel;

use Closure;
use Illuminate\Cache\Events as Cache;
use Illuminate\Database\QueryException;
use Illuminate\Events\Dispatcher;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\Exceptions\Renderer\Listener as ErrorPage;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Log\Events\MessageLogged;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Illuminate\Session\Store;
use Illuminate\View\View;
use ReflectionFunction;
use ReflectionProperty;
use Throwable;
use ZRayPlugin;

/**
 * @phpstan-type Context array{functionArgs: list<mixed>, this: ?object, returnValue: mixed, durationInclusive: int}
 * @phpstan-type Storage array<string, array<mixed>>
 */
final class Framework
{
    private const CACHE_ACTIONS = [
        Cache\CacheHit::class => 'hit',
        Cache\CacheMissed::class => 'miss',
        Cache\KeyWritten::class => 'write',
        Cache\KeyForgotten::class => 'forget',
    ];
    private const FAILURES_KEPT = 10;

    private int $events = 0;

    /** @var array<string, string> The messages of failed queries, each with one that has no bindings in it. */
    private array $failures = [];
    private bool $hasRouteMiddleware = false;

    public static function register(): void
    {
        $framework = new self();
        $plugin = new ZRayPlugin('laravel');
        $plugin->setEnabledAfter(Application::class . '::__construct');
        $plugin->traceFunction(Kernel::class . '::sendRequestThroughRouter', $framework->beforeRouting(...), null);
        $plugin->traceFunction(Router::class . '::findRoute', null, $framework->afterMatch(...));
        $plugin->traceFunction(Router::class . '::gatherRouteMiddleware', null, $framework->afterGathering(...));
        $plugin->traceFunction(Dispatcher::class . '::dispatch', null, $framework->afterEvent(...));
        $plugin->traceFunction(View::class . '::renderContents', null, $framework->afterView(...));
        $plugin->traceFunction(Store::class . '::setId', null, $framework->afterSessionId(...));
        $plugin->traceFunction(QueryException::class . '::__construct', null, $framework->afterFailure(...));
        $plugin->traceFunction(ErrorPage::class . '::queries', null, $framework->afterErrorPage(...));
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function beforeRouting(array $context, array &$storage): void
    {
        $storage['Route'] = [];
        foreach ((array) self::read(Kernel::class, 'middleware', $context['this']) as $middleware) {
            $storage['Middleware'][] = ['Middleware' => self::describe($middleware), 'Scope' => 'global'];
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterMatch(array $context, array &$storage): void
    {
        if (($route = $context['returnValue']) instanceof Route) {
            $storage['Route'][] = [
                'Methods' => implode(', ', array_map(self::describe(...), $route->methods())),
                'URI' => $route->uri(),
                'Name' => $route->getName(),
                'Action' => self::describe($route->getAction('controller') ?? $route->getAction('uses')),
                'Parameters' => $route->originalParameters(),
            ];
        }
    }

    /**
     * Laravel gathers them again when it terminates.
     *
     * @param Context $context
     * @param Storage $storage
     */
    private function afterGathering(array $context, array &$storage): void
    {
        foreach ($this->hasRouteMiddleware ? [] : (array) $context['returnValue'] as $middleware) {
            $storage['Middleware'][] = ['Middleware' => self::describe($middleware), 'Scope' => 'route'];
        }
        $this->hasRouteMiddleware = true;
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterEvent(array $context, array &$storage): void
    {
        $event = $context['functionArgs'][0] ?? '';
        $name = is_string($event) ? $event : get_debug_type($event);
        $storage['Events'][] = [
            '#' => ++$this->events,
            'Event' => $name,
            'Listeners' => $context['this'] instanceof Dispatcher ? self::listeners($context['this'], $event) : '',
            'Time (ms)' => $context['durationInclusive'] / 1000,
        ];
        if ($event instanceof Cache\CacheEvent && isset(self::CACHE_ACTIONS[$name])) {
            $storage['Cache'][] =
                ['Action' => self::CACHE_ACTIONS[$name], 'Entry' => $event->key, 'Store' => $event->storeName ?? null];
        } elseif ($event instanceof MessageLogged) {
            $storage['Logs'][] = [
                'Level' => $event->level,
                'Message' => strtr($event->message, $this->failures),
                'Context' => array_map(self::shorten(...), $event->context),
            ];
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterView(array $context, array &$storage): void
    {
        if (($view = $context['this']) instanceof View) {
            $storage['Views'][] = [
                'View' => $view->getName(),
                'Path' => $view->getPath(),
                'Variables' => implode(', ', array_keys($view->getData())),
                'Time (ms)' => $context['durationInclusive'] / 1000,
            ];
        }
    }

    /**
     * Under this name the id is masked everywhere: a session in Redis has it as its entry in the cache.
     *
     * @param Context $context
     * @param Storage $storage
     */
    private function afterSessionId(array $context, array &$storage): void
    {
        if (($session = $context['this']) instanceof Store) {
            $storage['Session']['current'] = [
                'Name' => $session->getName(),
                'Handler' => get_debug_type($session->getHandler()),
                'Session id' => $session->getId(),
            ];
        }
    }

    /**
     * Laravel writes the bindings into the message, also those that PDO never got.
     *
     * @param Context $context
     * @param Storage $storage
     */
    private function afterFailure(array $context, array &$storage): void
    {
        if (($failure = $context['this']) instanceof QueryException) {
            $error = $failure->getPrevious()?->getMessage();
            $this->failures = array_slice($this->failures, -self::FAILURES_KEPT);
            $this->failures[$failure->getMessage()] = "$error (SQL: {$failure->getSql()})";
            $storage['Failed queries'][] =
                ['SQL' => $failure->getSql(), 'Bindings' => ['secret' => $failure->getBindings()], 'Error' => $error];
        }
    }

    /**
     * With APP_DEBUG it shows the request's queries, with their bindings.
     *
     * @param Context $context
     * @param Storage $storage
     */
    private function afterErrorPage(array $context, array &$storage): void
    {
        $bindings = array_column((array) $context['returnValue'], 'bindings');
        $storage['Error page']['queries'] = ['Shown' => count($bindings), 'Bindings' => ['secret' => $bindings]];
    }

    /** Dispatcher::getListeners() gives only wrappers, and fills a cache. */
    private static function listeners(Dispatcher $dispatcher, mixed $event): string
    {
        $names = is_object($event) ? [$event::class, ...class_implements($event)] : [self::describe($event)];
        $all = $dispatcher->getRawListeners();
        $found = [];
        foreach ($names as $name) {
            $found[] = (array) ($all[$name] ?? []);
        }
        foreach ((array) self::read(Dispatcher::class, 'wildcards', $dispatcher) as $pattern => $listeners) {
            $found[] = fnmatch((string) $pattern, $names[0], FNM_NOESCAPE) ? (array) $listeners : [];
        }
        return implode(', ', array_map(self::describe(...), array_merge(...$found)));
    }

    private static function describe(mixed $callable): string
    {
        if ($callable instanceof Closure) {
            $function = new ReflectionFunction($callable);
            return "Closure at {$function->getFileName()}:{$function->getStartLine()}";
        }
        if (is_array($callable)) {
            return implode('@', array_map(self::describe(...), $callable));
        }
        return is_string($callable) ? $callable : get_debug_type($callable);
    }

    /** An exception's trace can hold arguments, whose names are not known. */
    private static function shorten(mixed $value): mixed
    {
        return $value instanceof Throwable ? $value::class . " at {$value->getFile()}:{$value->getLine()}" : $value;
    }

    /** @param class-string $class */
    private static function read(string $class, string $property, ?object $object): mixed
    {
        return (new ReflectionProperty($class, $property))->getValue($object);
    }
}

Framework::register();
