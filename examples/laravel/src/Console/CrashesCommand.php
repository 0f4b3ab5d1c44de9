<?php

declare(strict_types=1);

namespace Cbox\Laravel\Console;

use Cbox\Laravel\Forwarding\Batch;
use Cbox\Laravel\Forwarding\Drain;
use Cbox\Laravel\Forwarding\LogReceiver;
use Cbox\Laravel\Forwarding\OtlpOptions;
use Cbox\Laravel\Forwarding\OtlpReceiver;
use Cbox\Laravel\Forwarding\Receiver;
use Cbox\Laravel\Settings;
use Exception;
use Illuminate\Console\Command;
use Illuminate\Http\Client\Factory as Http;
use Illuminate\Support\Facades\Config;
use Illuminate\Support\Facades\Log;
use InvalidArgumentException;

final class CrashesCommand extends Command
{
    /** Deaths go first, so that a backlog of slow units cannot use up --max. Null is every kind. */
    private const KINDS = ['crash', 'killed', null];

    /** @var string */
    protected $signature = 'telemetry:crashes {--max=32 : The most records to forward}';

    /** @var string */
    protected $description = 'Forward recorded crashes, killed processes and slow units';

    private Report $report;
    private bool $hasFailed;

    public function __construct(private readonly Settings $settings)
    {
        parent::__construct();
    }

    public function handle(): int
    {
        $this->report = new Report($this->output);
        $this->hasFailed = false;

        $max = filter_var($this->option('max'), FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]]);
        if ($max === false) {
            $this->report->error('--max must be a whole number, 1 or more.');
            return self::INVALID;
        }
        if (!$this->mayDrain()) {
            return self::SUCCESS;
        }

        try {
            $this->forward(new Drain($this->settings, $this->laravel->basePath()), $this->receiver(), $max);
        } catch (Exception $error) {
            $this->report->error($error->getMessage());
            $this->report->warning('What was not reported stays pending for the next run.');
            $this->hasFailed = true;
        }
        $this->report->summary(isComplete: !$this->hasFailed);

        return $this->hasFailed ? self::FAILURE : self::SUCCESS;
    }

    private function mayDrain(): bool
    {
        if (!$this->settings->isEnabled()) {
            $this->report->warning('Telemetry is disabled, so nothing was drained.');
            return false;
        }
        if (!extension_loaded('cbox_telemetry')) {
            $this->report->warning("The command line's PHP has no cbox_telemetry extension, so nothing was drained.");
            return false;
        }

        /** @var string $recorder */
        $recorder = cbox_telemetry_status()['crash_recorder'];
        if ($recorder !== 'armed') {
            $this->report->warning("The command line's crash recorder is not armed: $recorder.");
        }

        return true;
    }

    private function receiver(): Receiver
    {
        $options = OtlpOptions::from($this->settings);
        if ($options !== null) {
            return new OtlpReceiver($this->laravel->make(Http::class), $options);
        }

        // Laravel would quietly use its emergency log instead.
        $channel = $this->settings->text('log_channel');
        if ($channel !== null && !Config::has("logging.channels.$channel")) {
            throw new InvalidArgumentException("There is no log channel \"$channel\" in config/logging.php.");
        }

        return new LogReceiver(Log::channel($channel));
    }

    private function forward(Drain $drain, Receiver $receiver, int $max): void
    {
        $deliver = fn (Batch $batch): bool => $this->deliver($receiver, $batch);

        foreach (self::KINDS as $kind) {
            foreach ($drain->directories() as $directory) {
                [$succeeded, $messages] = $drain->run($directory, $kind, $max - $this->report->count(), $deliver);
                $isFull = $this->report->count() >= $max;
                // The last pass meets an earlier one's trouble again, and may get past it.
                if ($succeeded || $kind === null || $isFull) {
                    array_map($this->report->warning(...), $messages);
                    $this->hasFailed = $this->hasFailed || !$succeeded;
                }
                if ($isFull) {
                    $this->report->warning("Stopped at --max=$max; more records may be pending.");
                    return;
                }
            }
        }
    }

    private function deliver(Receiver $receiver, Batch $batch): bool
    {
        $receipt = $receiver->send($batch);

        if (!$receipt->isTaken) {
            // A larger batch is split and comes again.
            if (count($batch->records) === 1) {
                $id = $batch->records[0]->fields['log.record.uid'];
                $this->report->warning("The receiver refused record $id: $receipt->remark");
            }
            return false;
        }

        array_map($this->report->row(...), $batch->records);
        if ($receipt->discarded > 0) {
            $this->report->error("The receiver discarded $receipt->discarded of these records: $receipt->remark");
            $this->hasFailed = true;
        } elseif ($receipt->remark !== '') {
            $this->report->warning("The receiver says: $receipt->remark");
        }

        return true;
    }
}
