<?php

declare(strict_types=1);

namespace Shop;

use Rates\Client;

final class SalesReport
{
    private const ORDERS = 8_000_000;

    public function __construct(private readonly Client $rates)
    {
    }

    public function render(): string
    {
        $total = $this->inDollars($this->sumOrders());
        return sprintf("Sales: $%s, signed %.12s\n", number_format($total, 2), $this->sign($total));
    }

    private function sumOrders(): float
    {
        $cents = 0;
        for ($order = 1; $order <= self::ORDERS; $order++) {
            $cents += $this->priceOf($order);
        }
        return $cents / 100;
    }

    private function priceOf(int $order): int
    {
        return 500 + $order * 7919 % 9500;
    }

    private function inDollars(float $euros): float
    {
        return $euros * $this->rates->rate('USD');
    }

    private function sign(float $total): string
    {
        return hash_pbkdf2('sha256', (string) $total, 'sales', 200_000);
    }
}
