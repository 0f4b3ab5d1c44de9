--TEST--
With the extension off every function is harmless
--INI--
cbox_telemetry.enabled=0
cbox_telemetry.auto=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

cbox_telemetry_annotate(['name' => 'job']);
cbox_telemetry_breadcrumb('step');
show('begin', cbox_telemetry_begin());
show('finish', cbox_telemetry_finish(0, true, true));
$status = cbox_telemetry_status();
show('status', $status['enabled'], $status['unit_handle'], $status['profiler_running'], $status['crash_recorder']);
?>
--EXPECT--
begin: 0
finish: []
status: false 0 false "off"
