--TEST--
Closures and anonymous classes get frames of their own, and a long name is cut between characters
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$first = fn () => get_sampled();
$second = fn () => get_sampled();
$anonymous = new class {
    public function method()
    {
        get_sampled();
    }
};
$long = 'f' . str_repeat('€', 30000);
eval("function $long() { get_sampled(); }");

$handle = cbox_telemetry_begin(['period_us' => 1000]);
foreach ([$first, $second, $first, [$anonymous, 'method'], $long] as $function) {
    $function();
}
$result = cbox_telemetry_finish($handle, true);
foreach ($result['profile']['frames'] as ['function' => $name, 'line' => $line]) {
    if (str_contains($name, '{closure')) {
        show('closure', $line);
    } elseif (str_starts_with($name, 'class@anonymous')) {
        show('anonymous', str_ends_with($name, '::method'), $line);
    } elseif (str_starts_with($name, 'f€')) {
        show('long', strlen($name) >= 318 && strlen($name) < strlen($long), preg_match('//u', $name));
    }
}
?>
--EXPECT--
closure: 4
closure: 5
anonymous: true 7
long: true 1
