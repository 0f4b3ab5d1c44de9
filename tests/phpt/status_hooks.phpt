--TEST--
status() describes each group of hooks, whichever are installed
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$status = cbox_telemetry_status();
$groups = $status['hook_detail'];
show('groups missing', array_diff(['pdo', 'redis', 'curl', 'streams'], array_keys($groups)));
show_types($groups['pdo']);
show('active but not installed', array_filter($groups, fn ($group) => $group['active'] !== ($group['installed'] > 0)));
show('armed', $status['hooks_armed'], array_is_list($status['hooks_installed']));
?>
--EXPECT--
groups missing: []
active: bool
installed: int
requested: bool
unavailable: int
active but not installed: []
armed: true true
