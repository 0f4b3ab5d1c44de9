--TEST--
Frames carry the declaring class, the file and the declaration line
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$profile = run_unit(function () {
    require __DIR__ . '/declarations.inc';
    Shop\plain();
    Shop\Cart::make();
    $cart = new Shop\Cart();
    $cart->inherited();
    $cart->fromTrait();
    $cart->closure()();
    array_map('get_sampled', [1]);
    (new ReflectionFunction('get_sampled'))->invoke();
})['profile'];

foreach ($profile['frames'] as ['function' => $name, 'file' => $file, 'line' => $line]) {
    if (str_ends_with($file ?? '', 'declarations.inc')) {
        echo "$name $line\n";
    } elseif (in_array($name, ['array_map', 'ReflectionFunction::invoke'])) {
        show($name, $file, $line);
    }
}
show('outermost', $profile['frames'][$profile['stacks'][0][1]] === ['function' => '{main}', 'file' => __FILE__, 'line' => 1]);
?>
--EXPECTF--
{main} 1
Shop\plain 4
Shop\Base::make 24
Shop\Base::inherited 19
Shop\Cart::fromTrait 11
Shop\Cart::%r(Shop\\\{closure\}|\{closure:.*:36\})%r 36
array_map: null 0
ReflectionFunction::invoke: null 0
outermost: true
