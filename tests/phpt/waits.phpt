--TEST--
A unit that only waits has a profile, in which the wait is no CPU time
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function nap()
{
    usleep(300000);
}

$result = run_unit('nap', ['period_us' => 50000]);
$profile = $result['profile'];
$wait = $profile['top_waits'][0];
show('waited in', $profile['frames'][$wait['frame_id']], $wait['wait_ns'] >= 240000000);
show('path', in_array(['{main}', 'run_unit', 'nap', 'usleep'], paths($profile)));
show('CPU', $profile['sample_count'], $profile['top_functions'], array_sum(array_column($profile['stacks'], 2)));
show('broken rules', broken_rules($result));
?>
--EXPECT--
waited in: {"function":"usleep","file":null,"line":0} true
path: true
CPU: 0 [] 0
broken rules: []
