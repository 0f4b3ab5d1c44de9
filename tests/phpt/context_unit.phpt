--TEST--
A unit type is one of four exact strings, or other
--FILE--
<?php
require __DIR__ . '/helpers.inc';

foreach (['http', 'queue', 'command', 'schedule', 'HTTP', 'http ', "http\0", 'none', '', 2, null, ['http']] as $unit) {
    show(json_encode($unit), cbox_telemetry_finish(cbox_telemetry_begin(['unit' => $unit]))['unit']);
}
show('absent', cbox_telemetry_finish(cbox_telemetry_begin())['unit']);
?>
--EXPECT--
"http": "http"
"queue": "queue"
"command": "command"
"schedule": "schedule"
"HTTP": "other"
"http ": "other"
"http\u0000": "other"
"none": "other"
"": "other"
2: "other"
null: "other"
["http"]: "other"
absent: "other"
