--TEST--
References are followed, and anything else in a context is ignored silently
--FILE--
<?php
require __DIR__ . '/helpers.inc';

[$unit, $sampled, $period] = ['queue', false, 250];
show('unit', run_unit(fn () => null, ['unit' => &$unit])['unit']);
show('sampled', run_unit(fn () => null, ['sampled' => &$sampled])['sampled']);
show('period', run_unit(fn () => null, ['period_us' => &$period])['counters']['profiler.period_ns']);

$noisy = new class {
    public function __toString()
    {
        throw new LogicException('converted');
    }
};
$keys = [0, 'unknown', 'unit', 'name', 'trace_id', 'span_id', 'service', 'service_version', 'environment', 'max_depth'];
foreach ([$noisy, STDIN, [1], 1.5, null, str_repeat("\xff\0", 50000)] as $value) {
    $handle = cbox_telemetry_begin(array_fill_keys($keys, $value));
    cbox_telemetry_annotate(array_fill_keys($keys, $value));
    show(get_debug_type($value), cbox_telemetry_finish($handle)['unit']);
}
?>
--EXPECT--
unit: "queue"
sampled: false
period: 250000
class@anonymous: "other"
resource (stream): "other"
array: "other"
float: "other"
null: "other"
string: "other"
