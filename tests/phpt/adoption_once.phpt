--TEST--
A second begin() discards an adopted unit
--INI--
cbox_telemetry.auto=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$adopted = cbox_telemetry_begin(['unit' => 'queue']);
show('adopted', cbox_telemetry_status()['unit_automatic']);
$second = cbox_telemetry_begin();
show('replaced', $second !== $adopted, cbox_telemetry_finish($adopted), cbox_telemetry_finish($second)['automatic']);
?>
--EXPECT--
adopted: true
replaced: true [] false
