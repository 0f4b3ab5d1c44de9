<?php

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'Cbox\\Bench\\')) {
        require __DIR__ . strtr(substr($class, strlen('Cbox\\Bench')), '\\', '/') . '.php';
    }
});
