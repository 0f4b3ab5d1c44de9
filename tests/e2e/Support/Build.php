<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use RuntimeException;

/** What is under test. The paths come from the build folder's tests/env. */
final class Build
{
    /** Shared extensions that must be loaded before another. */
    private const NEEDS = [
        'mysqli' => ['mysqlnd'],
        'pdo_mysql' => ['mysqlnd', 'pdo'],
        'pdo_pgsql' => ['pdo'],
        'pdo_sqlite' => ['pdo'],
        'redis' => ['igbinary'],
    ];

    private static ?string $root = null;

    /** @var array{version: int, dir: string, builtIn: list<string>}|null */
    private static ?array $facts = null;

    public static function php(): string
    {
        return self::path('CBOX_PHP');
    }

    /** May not exist. */
    public static function cgi(): string
    {
        return self::path('CBOX_PHP_CGI');
    }

    /** May not exist. */
    public static function fpm(): string
    {
        return self::path('CBOX_PHP_FPM');
    }

    public static function extension(): string
    {
        return self::publish(self::path('CBOX_EXTENSION'));
    }

    public static function drain(): string
    {
        return self::publish(self::path('CBOX_DRAIN'));
    }

    /** A library built from tests/fixtures/ext, such as "faults". */
    public static function fixture(string $name): string
    {
        return self::publish(self::path('CBOX_FIXTURES') . "/$name.so");
    }

    /** Whether this is a run of tests/sanitize. */
    public static function isSanitized(): bool
    {
        return getenv('CBOX_SANITIZED') !== false;
    }

    /** PHP_VERSION_ID of the PHP under test. */
    public static function phpVersion(): int
    {
        return self::facts()['version'];
    }

    public static function usesMusl(): bool
    {
        return str_contains((string) file_get_contents(self::php(), length: 4096), '/ld-musl-');
    }

    /** The settings that run a fresh script under opcache, with this `opcache.jit`. Null leaves opcache off. */
    public static function jit(?string $mode): array
    {
        return $mode === null ? [] : [
            'opcache.enable_cli' => 1,
            'opcache.file_update_protection' => 0,
            'opcache.jit' => $mode,
            'opcache.jit_buffer_size' => '16M',
        ];
    }

    /** Whether the PHP under test has this extension, built in or shared. */
    public static function has(string $extension): bool
    {
        return in_array($extension, self::facts()['builtIn'], true) || is_file(self::shared($extension));
    }

    /**
     * The options that make `php -n` load these extensions, each a name or the path of a library.
     *
     * @param list<string> $extensions
     * @return list<string>
     */
    public static function loadOptions(array $extensions): array
    {
        $ordered = [];
        foreach ($extensions as $extension) {
            $ordered = [...$ordered, ...array_filter(self::NEEDS[$extension] ?? [], self::has(...)), $extension];
        }
        $options = [];
        foreach (array_diff(array_unique($ordered), self::facts()['builtIn']) as $extension) {
            $file = str_contains($extension, '/') ? $extension : self::shared($extension);
            $isZend = in_array(basename($file), ['opcache.so', 'xdebug.so'], true);
            array_push($options, '-d', ($isZend ? 'zend_extension=' : 'extension=') . $file);
        }
        return $options;
    }

    /** A folder for this run that every user can read. It is removed at exit. */
    public static function root(): string
    {
        if (self::$root === null) {
            // Not under TMPDIR, which may be private, or too long for a socket's path.
            $root = self::$root = '/tmp/cbox-test-' . bin2hex(random_bytes(4));
            mkdir($root, 0755);
            $owner = getmypid();
            register_shutdown_function(static fn () => getmypid() === $owner && self::remove($root));
        }
        return self::$root;
    }

    /** Removes a tree, even if a test took away its permissions. */
    public static function remove(string $path): bool
    {
        exec(sprintf('chmod -R u+rwX %1$s; rm -rf %1$s', escapeshellarg($path)), result_code: $status);
        return $status === 0;
    }

    /** The build folder may be out of other users' reach, so tests run a copy. */
    private static function publish(string $file): string
    {
        $copy = self::root() . '/' . basename($file);
        if (!is_file($copy)) {
            if (!is_file($file)) {
                throw new RuntimeException("$file has not been built");
            }
            copy($file, $copy);
            chmod($copy, 0755);
        }
        return $copy;
    }

    private static function shared(string $extension): string
    {
        return self::facts()['dir'] . "/$extension.so";
    }

    /** @return array{version: int, dir: string, builtIn: list<string>} */
    private static function facts(): array
    {
        $code = 'echo json_encode(["version" => PHP_VERSION_ID, "dir" => PHP_EXTENSION_DIR, "builtIn" =>'
            . ' str_replace("zend ", "", array_map("strtolower", get_loaded_extensions()))]);';
        return self::$facts ??= json_decode(
            (string) shell_exec(escapeshellarg(self::php()) . ' -n -r ' . escapeshellarg($code)),
            true,
            flags: JSON_THROW_ON_ERROR,
        );
    }

    private static function path(string $variable): string
    {
        return getenv($variable) ?: throw new RuntimeException("$variable is not set: run BUILD/tests/env phpunit");
    }
}
