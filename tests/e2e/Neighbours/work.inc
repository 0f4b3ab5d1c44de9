<?php
// Loaded into the PHP under test: work that shows whether each of our parts does its job.

function leaf($number)
{
    return $number * 2;
}

function branch()
{
    for ($i = $sum = 0; $i < 500; $i++) {
        $sum += leaf($i);
    }
    return $sum;
}

function compute($done)
{
    do {
        $sum = branch();
    } while (!$done() || cbox_telemetry_status()['profiler_samples'] < 30);
    return $sum;
}

function nap()
{
    // A neighbour's signal may cut a sleep short.
    for ($end = hrtime(true) + 40e6; hrtime(true) < $end;) {
        usleep(40_000);
    }
}

/** @param callable(): bool $done Whether the neighbour has seen enough */
function work($done)
{
    $server = stream_socket_server('tcp://127.0.0.1:0');
    $unit = cbox_telemetry_begin(['period_us' => 1000]);
    $sum = compute($done);
    nap();
    stream_socket_client('tcp://' . stream_socket_get_name($server, false));
    $report = cbox_telemetry_finish($unit, true, true) + ['sum' => $sum];

    if (ini_get('cbox_telemetry.tracer.enabled')) {
        web3tracer_enable();
        branch();
        branch();
        $report['trace'] = web3tracer_disable();
    }
    return $report;
}

function crash()
{
    fault_null_dereference();
}
