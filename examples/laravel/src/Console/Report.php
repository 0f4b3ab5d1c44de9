<?php

declare(strict_types=1);

namespace Cbox\Laravel\Console;

use Cbox\Laravel\Forwarding\Record;
use Symfony\Component\Console\Output\OutputInterface;

/** What telemetry:crashes prints. Names and receivers' answers are anyone's text, so all of it is written raw. */
final class Report
{
    private const WIDTH = 80;

    private int $crashes = 0;
    private int $others = 0;

    public function __construct(private readonly OutputInterface $output)
    {
    }

    public function count(): int
    {
        return $this->crashes + $this->others;
    }

    public function row(Record $record): void
    {
        $field = static fn (string $key): string => (string) ($record->fields[$key] ?? '');
        $process = "pid {$field('process.pid')} {$field('unit.name')}";
        $place = $field('crash.unit') . ($field('crash.operation') === '' ? '' : " in {$field('crash.operation')}");

        [$left, $right] = match ($record->event) {
            'crash.recorded' => ["{$field('crash.signal_name')} $process", $place],
            'process.killed' => ["KILLED $process", $place],
            'spool.dropped' => ["DROPPED {$field('spool.count')}", $field('spool.kind')],
            default => ["SLOW $process", sprintf('%s, %.0f ms', $field('profile.unit'), $field('duration_ms'))],
        };
        $this->line("$left " . str_repeat('.', max(3, self::WIDTH - mb_strwidth("$left  $right"))) . " $right");
        $field('crash.unit') === '' ? $this->others++ : $this->crashes++;
    }

    /** @param bool $isComplete False if records may have been left pending. */
    public function summary(bool $isComplete): void
    {
        if ($this->crashes > 0) {
            $this->line("Reported $this->crashes crash record(s).");
        } elseif ($isComplete) {
            $this->line('No crash records pending.');
        }
        if ($this->others > 0) {
            $this->line("Reported $this->others other record(s).");
        }
    }

    public function warning(string $text): void
    {
        $this->line("WARN $text", OutputInterface::VERBOSITY_QUIET);
    }

    public function error(string $text): void
    {
        $this->line("ERROR $text", OutputInterface::VERBOSITY_QUIET);
    }

    private function line(string $text, int $verbosity = OutputInterface::VERBOSITY_NORMAL): void
    {
        $printable = preg_replace_callback(
            '/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u',
            static fn (array $match): string => sprintf('\u{%x}', mb_ord($match[0], 'UTF-8')),
            mb_scrub($text, 'UTF-8'),
        );
        $this->output->writeln((string) $printable, OutputInterface::OUTPUT_RAW | $verbosity);
    }
}
