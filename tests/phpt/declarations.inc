<?php
namespace Shop;

function plain()
{
    \get_sampled();
}

trait Priced
{
    public function fromTrait()
    {
        \get_sampled();
    }
}

class Base
{
    public function inherited()
    {
        \get_sampled();
    }

    public static function make()
    {
        \get_sampled();
    }
}

class Cart extends Base
{
    use Priced;

    public function closure()
    {
        return fn () => \get_sampled();
    }
}

\get_sampled();
