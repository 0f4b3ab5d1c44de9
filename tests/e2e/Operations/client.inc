<?php

// Opens a unit that lasts until shutdown, and saves its result. Without the extension, the script just runs.

if (extension_loaded('cbox_telemetry')) {
    cbox_telemetry_begin(['unit' => 'queue']);
    // The inner one runs after the script's own.
    register_shutdown_function(static fn () => register_shutdown_function(
        static fn () => file_put_contents('finished.json', json_encode(cbox_telemetry_finish(0, true, true))),
    ));
}

putenv('SSL_CERT_FILE=' . CERTIFICATE);

/** Prints what a call returns or throws. */
function attempt(callable $call): void
{
    try {
        $result = $call();
        echo is_scalar($result) ? var_export($result, true) : get_debug_type($result), "\n";
    } catch (Throwable $error) {
        echo $error, "\n";
    }
}

function handle(string $url, array $options = []): CurlHandle
{
    $handle = curl_init($url);
    curl_setopt_array($handle, $options + [CURLOPT_RETURNTRANSFER => true, CURLOPT_FOLLOWLOCATION => true]);
    curl_setopt($handle, CURLOPT_CAINFO, CERTIFICATE);
    return $handle;
}

function multi(CurlHandle ...$handles): CurlMultiHandle
{
    $multi = curl_multi_init();
    array_map(static fn ($handle) => curl_multi_add_handle($multi, $handle), $handles);
    return $multi;
}

/** Runs until no more than $left transfers are going on. */
function complete(CurlMultiHandle $multi, int $left = 0): CurlMultiHandle
{
    while (curl_multi_exec($multi, $running) === CURLM_OK && $running > $left) {
        curl_multi_select($multi, 0.005);
    }
    return $multi;
}
