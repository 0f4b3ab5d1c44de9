<?php

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    $prefix = 'Cbox\\Tests\\';
    $file = dirname(__DIR__) . '/' . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
    if (str_starts_with($class, $prefix) && is_file($file)) {
        require $file;
    }
});

// Children inherit both: other users can read what tests write, and crashes leave no core files.
umask(022);
$hardLimit = posix_getrlimit()['hard core'];
posix_setrlimit(POSIX_RLIMIT_CORE, 0, $hardLimit === 'unlimited' ? POSIX_RLIMIT_INFINITY : (int) $hardLimit);
