<?php

declare(strict_types=1);

namespace Cbox\Bench\Support;

/** What is being measured, and a scratch directory that lasts for one benchmark. */
final class Lab
{
    public const EXCIMER = ['-d', 'extension=excimer'];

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

    public static function scriptPath(string $name): string
    {
        return dirname(__DIR__) . "/scripts/$name.php";
    }
}
