<?php

declare(strict_types=1);

namespace Cbox\Laravel;

/** The extension's functions, as an object that a fake can stand in for. */
class Extension
{
    /** @return array{int, bool} The open unit's handle or 0, and whether the extension opened it by itself. */
    public function openUnit(): array
    {
        /** @var array{unit_handle: int, unit_automatic: bool} $status */
        $status = cbox_telemetry_status();

        return [$status['unit_handle'], $status['unit_automatic']];
    }

    /** @param array<string, string|null> $context */
    public function begin(array $context): int
    {
        return cbox_telemetry_begin($context);
    }

    public function finish(int $handle): void
    {
        cbox_telemetry_finish($handle);
    }

    /** @param array<string, string|null> $context */
    public function annotate(array $context): void
    {
        cbox_telemetry_annotate($context);
    }

    public function breadcrumb(string $label): void
    {
        cbox_telemetry_breadcrumb($label);
    }
}
