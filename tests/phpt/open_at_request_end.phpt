--TEST--
A unit can be finished during shutdown, or left open
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$keeper = new class {
    public function __destruct()
    {
        show('destructor', run_unit('get_sampled')['profiling']);
        cbox_telemetry_begin();
        get_sampled();
    }
};
register_shutdown_function(fn ($handle) => show('shutdown', cbox_telemetry_finish($handle)['unit']),
    cbox_telemetry_begin(['unit' => 'http']));
?>
--EXPECT--
shutdown: "http"
destructor: true
