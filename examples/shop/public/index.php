<?php

// The application that examples/demo watches. It has one slow page and one that crashes PHP.

declare(strict_types=1);

use Rates\Client;
use Shop\Category;
use Shop\SalesReport;

require __DIR__ . '/../vendor/rates/Client.php';
require __DIR__ . '/../src/Category.php';
require __DIR__ . '/../src/SalesReport.php';

$route = $_SERVER['REQUEST_URI'] === '/menu' ? 'GET /menu' : 'GET /report';
cbox_telemetry_annotate(['name' => $route]);

if ($route === 'GET /menu') {
    cbox_telemetry_breadcrumb('loading categories');
    $shoes = new Category('Shoes');
    $boots = new Category('Boots');
    $shoes->children[] = $boots;
    $boots->children[] = $shoes; // The bug: each is now inside the other.

    cbox_telemetry_breadcrumb('rendering the menu');
    echo $shoes;
} else {
    echo (new SalesReport(new Client((string) getenv('RATES_URL'))))->render();
}
