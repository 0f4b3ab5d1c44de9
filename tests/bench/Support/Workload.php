<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** Real library code, in steps of a fraction of a millisecond. */
final class Workload
{
    public const TWIG = 'Twig';
    public const PARSER = 'PHP-Parser';

    private const TEMPLATES = [
        'layout' => '<title>{% block title %}{% endblock %}</title><main>{% block body %}{% endblock %}</main>',
        'price' => '<td class="{{ cycle(["odd", "even"], row) }}">{{ amount|number_format(2) }}</td>',
        'orders' => <<<'TWIG'
            {% extends "layout" %}
            {% block title %}{{ orders|length }} orders{% endblock %}
            {% block body %}{% for order in orders %}
                <tr><td><a href="?id={{ order.id|url_encode }}">{{ order.customer|title }}</a></td>
                <td>{% if order.tags is not empty %}{{ order.tags|sort|join(", ") }}{% endif %}</td>
                {% include "price" with {amount: order.total, row: loop.index} %}</tr>
            {% endfor %}{% endblock %}
            TWIG,
    ];

    private readonly \Closure $step;

    /** @param string $cache Where compiled templates go. */
    public function __construct(string $name, string $cache)
    {
        $this->step = $name === self::TWIG ? self::twig($cache) : self::parser();
    }

    /** @return string What the last step made. */
    public function run(int $steps): string
    {
        for ($made = '', $i = 0; $i < $steps; $i++) {
            $made = ($this->step)();
        }

        return $made;
    }

    /**
     * How many steps make a unit of `$ms`.
     *
     * @param callable(int): float $cpuMs Of a unit of that many steps.
     */
    public static function calibrate(int $ms, callable $cpuMs): int
    {
        $typical = static fn (int $steps): float => Estimate::of(array_map($cpuMs, array_fill(0, 10, $steps)))->value;
        $one = $typical(1);

        return 1 + max(0, (int) round(($ms - $one) / (($typical(101) - $one) / 100)));
    }

    private static function twig(string $cache): \Closure
    {
        require_once 'Twig/autoload.php';
        $twig = new \Twig\Environment(new \Twig\Loader\ArrayLoader(self::TEMPLATES), ['cache' => $cache]);
        $orders = array_map(static fn (int $id): object => (object) [
            'id' => $id,
            'customer' => "customer <$id> & sons",
            'tags' => array_slice(['paid', 'gift', 'express'], $id % 4),
            'total' => $id * 17.35,
        ], range(1, 30));

        return static fn (): string => $twig->render('orders', ['orders' => $orders]);
    }

    private static function parser(): \Closure
    {
        require_once 'PhpParser/autoload.php';
        $factory = new \PhpParser\ParserFactory();
        $parser = method_exists($factory, 'create')
            ? $factory->create($factory::ONLY_PHP7)
            : $factory->createForHostVersion();
        $printer = new \PhpParser\PrettyPrinter\Standard();
        $source = file_get_contents(stream_resolve_include_path('PhpParser/Node/Const_.php'));

        return static fn (): string => $printer->prettyPrintFile($parser->parse($source));
    }
}
