<?php

// The application under load. It sends two lines, each at once, so that a response that is cut short shows how far
// the worker got: who it is, and then the answer.

function say(array $line): void
{
    echo json_encode($line), "\n";
    flush();
}

function digest(string $text, int $rounds): string
{
    return $rounds === 0 ? $text : digest(md5($text), $rounds - 1);
}

function dawdle(int $milliseconds): void
{
    for ($end = hrtime(true) + $milliseconds * 1e6; hrtime(true) < $end; usleep(500)) {
        digest('', 200);
    }
}

function connect(): void
{
    $server = stream_socket_server('tcp://127.0.0.1:0');
    stream_socket_client('tcp://' . stream_socket_get_name($server, false));
}

function trace(): void
{
    web3tracer_enable();
    digest('', 10);
    web3tracer_disable() ?: throw new Exception('There was no trace');
}

function adopt(): void
{
    $unit = cbox_telemetry_begin(['name' => "route {$_GET['serial']}"]);
    cbox_telemetry_breadcrumb("step {$_GET['serial']}");
    register_shutdown_function(cbox_telemetry_finish(...), $unit, true, true);
}

ini_set('cbox_telemetry.profiler.slow_ms', $_GET['keep'] ? '0' : '-1');
say(['pid' => getmypid()]);

match ($_GET['do']) {
    'answer', 'measure' => null,
    'dawdle' => dawdle((int) $_GET['with']),
    'connect' => connect(),
    'trace' => trace(),
    'adopt' => adopt(),
    'crash' => "fault_{$_GET['with']}"(),
    'kill' => posix_kill(getmypid(), (int) $_GET['with']) && sleep(60),
};

say(['answer' => digest($_GET['serial'], 20)] + ($_GET['do'] !== 'measure' ? [] : [
    'status' => file_get_contents('/proc/self/status'),
    'descriptors' => count(scandir('/proc/self/fd')),
    'mappings' => count(file('/proc/self/maps')),
]));
