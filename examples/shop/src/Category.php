<?php

declare(strict_types=1);

namespace Shop;

final class Category
{
    /** @var list<self> */
    public array $children = [];

    public function __construct(private readonly string $name)
    {
    }

    public function __toString(): string
    {
        return "<li>$this->name<ul>" . implode($this->children) . '</ul></li>';
    }
}
