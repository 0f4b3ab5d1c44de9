<?php

declare(strict_types=1);

// Answers each line, the name of a call, with the CPU nanoseconds that it takes inside a unit.

namespace Cbox\Bench\Support;

require __DIR__ . '/../autoload.php';

// Bound but not listening, so it refuses at once and no server adds noise.
$closed = stream_socket_server('tcp://127.0.0.1:0', flags: STREAM_SERVER_BIND);
$address = stream_socket_get_name($closed, false);
$curl = curl_init("http://$address/");
curl_setopt($curl, CURLOPT_PROXY, '');

$calls = [
    'other' => [100_000, static fn () => spl_object_id($curl)],
    'pdo' => [10_000, static fn () => new \PDO('sqlite::memory:', null, null, [\PDO::ATTR_PERSISTENT => true])],
    'stream' => [1000, static fn () => @stream_socket_client("tcp://$address")],
    'curl' => [300, static fn () => curl_exec($curl)],
];

while (($line = fgets(STDIN)) !== false) {
    [$count, $call] = $calls[json_decode($line)];
    $handle = cbox_telemetry_begin(['sampled' => false]);
    $before = Profiler::cpuMs();
    for ($i = 0; $i < $count; $i++) {
        $call();
    }
    $ns = (Profiler::cpuMs() - $before) * 1e6 / $count;
    cbox_telemetry_finish($handle);
    echo json_encode($ns), "\n";
}
