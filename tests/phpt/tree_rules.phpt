--TEST--
Random call trees obey the rules of the interface
--FILE--
<?php
require __DIR__ . '/helpers.inc';

for ($i = 0; $i < 400; $i++) {
    eval("function f$i(\$depth) {
        for (\$i = 0; \$i < 15000; \$i++);
        if (\$depth > 0) ('f' . mt_rand(0, 399))(\$depth - 1);
    }");
}

mt_srand(1);
foreach ([20, 200, 3000] as $ticks) {
    $result = run_unit(function () use ($ticks) {
        while (ticks_seen() < $ticks) {
            f0(mt_rand(0, 8));
            mt_rand(0, 200) === 0 && usleep(1000);
        }
    }, ['period_us' => 100]);
    show("$ticks ticks", broken_rules($result), count($result['profile']['top_functions']) <= 256);
}
?>
--EXPECT--
20 ticks: [] true
200 ticks: [] true
3000 ticks: [] true
