<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

use Cbox\Laravel\Settings;
use RuntimeException;
use Symfony\Component\Process\ExecutableFinder;

/** Runs `cbox-drain --ack` on this application's records. */
final class Drain
{
    /** @var list<string> */
    private readonly array $command;

    public function __construct(private readonly Settings $settings, string $root)
    {
        $name = $settings->text('drain') ?? 'cbox-drain';
        // Cron's PATH lacks /usr/local/bin.
        $program = str_contains($name, '/')
            ? $name
            : (new ExecutableFinder())->find($name, extraDirs: ['/usr/local/bin', '/usr/bin']);
        if ($program === null || !is_file($program) || !is_executable($program)) {
            throw new RuntimeException("Cannot run $name. Install it, or set CBOX_TELEMETRY_DRAIN to its path.");
        }

        // APP_NAME is no identity: many are "Laravel", and staging shares production's. The folder is.
        $service = $settings->text('service');
        $this->command = [$program, '--ack', "--root=$root", ...($service === null ? [] : ["--service=$service"])];
    }

    /** @return array<string> The pool's spool and the command line's. An empty string stands for the default one. */
    public function directories(): array
    {
        $own = (string) ini_get('cbox_telemetry.crash.dir');

        return array_unique([$this->settings->text('dir') ?? $own, $own]);
    }

    /**
     * @param callable(Batch): bool $deliver True once the receiver has the batch, false if it refused the content.
     *                                       If it throws, the batch stays pending.
     * @return array{bool, list<string>} Whether cbox-drain succeeded, and its messages.
     */
    public function run(string $directory, ?string $kind, int $max, callable $deliver): array
    {
        $command = [
            ...$this->command,
            "--max=$max",
            ...($kind === null ? [] : ["--kind=$kind"]),
            ...($directory === '' ? [] : ["--dir=$directory"]),
        ];
        // Its messages share the pipe, where they cannot fill a second one that nobody is reading.
        // @phpstan-ignore argument.type (PHPStan does not know the redirect descriptor)
        $process = proc_open($command, [['pipe', 'r'], ['pipe', 'w'], ['redirect', 1]], $pipes)
            ?: throw new RuntimeException("Cannot start $command[0].");
        [$answers, $output] = $pipes;
        $messages = [];

        try {
            while (($line = fgets($output)) !== false) {
                if (str_starts_with($line, '{')) {
                    // If it has died, its exit status says so.
                    @fwrite($answers, $deliver(new Batch(rtrim($line))) ? "ok\n" : "reject\n");
                } else {
                    $messages[] = rtrim($line);
                }
            }
        } finally {
            fclose($answers);
            stream_get_contents($output);
            $status = proc_close($process);
        }

        return $status === 0 ? [true, $messages] : [false, $messages ?: ["cbox-drain ended with status $status."]];
    }
}
