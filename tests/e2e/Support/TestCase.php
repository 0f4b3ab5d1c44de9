<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

/**
 * Gives each test a scratch folder and a spool, and runs the PHP under test and cbox-drain on them.
 * Whatever a test starts is killed when it ends.
 *
 * Options are named arguments. Those of phpCommand() and start() pass through the methods built on them:
 *
 *     $this->php('echo 1;', ini: ['cbox_telemetry.auto' => 1], extensions: ['opcache'], user: 'nobody');
 */
abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    /** Every user can write here. */
    protected string $scratch;

    /** The base directory: cbox_telemetry.crash.dir and --dir. Each user's records are in "$spool/<uid>". */
    protected string $spool;

    /** @var list<Process> */
    private array $processes = [];

    private static int $serial = 0;

    protected function setUp(): void
    {
        $this->scratch = Build::root() . '/' . ++self::$serial;
        self::makeSharedDirectory($this->scratch);
        $this->spool = self::makeSharedDirectory("$this->scratch/spool");
    }

    protected function tearDown(): void
    {
        foreach ($this->processes as $process) {
            $process->destroy();
        }
        $this->processes = [];
        Build::remove($this->scratch);
    }

    /** Writes a file below the scratch folder and returns its path. */
    protected function file(string $name, string $content): string
    {
        $path = "$this->scratch/$name";
        if (!is_dir(dirname($path))) {
            mkdir(dirname($path), 0755, true);
        }
        file_put_contents($path, $content);
        return $path;
    }

    /** Writes PHP code, which needs no opening tag and keeps its line numbers, and returns its path. */
    protected function script(string $code, ?string $name = null): string
    {
        $name ??= 'script-' . ++self::$serial . '.php';
        return $this->file($name, str_starts_with($code, '<?php') ? $code : "<?php $code");
    }

    /**
     * Starts any command in the background, in the scratch folder.
     *
     * @param list<string> $command
     * @param array<string, string> $env
     * @param list<string> $wrapper A command that runs the rest, such as strace or unshare
     * @param array<int, mixed> $descriptors As for proc_open()
     */
    protected function start(
        array $command,
        array $env = [],
        ?string $user = null,
        array $wrapper = [],
        array $descriptors = [],
    ): Process {
        if ($user !== null) {
            $this->requireRoot();
        }
        $command = [...$wrapper, ...Process::as($user), ...$command];
        return $this->processes[] = new Process($command, "$this->scratch/log-" . ++self::$serial, $env, $descriptors);
    }

    /** @param list<string> $command */
    protected function execute(array $command, float $timeout = Wait::LIMIT, mixed ...$options): Result
    {
        return $this->start($command, ...$options)->wait($timeout);
    }

    /**
     * A PHP binary with its options: no php.ini, errors on stderr, posix, our extension and the test's spool.
     * Skips the test if this PHP lacks one of $extensions.
     *
     * @param array<string, scalar|null> $ini Null leaves a setting unset
     * @param list<string> $extensions Names, or paths such as Build::fixture('faults'). They load before ours,
     *                                 unless Build::extension() is among them
     * @param bool $telemetry False leaves our extension out
     * @return list<string>
     */
    protected function phpCommand(
        array $ini = [],
        array $extensions = [],
        bool $telemetry = true,
        ?string $binary = null,
    ): array {
        $binary ??= Build::php();
        if (!is_executable($binary)) {
            self::markTestSkipped("This PHP has no $binary");
        }
        $this->requireExtensions(...array_filter($extensions, static fn ($name) => !str_contains($name, '/')));
        $ours = $telemetry ? [Build::extension()] : [];
        $command = [$binary, '-n', ...Build::loadOptions(['posix', ...$extensions, ...$ours])];

        $ini += ['cbox_telemetry.crash.dir' => $this->spool];
        $ini += ['error_reporting' => -1, 'display_errors' => 0, 'log_errors' => 1, 'html_errors' => 0];
        foreach (array_filter($ini, static fn ($value) => $value !== null) as $name => $value) {
            array_push($command, '-d', "$name=" . ($value === false ? 0 : $value));
        }
        return $command;
    }

    /**
     * Starts the PHP under test in the background.
     *
     * @param string $code PHP code, or the path that script() returned
     * @param array<string, scalar|null> $ini
     * @param list<string> $extensions
     * @param list<string> $args
     */
    protected function startPhp(
        string $code,
        array $ini = [],
        array $extensions = [],
        bool $telemetry = true,
        array $args = [],
        mixed ...$options,
    ): Process {
        $command = [...$this->phpCommand($ini, $extensions, $telemetry), $this->scriptOf($code), ...$args];
        return $this->start($command, ...$options);
    }

    /**
     * Runs the PHP under test to its end. Takes what startPhp() takes.
     *
     * @param array<string, scalar|null> $ini
     */
    protected function php(string $code, array $ini = [], float $timeout = Wait::LIMIT, mixed ...$options): Result
    {
        return $this->startPhp($code, $ini, ...$options)->wait($timeout);
    }

    /**
     * Serves one request with php-cgi.
     *
     * @param array<string, string> $params CGI variables, such as HTTP_TRACEPARENT
     * @param array<string, scalar|null> $ini
     * @param list<string> $extensions
     */
    protected function cgi(
        string $code,
        array $params = [],
        array $ini = [],
        array $extensions = [],
        bool $telemetry = true,
        mixed ...$options,
    ): Response {
        $command = $this->phpCommand($ini, $extensions, $telemetry, Build::cgi());
        $result = $this->start($command, Response::params($this->scriptOf($code), $params), ...$options)->wait();
        return new Response($result->stdout, $result->stderr, $result->signal === null);
    }

    /**
     * Starts PHP-FPM, or skips the test if this PHP has none. Workers run as the master's user unless
     * their pool has a `user`.
     *
     * @param array<string, array<string, scalar>> $pools Such as ['www' => ['php_admin_value[name]' => 1]]
     * @param array<string, scalar|null> $ini
     * @param list<string> $extensions
     * @param array<string, scalar> $global Directives of the [global] section
     */
    protected function fpm(
        array $pools = ['www' => []],
        array $ini = [],
        array $extensions = [],
        bool $telemetry = true,
        array $global = [],
        mixed ...$options,
    ): Fpm {
        $command = $this->phpCommand($ini, $extensions, $telemetry, Build::fpm());
        if (array_column($pools, 'user') !== []) {
            $this->requireRoot();
        }
        if (posix_geteuid() === 0 && !isset($options['user'])) {
            $pools = array_map(static fn (array $pool) => $pool + ['user' => 'root'], $pools);
        }
        $dir = self::makeSharedDirectory("$this->scratch/fpm-" . ++self::$serial);
        file_put_contents("$dir/fpm.conf", Fpm::configuration($dir, $pools, $global));
        return new Fpm($this->start([...$command, '--allow-to-run-as-root', '-y', "$dir/fpm.conf"], ...$options), $dir);
    }

    /**
     * Starts cbox-drain on the test's spool. For any other, start() Build::drain() itself.
     *
     * @param list<string> $args
     */
    protected function startDrain(array $args = [], mixed ...$options): Process
    {
        return $this->start([Build::drain(), ...$args, '--dir', $this->spool], ...$options);
    }

    /** @param list<string> $args */
    protected function drain(array $args = [], mixed ...$options): Result
    {
        return $this->startDrain($args, ...$options)->wait();
    }

    /**
     * Drains, asserts that this went without complaint, and returns what was delivered.
     *
     * @param list<string> $args
     * @return list<Event>
     */
    protected function events(array $args = [], mixed ...$options): array
    {
        return Event::fromLines($this->drain($args, ...$options)->ok()->stdout);
    }

    /**
     * Drains until at least $count events have come. A slow request's record is written after its response,
     * and a dying worker holds its slot a little longer than its connection.
     *
     * @param list<string> $args
     * @return list<Event>
     */
    protected function waitForEvents(int $count, array $args = [], mixed ...$options): array
    {
        $events = [];
        Wait::until(function () use (&$events, $count, $args, $options): bool {
            array_push($events, ...$this->events($args, ...$options));
            return count($events) >= $count;
        }, "$count events");
        return $events;
    }

    /**
     * Asserts that there is exactly one event, of this name.
     *
     * @param list<Event> $events
     */
    protected static function only(string $name, array $events): Event
    {
        self::assertSame([$name], array_column($events, 'name'));
        return $events[0];
    }

    protected static function uid(?string $user = null): int
    {
        return $user === null ? posix_geteuid() : posix_getpwnam($user)['uid'];
    }

    protected function requireRoot(): void
    {
        if (posix_geteuid() !== 0) {
            self::markTestSkipped('Needs root');
        }
    }

    protected function requireExtensions(string ...$names): void
    {
        foreach ($names as $name) {
            if (!Build::has($name)) {
                self::markTestSkipped("This PHP has no $name extension");
            }
        }
    }

    /**
     * Skips the test unless $wrapper can run a command here: containers often forbid namespaces and ptrace.
     *
     * @param list<string> $wrapper
     * @return list<string> $wrapper
     */
    protected function requireWrapper(array $wrapper): array
    {
        $result = $this->execute([...$wrapper, 'true']);
        if ($result->status !== 0) {
            self::markTestSkipped("Cannot use $wrapper[0] here: " . trim($result->stderr));
        }
        return $wrapper;
    }

    /**
     * Makes a mount namespace that lasts until the test ends, or skips the test.
     *
     * @param string $mounts Shell commands to run in it
     * @return list<string> A wrapper that runs a command in it
     */
    protected function mountNamespace(string $mounts): array
    {
        $unshare = $this->requireWrapper(['unshare', '--mount']);
        $holder = $this->start([...$unshare, 'sh', '-ec', "$mounts; echo mounted; exec cat"]);
        $holder->waitForOutput('mounted');
        return ['nsenter', "--target=$holder->pid", '--mount', '--wd'];
    }

    protected static function makeSharedDirectory(string $path): string
    {
        mkdir($path);
        chmod($path, 01777);
        return $path;
    }

    private function scriptOf(string $code): string
    {
        return str_starts_with($code, "$this->scratch/") ? $code : $this->script($code);
    }
}
