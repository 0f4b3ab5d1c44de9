--TEST--
annotate() neither opens a unit nor changes how one is measured
--FILE--
<?php
require __DIR__ . '/helpers.inc';

cbox_telemetry_annotate(['name' => 'GET /', 'service' => 'shop']);
show('outside a unit', cbox_telemetry_status()['unit_handle']);

$result = run_unit(function () {
    get_sampled();
    cbox_telemetry_annotate(['name' => 'GET /', 'unit' => 'queue', 'sampled' => false, 'period_us' => 5000]);
}, ['unit' => 'http']);
show('inside', $result['unit'], $result['sampled'], $result['profile']['period_ns']);
?>
--EXPECT--
outside a unit: 0
inside: "http" true 1000000
