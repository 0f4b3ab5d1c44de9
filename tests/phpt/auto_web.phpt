--TEST--
By default a web request is an automatic http unit
--CGI--
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$status = cbox_telemetry_status();
show('status', $status['sapi'], $status['auto'], $status['unit_automatic']);
show('unit', cbox_telemetry_finish(0)['unit']);
?>
--EXPECT--
status: "cgi-fcgi" true true
unit: "http"
