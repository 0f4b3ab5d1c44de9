<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

use Psr\Log\LoggerInterface;
use Psr\Log\LogLevel;

/** Writes each record to a log channel: the event is the message, and its fields are the context. */
final class LogReceiver implements Receiver
{
    private const LEVELS = ['FATAL' => LogLevel::CRITICAL, 'ERROR' => LogLevel::ERROR, 'WARN' => LogLevel::WARNING];

    public function __construct(private readonly LoggerInterface $channel)
    {
    }

    public function send(Batch $batch): Receipt
    {
        foreach ($batch->records as $record) {
            $this->channel->log(self::LEVELS[$record->severity] ?? LogLevel::INFO, $record->event, $record->fields);
        }

        return new Receipt(true);
    }
}
