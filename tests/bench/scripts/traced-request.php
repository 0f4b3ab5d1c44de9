<?php

declare(strict_types=1);

// Goes before a script that ends with exit(), and traces it under the request's variant.

namespace Cbox\Bench\Support;

require __DIR__ . '/../Support/Tracing.php';

$stop = Tracing::start($_SERVER['VARIANT']);
$stop === [] || register_shutdown_function(...$stop);

require getenv('APPLICATION');
