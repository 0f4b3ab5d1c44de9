--TEST--
With no group requested, status says none
--INI--
cbox_telemetry.hooks.pdo=0
cbox_telemetry.hooks.mysqli=0
cbox_telemetry.hooks.pgsql=0
cbox_telemetry.hooks.redis=0
cbox_telemetry.hooks.curl=0
cbox_telemetry.hooks.streams=0
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$status = cbox_telemetry_status();
show('hooks', $status['hooks'], $status['hooks_armed'], $status['hooks_installed']);
show('pdo', $status['hook_detail']['pdo']['requested'], $status['hook_detail']['pdo']['active']);
?>
--EXPECT--
hooks: "none" false []
pdo: false false
