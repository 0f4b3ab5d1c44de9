<?php
// Loaded into the PHP under test before each scenario.

function cpu_ms()
{
    $usage = getrusage();
    return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1e3
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e3;
}

/** Without the ticker's share. The kernel brings this figure up to date when asked for cpu_ms(). */
function thread_cpu_ms()
{
    cpu_ms();
    return (int) file_get_contents('/proc/thread-self/schedstat') / 1e6;
}

function spin($rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum ^= $i;
    }
    return $sum;
}

function burn($ms)
{
    for ($end = cpu_ms() + $ms; cpu_ms() < $end;) {
        spin(5000);
    }
}

/** Calls a function, and adds the CPU time that it really took to the truth that report() prints. */
function metered($function, ...$arguments)
{
    $before = cpu_ms();
    $function(...$arguments);
    $GLOBALS['truth'][$function] = ($GLOBALS['truth'][$function] ?? 0) + cpu_ms() - $before;
}

function median($values)
{
    sort($values);
    return $values[intdiv(count($values), 2)];
}

/** Goes before the machine's other work, where that is allowed. Threads that start later inherit it. */
function take_priority()
{
    @proc_nice(-40);
    @file_put_contents('/proc/self/autogroup', '-20');
}

function report($facts)
{
    echo json_encode($facts + ['truth' => $GLOBALS['truth'] ?? []], JSON_INVALID_UTF8_SUBSTITUTE);
}

/** Runs $work as one unit, and reports the result of finish() along with what $work returned. */
function profile($work, $context = [])
{
    $threadBefore = thread_cpu_ms();
    $handle = cbox_telemetry_begin($context);
    $before = cpu_ms();
    $returned = $work();
    $cpuMs = cpu_ms() - $before;
    $result = cbox_telemetry_finish($handle, true, true);
    report($result + ['cpu_ms' => $cpuMs, 'thread_ms' => thread_cpu_ms() - $threadBefore, 'returned' => $returned]);
}

/** Opens a unit that is sampled from its start, unless the extension is absent for comparison. */
function watch()
{
    extension_loaded('cbox_telemetry') && cbox_telemetry_begin(['period_us' => 1000]);
}
