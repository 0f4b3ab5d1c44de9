<?php

declare(strict_types=1);

// A request that runs ?queries, and answers with ?rows of JSON that each hold a secret.

$database = new PDO('sqlite::memory:');
for ($i = 0; $i < ($_GET['queries'] ?? 0); $i++) {
    $database->prepare('select ? as total, ' . $i % 50)->execute([$i]);
}
for ($rows = [], $i = 0; $i < ($_GET['rows'] ?? 0); $i++) {
    $rows[] = ['id' => $i, 'url' => "https://shop.test/orders/$i?page=2", 'token' => md5("$i")];
}
echo json_encode($rows);
