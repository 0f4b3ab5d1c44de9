--TEST--
web3tracer_disable() takes both forms, always stops, and returns its errors
--INI--
cbox_telemetry.tracer.enabled=1
--FILE--
<?php
require __DIR__ . '/helpers.inc';

function nested() { return web3tracer_disable(); }

function attempt($label, ...$arguments)
{
    global $path;
    @unlink($path);
    web3tracer_enable();
    $result = web3tracer_disable(...$arguments);
    show($label, is_array($result) ? array_keys($result) : $result, @file($path)[0], web3tracer_disable());
}

$path = __DIR__ . '/tracer_api.out';
show('constants', get_defined_constants(true)['cbox_telemetry']);
attempt('path first', $path, WEB3TRACER_OUTPUT_CALLGRIND);
attempt('format first', WEB3TRACER_OUTPUT_CALLGRIND, $path);
attempt('path alone', $path);
attempt('processed', WEB3TRACER_OUTPUT_PROCESSED);
attempt('nothing');
attempt('xt', WEB3TRACER_OUTPUT_XT, $path);
attempt('unknown', $path, 9);
attempt('two paths', $path, $path);
attempt('no path', WEB3TRACER_OUTPUT_CALLGRIND);
attempt('no folder', "$path/absent/file");
attempt('full disk', '/dev/full');
attempt('nul', "$path\0");
web3tracer_enable();
show('nested', nested(), web3tracer_disable());
ini_set('open_basedir', __DIR__ . '/elsewhere');
web3tracer_enable();
show('open_basedir', @web3tracer_disable($path));
?>
--EXPECT--
constants: {"WEB3TRACER_OK":0,"WEB3TRACER_ERROR_NESTING":1,"WEB3TRACER_ERROR_NOT_ENABLED":2,"WEB3TRACER_ERROR_UNKNOWN_OUTPUT_FORMAT":3,"WEB3TRACER_ERROR_WRITE":4,"WEB3TRACER_OUTPUT_XT":1,"WEB3TRACER_OUTPUT_CALLGRIND":2,"WEB3TRACER_OUTPUT_PROCESSED":3}
path first: 0 "# callgrind format\n" 2
format first: 0 "# callgrind format\n" 2
path alone: 0 "# callgrind format\n" 2
processed: ["{main}"] null 2
nothing: ["{main}"] null 2
xt: 3 null 2
unknown: 3 null 2
two paths: 3 null 2
no path: 4 null 2
no folder: 4 null 2
full disk: 4 null 2
nul: 4 null 2
nested: 1 2
open_basedir: 4
