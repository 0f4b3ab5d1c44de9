<?php

declare(strict_types=1);

require __DIR__ . '/../e2e/Support/bootstrap.php';

foreach (['Bounds', 'Drains', 'Ledger', 'Request'] as $class) {
    require __DIR__ . "/$class.php";
}
