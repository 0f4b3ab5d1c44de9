--TEST--
By default web3tracer_enable() warns and names the setting, and the rest is inert
--FILE--
<?php
require __DIR__ . '/helpers.inc';

show('results', web3tracer_enable(), web3tracer_tag('a'), web3tracer_endTag(), web3tracer_disable());
?>
--EXPECTF--
Warning: web3tracer_enable(): Cannot trace, since the tracer is off: set cbox_telemetry.tracer.enabled=1 in php.ini in %s on line %d
results: null null null 2
