<?php

/** @generate-class-entries */

function cbox_telemetry_version(): string {}

function cbox_telemetry_status(): array {}

function cbox_telemetry_begin(array $context = []): int {}

function cbox_telemetry_finish(int $handle, bool $includeProfile = false, bool $includeStacks = false): array {}

function cbox_telemetry_drain_crashes(int $max = 32): array {}

function cbox_telemetry_annotate(array $context): void {}

function cbox_telemetry_breadcrumb(string $label): void {}
