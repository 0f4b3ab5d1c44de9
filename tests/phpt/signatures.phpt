--TEST--
The functions have the signatures that callers rely on
--FILE--
<?php
require __DIR__ . '/helpers.inc';

$functions = (new ReflectionExtension('cbox_telemetry'))->getFunctions();
ksort($functions);
foreach ($functions as $function) {
    $parameters = array_map(
        fn ($p) => "{$p->getType()} \$$p->name" . ($p->isOptional() ? ' = ' . json_encode($p->getDefaultValue()) : ''),
        $function->getParameters(),
    );
    echo $function->name, '(', implode(', ', $parameters), "): {$function->getReturnType()}\n";
}
show('version', cbox_telemetry_version());
show('the same everywhere', cbox_telemetry_version() === phpversion('cbox_telemetry'),
    cbox_telemetry_version() === cbox_telemetry_status()['version']);
try {
    cbox_telemetry_begin(null);
} catch (TypeError $error) {
    echo $error->getMessage(), "\n";
}
?>
--EXPECTF--
cbox_telemetry_annotate(array $context): void
cbox_telemetry_begin(array $context = []): int
cbox_telemetry_breadcrumb(string $label): void
cbox_telemetry_drain_crashes(int $max = 32): array
cbox_telemetry_finish(int $handle, bool $includeProfile = false, bool $includeStacks = false): array
cbox_telemetry_status(): array
cbox_telemetry_version(): string
web3tracer_disable(string|int $pathOrFormat = 3, string|int|null $formatOrPath = null): array|int
web3tracer_enable(array $options = []): void
web3tracer_endTag(): void
web3tracer_tag(string $name): void
version: "%d.%d.%d"
the same everywhere: true true
cbox_telemetry_begin(): Argument #1 ($context) must be of type array, null given
