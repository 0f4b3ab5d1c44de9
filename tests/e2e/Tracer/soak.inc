<?php

// Calls with many targets of many shapes, under a fast sampler. It crashes PHP 8.5.4's JIT if there is an observer.

class Looping { function go($x, $y = 3) { for ($s = $i = 0; $i < 3; $i++) $s += $x + $y; return $s; } }
class Text { function go($x) { return strlen("a$x"); } }
class Typed { function go(int $x): int { return $x * 2; } }
class Variadic { function go($x, ...$rest) { return $x + count($rest); } }
class Nested { function go($x) { return $this->in($x); } function in(int $x) { return $x + 1; } }
class Magic { function __call($name, $args) { return $args[0] % 3; } }

function half($x) { return $x >> 1; }
function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }
function squares($n) { for ($i = 0; $i < $n; $i++) yield $i * $i; }

function step($objects, $callables, $sum)
{
    for ($i = 0; $i < 3000; $i++) $sum += $objects[$i % 6]->go($i);
    for ($i = 0; $i < 3000; $i++) $sum += $callables[$i % 5]($i);
    foreach (squares(100) as $square) $sum += $square % 7;
    try { intdiv($sum, $sum % 3); } catch (Error) { $sum++; }
    return $sum % 1000003 + fib(10);
}

$objects = [new Looping(), new Text(), new Typed(), new Variadic(), new Nested(), new Magic()];
$callables = ['half', 'crc32', fn ($x) => $x % 2, half(...), function (int $x) { $y = half($x); return $y; }];
$isOurs = extension_loaded('cbox_telemetry');
if ($isOurs) {
    cbox_telemetry_begin(['period_us' => 100]);
    @web3tracer_enable();
}
for ($sum = $round = 0; $round < 100; $round++) $sum = step($objects, $callables, $sum);
echo json_encode($isOurs ? [$sum, opcache_get_status()['jit']['on'], cbox_telemetry_status(), web3tracer_disable()] : [$sum]);
