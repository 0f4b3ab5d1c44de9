<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\PinnedWorker;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;
use Cbox\Bench\Support\Rounds;

/**
 * What the Laravel package adds to a whole FPM request, with opcache, a class map, and cached configuration and routes.
 * Every pool has the extension. The applications differ only in whether they discover the package. Needs Composer.
 */
final class Laravel
{
    public const FIXTURES = __DIR__ . '/../../fixtures/laravel';

    private const PACKAGE = 'with-package';
    private const POOLS = [Rounds::BASELINE, Rounds::REPEAT, self::PACKAGE];
    private const TARGET_US = 50;
    private const MASTERS = 20;
    private const ROUNDS_PER_MASTER = 40;
    private const REQUESTS = 5;

    public static function run(Lab $lab): void
    {
        Process::output([PHP_BINARY, self::FIXTURES . '/install.php', "$lab->directory/installed"]);
        foreach (self::POOLS as $pool) {
            self::create($lab, $pool);
        }

        $rounds = new Rounds();
        // A new master now and then, so that no variant keeps a lucky or unlucky worker.
        for ($left = $lab->scaled(self::MASTERS); $left > 0; $left--) {
            $master = self::start($lab);
            $workers = [];
            foreach (self::POOLS as $pool) {
                $workers[$pool] = new PinnedWorker("$lab->directory/$pool.sock", $lab->directory);
            }
            $rounds->add(self::ROUNDS_PER_MASTER, [self::PACKAGE], static fn (array $order): array =>
                array_map(static fn (string $pool): float => self::burst($workers[$pool], $pool), $order));
            unset($workers, $master);
        }

        $added = $rounds->added(self::PACKAGE);
        $verdict = sprintf('target %d µs: %s', self::TARGET_US, $added->judgeAtMost(self::TARGET_US));
        Report::title(sprintf('Added CPU: Laravel requests of %.0f µs under FPM', $rounds->baseline()));
        Report::row('noise', $rounds->added(Rounds::REPEAT)->format('µs', 1));
        Report::row('the package', $added->format('µs', 1), $verdict);
    }

    /** @return string The application's root. With a drain it has the package, and no cached config. */
    public static function create(Lab $lab, string $pool, ?string $drain = null): string
    {
        $root = self::root($lab, $pool);
        $ignored = ['laravel/octane', ...($pool === self::PACKAGE || $drain !== null ? [] : ['cbox-telemetry/laravel'])];

        $env = ['APP_NAME' => 'Shop'] + ($drain === null ? [] : ['CBOX_TELEMETRY_DRAIN' => $drain]);
        (require self::FIXTURES . '/create.php')($root, "$lab->directory/installed", $env);
        $project = ['extra' => ['laravel' => ['dont-discover' => $ignored]]];
        file_put_contents("$root/composer.json", json_encode($project));
        $drain === null && Process::output([PHP_BINARY, "$root/artisan", 'config:cache']);
        Process::output([PHP_BINARY, "$root/artisan", 'route:cache']);

        return $root;
    }

    /** Paths of one length, since Laravel works on them. */
    private static function root(Lab $lab, string $pool): string
    {
        return "$lab->directory/app-" . array_search($pool, self::POOLS, true);
    }

    private static function start(Lab $lab): Process
    {
        $config = "[global]\nerror_log = $lab->directory/fpm.log\n";
        $pools = self::POOLS;
        shuffle($pools);
        foreach ($pools as $pool) {
            // It serves the request and exits, in place of the script that PinnedWorker asks for.
            $config .= "[$pool]\nlisten = $lab->directory/$pool.sock\npm = static\npm.max_children = 1\n"
                . 'php_admin_value[auto_prepend_file] = ' . self::root($lab, $pool) . "/public/bench.php\n";
        }
        file_put_contents("$lab->directory/laravel.conf", $config);
        $fpm = dirname(PHP_BINARY, 2) . '/sbin/' . str_replace('php', 'php-fpm', basename(PHP_BINARY));

        return new Process([$fpm, ...$lab->options, ...$lab->ours, '-F', '-R', '-y', "$lab->directory/laravel.conf"]);
    }

    /** @return float CPU microseconds for each request. */
    public static function burst(PinnedWorker $worker, string $pool): float
    {
        $cpuMs = 0;
        for ($i = 0; $i < self::REQUESTS; $i++) {
            $worker->send($pool, 0);
            $cpuMs += $worker->receive();
        }

        return 1000 * $cpuMs / self::REQUESTS;
    }
}
