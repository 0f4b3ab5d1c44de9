<?php

// For the scripts that the threaded host runs. Threads meet through files, which hides no race from a sanitizer.

function report(string $name, mixed $value): void
{
    echo json_encode([$name => $value]) . "\n";
}

function reach(string $point): void
{
    touch("reached-$point");
}

function await(string ...$points): void
{
    foreach ($points as $point) {
        while (!file_exists("reached-$point")) {
            usleep(1000);
        }
    }
}

/** Runs each function on a thread of its own, all at once. */
function together(array $functions, int $requests = 1, string $manner = ''): void
{
    array_map('host_join', array_map(fn ($function) => host_start($function, $requests, $manner), $functions));
}

/** Works until the open unit has this many samples. */
function work(int $samples): void
{
    while (cbox_telemetry_status()['profiler_samples'] < $samples) {
        for ($i = 0; $i < 20000; $i++) {
        }
    }
}

/** Opens a unit, and stays in one call for good. */
function block(string $name): void
{
    cbox_telemetry_begin(['name' => $name]);
    file_put_contents("slot-$name", cbox_telemetry_status()['crash_path']);
    reach($name);
    time_nanosleep(1000, 0);
}

/** Waits until each of these units is seen inside block(). */
function await_blocked(string ...$names): void
{
    await(...$names);
    foreach ($names as $name) {
        while (!str_contains(file_get_contents(file_get_contents("slot-$name")), 'time_nanosleep')) {
            usleep(10000);
        }
    }
    usleep(250000); // That copy may have been half done.
}

/** What the extension holds in a process. */
function holdings(int|string $pid = 'self'): array
{
    $names = array_map(fn ($file) => @file_get_contents($file), glob("/proc/$pid/task/*/comm"));
    return [
        'tickers' => count(array_keys($names, "cbox-ticker\n")),
        'timers' => substr_count(file_get_contents("/proc/$pid/timers"), 'signal: ' . (SIGRTMAX - 3) . '/'),
        'slots' => substr_count(file_get_contents("/proc/$pid/maps"), '/slots/'),
        'metrics' => substr_count(file_get_contents("/proc/$pid/maps"), '/metrics/'),
    ];
}
