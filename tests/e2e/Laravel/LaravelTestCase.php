<?php

declare(strict_types=1);

namespace Cbox\Tests\Laravel;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Receiver;
use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;
use PDO;

/** Real Laravel applications, made from tests/fixtures/laravel, with the package installed by Composer. */
abstract class LaravelTestCase extends TestCase
{
    protected const FIXTURES = __DIR__ . '/../../fixtures/laravel';

    /** A busy machine must not turn a bootstrap into a slow unit. */
    protected const NEVER_SLOW = ['cbox_telemetry.profiler.slow_ms' => -1];
    protected const ALWAYS_SLOW = ['cbox_telemetry.profiler.slow_ms' => 0];

    private static ?string $installed = null;

    /** The folder that holds vendor/. */
    protected static function installed(): string
    {
        if (self::$installed === null) {
            $directory = dirname(getenv('CBOX_FIXTURES'), 3) . '/results/laravel';
            $id = Build::phpVersion();
            $version = sprintf('%d.%d.%d', intdiv($id, 10000), intdiv($id, 100) % 100, $id % 100);
            $command = [PHP_BINARY, self::FIXTURES . '/install.php', $directory, $version];
            exec(implode(' ', array_map('escapeshellarg', $command)) . ' 2>&1', $output, $status);
            self::$installed = $status === 0 ? $directory : self::fail(implode("\n", $output));
        }
        return self::$installed;
    }

    /** @return list<string> */
    protected static function extensions(): array
    {
        $needed = ['opcache', 'ctype', 'curl', 'dom', 'iconv', 'mbstring', 'pcntl', 'pdo_sqlite', 'tokenizer'];
        return [...$needed, Build::fixture('faults')];
    }

    /** Makes an application with a database queue, and returns its root. */
    protected function application(string $folder = 'shop', array $env = []): string
    {
        $root = "$this->scratch/$folder";
        $env += ['APP_NAME' => 'Shop', 'CBOX_TELEMETRY_DRAIN' => Build::drain(), 'QUEUE_CONNECTION' => 'database'];
        (require self::FIXTURES . '/create.php')($root, self::installed(), $env);
        (new PDO("sqlite:$root/database.sqlite"))->exec(
            'create table jobs (id integer primary key, queue, payload, attempts int, reserved_at int,'
            . ' available_at int, created_at int);'
            . 'create table failed_jobs (id integer primary key, uuid, connection, queue, payload, exception, failed_at)',
        );
        return $root;
    }

    /** Serves each folder of the scratch directory under its name as the host, or "shop" on a port of 127.0.0.1. */
    protected function serve(array $ini = [], ?int $port = null): void
    {
        if (is_executable(Build::fpm())) {
            // FPM has no pcntl.
            $this->fpm(ini: $ini, extensions: array_diff(self::extensions(), ['pcntl']));
            [$socket] = glob("$this->scratch/fpm-*/www.sock");
        } else {
            $socket = "$this->scratch/php.sock";
            $cgi = $this->phpCommand($ini, self::extensions(), binary: Build::cgi());
            $this->start([...$cgi, '-b', $socket], ['PHP_FCGI_CHILDREN' => '1'])
                ->waitUntil(static fn () => file_exists($socket), 'php-cgi listening');
        }

        $paths = array_map(
            fn ($kind) => "{$kind}_temp_path $this->scratch/nginx-$kind;",
            ['client_body', 'fastcgi', 'proxy', 'scgi', 'uwsgi'],
        );
        $site = $port === null ? ["unix:$this->scratch/nginx.sock", '$host'] : ["127.0.0.1:$port", 'shop'];
        $config = $this->file('nginx.conf', sprintf(<<<'NGINX'
            daemon off; master_process off; pid %1$s/nginx.pid; events {}
            http {
                access_log off; %2$s
                server {
                    listen %4$s;
                    location / {
                        fastcgi_pass unix:%3$s;
                        fastcgi_param SCRIPT_FILENAME %1$s/%5$s/public/index.php;
                        fastcgi_param SCRIPT_NAME /index.php;
                        fastcgi_param REQUEST_METHOD $request_method;
                        fastcgi_param REQUEST_URI $request_uri;
                        fastcgi_param QUERY_STRING $query_string;
                        fastcgi_param CONTENT_TYPE $content_type;
                        fastcgi_param CONTENT_LENGTH $content_length;
                        fastcgi_param REDIRECT_STATUS 200;
                    }
                }
            }
            NGINX, $this->scratch, implode(' ', $paths), $socket, ...$site));
        $this->start(['nginx', '-e', 'stderr', '-c', $config], ['PATH' => getenv('PATH') . ':/usr/sbin'])
            ->waitUntil(fn () => file_exists("$this->scratch/nginx.pid"), 'nginx listening');
    }

    protected function receiver(): Receiver
    {
        return new Receiver($this->scratch, $this->start(...));
    }

    protected function artisan(string $root, array $args, array $ini = [], mixed ...$options): Result
    {
        return $this->runScript("$root/artisan", $args, $ini, ...$options);
    }

    protected function runScript(string $script, array $args, array $ini = [], mixed ...$options): Result
    {
        // Each run would otherwise compile Laravel again.
        is_dir($cache = Build::root() . '/opcache') || mkdir($cache);
        $ini += self::NEVER_SLOW + ['opcache.enable_cli' => 1, 'opcache.file_cache' => $cache];
        $ini += ['opcache.file_cache_only' => 1];
        return $this->php($script, $ini, ...$options, extensions: self::extensions(), args: $args);
    }

    /** Runs telemetry:crashes, with $receiver as the endpoint if there is one. */
    protected function forward(string $root, ?Receiver $receiver, array $args = [], array $env = []): Result
    {
        $env += $receiver === null ? [] : ['OTEL_EXPORTER_OTLP_ENDPOINT' => $receiver->url];
        return $this->artisan($root, ['telemetry:crashes', ...$args], env: $env);
    }

    /** Leaves a crash record of a unit of this name, from a script below $root. */
    protected function crash(string $root, string $name, array $ini = []): Result
    {
        $code = 'cbox_telemetry_begin(["unit" => "http", "name" => $argv[1]]); fault_null_dereference();';
        $script = $this->script($code, basename($root) . '/crash.php');
        return $this->php($script, $ini, extensions: [Build::fixture('faults')], args: [$name]);
    }

    protected function pendingCount(): int
    {
        return count(array_keys(array_column($this->drain(['list', '--json'])->json(), 'state'), 'pending'));
    }

    /** @param list<Event> $events */
    protected static function names(array $events): array
    {
        return array_map(static fn (Event $event) => $event->attributes['unit.name'], $events);
    }
}
