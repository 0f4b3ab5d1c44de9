<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** What is being measured, and a scratch directory that lasts for one benchmark. */
final class Lab
{
    public const EXCIMER = ['-d', 'extension=excimer'];
    public const TOKEN = 'the-benchmark-token';

    private const RUNS = 5;

    public readonly string $directory;
    public readonly string $spool;

    /** @var list<string> What every measured PHP gets: no php.ini, the modules that the workloads need, and opcache. */
    public readonly array $options;

    /** @var list<string> */
    public readonly array $ours;

    public function __construct(string $extension, public readonly string $drain, private readonly float $scale)
    {
        $this->directory = sys_get_temp_dir() . '/cbox-bench-' . bin2hex(random_bytes(4));
        mkdir($this->directory, 0700);
        $this->spool = "$this->directory/spool";
        $this->ours = ['-d', "extension=$extension", '-d', "cbox_telemetry.crash.dir=$this->spool"];

        $builtIn = explode("\n", Process::output([PHP_BINARY, '-n', '-m']));
        $options = ['-n', '-d', 'display_errors=stderr', '-d', 'opcache.enable_cli=1'];
        array_push($options, '-d', 'opcache.file_update_protection=0');
        foreach (array_diff(['ctype', 'mbstring', 'posix', 'tokenizer'], $builtIn) as $module) {
            array_push($options, '-d', "extension=$module");
        }
        $this->options = in_array('Zend OPcache', $builtIn) ? $options : [...$options, '-d', 'zend_extension=opcache'];
    }

    public function __destruct()
    {
        Process::output(['rm', '-rf', $this->directory]);
    }

    public function scaled(int $count): int
    {
        return max(3, (int) round($count * $this->scale));
    }

    /**
     * @param list<string> $options
     * @return list<string> The command for one of scripts/, whose first argument is the scratch directory.
     */
    public function script(array $options, string $name, string ...$arguments): array
    {
        return [PHP_BINARY, ...$this->options, ...$options, self::scriptPath($name), $this->directory, ...$arguments];
    }

    public function cgi(): string
    {
        return dirname(PHP_BINARY) . '/' . str_replace('php', 'php-cgi', basename(PHP_BINARY));
    }

    /** @return list<string> The options for capture with the shipped plugins. It starts tracking. */
    public function capturing(): array
    {
        Process::output([$this->drain, 'track', 'start', '--token', self::TOKEN, '--dir', $this->spool]);

        return [
            ...$this->ours, '-d', 'cbox_telemetry.auto=0', '-d', 'cbox_telemetry.capture.enabled=1',
            '-d', 'cbox_telemetry.capture.plugin_dir=' . dirname(__DIR__, 3) . '/examples/plugins',
        ];
    }

    /** @param list<string> $arguments */
    public function timeDrain(array $arguments, bool $mustSucceed = true): Estimate
    {
        $command = [$this->drain, '--dir', $this->spool, ...$arguments];

        return self::time($mustSucceed ? $command : ['sh', '-c', '"$@" 2>&1 || test $? = 1', 'sh', ...$command]);
    }

    /**
     * @param list<string> $command
     * @return Estimate Wall milliseconds, until all of its output has been read.
     */
    public static function time(array $command): Estimate
    {
        for ($times = []; count($times) < self::RUNS; $times[] = (hrtime(true) - $start) / 1e6) {
            $start = hrtime(true);
            iterator_count((new Process($command))->lines());
        }

        return Estimate::of($times);
    }

    public static function scriptPath(string $name): string
    {
        return dirname(__DIR__) . "/scripts/$name.php";
    }
}
