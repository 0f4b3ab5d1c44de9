--TEST--
Breadcrumbs are counted over the life of the process, past the size of the ring
--INI--
cbox_telemetry.breadcrumbs.size=16
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$written = fn () => cbox_telemetry_status()['breadcrumbs_written'];
show('at first', $written());
cbox_telemetry_finish(cbox_telemetry_begin());
show('a unit leaves two', $written());
foreach (['', "a\0b", "\xff", str_repeat('é', 5000), ...range('a', 'z')] as $label) {
    cbox_telemetry_breadcrumb($label);
}
show('thirty more', $written());
show('counter', cbox_telemetry_finish(cbox_telemetry_begin())['counters']['breadcrumbs.written_total'] === $written());
?>
--EXPECT--
at first: 0
a unit leaves two: 2
thirty more: 32
counter: true
