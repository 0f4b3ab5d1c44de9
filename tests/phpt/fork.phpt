--TEST--
A forked child has no unit and can profile its own, and the parent goes on
--EXTENSIONS--
pcntl
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function in_parent()
{
    get_sampled();
}

function in_child()
{
    get_sampled();
}

function show_who($label, $result)
{
    show($label, array_values(array_intersect(function_names($result['profile']), ['in_parent', 'in_child'])));
}

$handle = cbox_telemetry_begin(['period_us' => 1000]);
in_parent();
if (pcntl_fork() === 0) {
    show('no unit', cbox_telemetry_status()['unit_handle'], cbox_telemetry_finish(0), cbox_telemetry_finish($handle));
    show_who('child', run_unit('in_child'));
    exit(7);
}
pcntl_wait($status);
show('exit', pcntl_wexitstatus($status));
get_sampled();
show_who('parent', cbox_telemetry_finish($handle, true));
?>
--EXPECT--
no unit: 0 [] []
child: ["in_child"]
exit: 7
parent: ["in_parent"]
