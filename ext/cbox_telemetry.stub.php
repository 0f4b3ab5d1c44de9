<?php

/** @generate-class-entries */

/**
 * @var int
 * @cvalue CBOX_WEB3_OK
 */
const WEB3TRACER_OK = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_ERROR_NESTING
 */
const WEB3TRACER_ERROR_NESTING = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_ERROR_NOT_ENABLED
 */
const WEB3TRACER_ERROR_NOT_ENABLED = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_ERROR_UNKNOWN_OUTPUT_FORMAT
 */
const WEB3TRACER_ERROR_UNKNOWN_OUTPUT_FORMAT = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_ERROR_WRITE
 */
const WEB3TRACER_ERROR_WRITE = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_OUTPUT_XT
 */
const WEB3TRACER_OUTPUT_XT = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_OUTPUT_CALLGRIND
 */
const WEB3TRACER_OUTPUT_CALLGRIND = UNKNOWN;

/**
 * @var int
 * @cvalue CBOX_WEB3_OUTPUT_PROCESSED
 */
const WEB3TRACER_OUTPUT_PROCESSED = UNKNOWN;

function cbox_telemetry_version(): string {}

function cbox_telemetry_status(): array {}

function cbox_telemetry_begin(array $context = []): int {}

function cbox_telemetry_finish(int $handle, bool $includeProfile = false, bool $includeStacks = false): array {}

function cbox_telemetry_drain_crashes(int $max = 32): array {}

function cbox_telemetry_annotate(array $context): void {}

function cbox_telemetry_breadcrumb(string $label): void {}

function web3tracer_enable(array $options = []): void {}

function web3tracer_disable(string|int $pathOrFormat = WEB3TRACER_OUTPUT_PROCESSED, string|int|null $formatOrPath = null): array|int {}

function web3tracer_tag(string $name): void {}

function web3tracer_endTag(): void {}

/** @not-serializable */
final class ZRayPlugin
{
    public function __construct(string $namespace, bool $enabled = false) {}

    public function traceFunction(string $funcName, ?callable $enterFunc, ?callable $leaveFunc): bool {}

    public function untraceFunction(string $funcName): bool {}

    public function hasTraceFunction(string $funcName): bool {}

    public function setEnabledAfter(string $funcName): void {}

    public function setEnabled(bool $enable = true): void {}

    public function isEnabled(): bool {}
}

/** @not-serializable */
class ZRayExtension
{
    /** @implementation-alias ZRayPlugin::__construct */
    public function __construct(string $namespace, bool $enabled = false) {}

    /** @implementation-alias ZRayPlugin::traceFunction */
    public function traceFunction(string $funcName, ?callable $enterFunc, ?callable $leaveFunc): bool {}

    /** @implementation-alias ZRayPlugin::untraceFunction */
    public function untraceFunction(string $funcName): bool {}

    /** @implementation-alias ZRayPlugin::hasTraceFunction */
    public function hasTraceFunction(string $funcName): bool {}

    /** @implementation-alias ZRayPlugin::setEnabledAfter */
    public function setEnabledAfter(string $funcName): void {}

    /** @implementation-alias ZRayPlugin::setEnabled */
    public function setEnabled(bool $enable = true): void {}

    /** @implementation-alias ZRayPlugin::isEnabled */
    public function isEnabled(): bool {}

    public function traceFile(string $path, ?callable $enterFunc, ?callable $leaveFunc): bool {}

    public function setMetadata(array $metadata): void {}
}
