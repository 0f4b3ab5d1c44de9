<?php

declare(strict_types=1);

namespace Cbox\Tests\Doctor;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Fpm;
use Cbox\Tests\Support\Result;
use Cbox\Tests\Support\TestCase;

/**
 * The doctor looks at the whole machine, so each test gets one of its own: its processes, /tmp and /var/spool.
 * It starts out as installed, with the default base and a php on PATH that loads the extension.
 */
abstract class DoctorTestCase extends TestCase
{
    protected const BASE = '/var/spool/cbox-telemetry';

    /** @var list<string> A wrapper that runs a command on that machine. */
    protected array $machine;

    /** The spool of "nobody", whom the pools run as. */
    protected string $own;

    protected function setUp(): void
    {
        parent::setUp();
        $this->requireRoot();
        $this->own = self::BASE . '/' . self::uid('nobody');

        $unshare = $this->requireWrapper(['unshare', '--mount', '--pid', '--fork', '--mount-proc']);
        $mounts = $this->newTmp() . '; mount -t tmpfs -o size=4m,mode=755 tmpfs /var/spool';
        $mounts .= '; mkdir -m 1777 ' . self::BASE;
        $init = $this->start([...$unshare, 'sh', '-ec', "$mounts; echo ready; exec cat"]);
        $init->waitForOutput('ready');
        $this->machine = ['nsenter', "--target=$init->pid", '--mount', "--pid=/proc/$init->pid/ns/pid_for_children"];

        $this->cliIni('extension=' . Build::extension());
        mkdir("$this->scratch/bin");
        symlink(Build::php(), "$this->scratch/bin/php");
    }

    /** Shell commands that give a mount namespace an empty /tmp. The tests' files stay in place. */
    protected function newTmp(): string
    {
        $root = Build::root();
        $tmp = self::makeSharedDirectory("$this->scratch/tmp-" . bin2hex(random_bytes(4)));
        mkdir($mountPoint = "$tmp/" . basename($root));
        return "mount --bind $root $mountPoint; mount --rbind $tmp /tmp";
    }

    /** A wrapper for a service with mounts of its own, as systemd makes them. */
    protected function service(string $mounts): array
    {
        return [...$this->machine, 'unshare', '--mount', 'sh', '-ec', "$mounts; exec \"\$@\"", 'sh'];
    }

    protected function shell(string $commands): string
    {
        return $this->execute(['sh', '-ec', $commands], wrapper: $this->machine)->ok()->stdout;
    }

    protected function cliIni(string $text): void
    {
        $this->file('cli/conf.d/telemetry.ini', "$text\n");
    }

    /** FPM with a root master and a pool of "nobody", which has served one request. */
    protected function serve(array $pool = [], array $ini = [], mixed ...$options): Fpm
    {
        $fpm = $this->idleFpm($pool, $ini, ...$options);
        $this->visit($fpm);
        return $fpm;
    }

    protected function idleFpm(array $pool = [], array $ini = [], mixed ...$options): Fpm
    {
        // On a busy machine any request would be slow by the default.
        $ini += ['cbox_telemetry.crash.dir' => null, 'cbox_telemetry.profiler.slow_ms' => 600000];
        return $this->fpm(['www' => $pool + ['user' => 'nobody']], $ini, ...$options + ['wrapper' => $this->machine]);
    }

    /** With one worker, the request before this one is then completely over. */
    protected function visit(Fpm $fpm, string $code = 'echo 1;'): void
    {
        $fpm->request($this->script($code))->ok();
    }

    protected function recordSlowRequests(Fpm $fpm, int $count): void
    {
        for ($i = 0; $i < $count; $i++) {
            $this->visit($fpm, 'ini_set("cbox_telemetry.profiler.slow_ms", "0");');
        }
        $this->visit($fpm);
    }

    protected function cboxDrain(array $args = [], ?string $user = 'nobody'): Result
    {
        $env = ["PATH=$this->scratch/bin", "PHPRC=$this->scratch/cli", "PHP_INI_SCAN_DIR=$this->scratch/cli/conf.d"];
        return $this->execute(['env', ...$env, Build::drain(), ...$args], user: $user, wrapper: $this->machine);
    }

    /** Runs the doctor, asserts that exactly these checks find a problem, and returns the findings by check. */
    protected function doctor(array $problems, array $args = [], ?string $user = 'nobody'): array
    {
        $result = $this->cboxDrain(['doctor', '--json', ...$args], $user);
        $report = json_decode($result->stdout, true) ?? self::fail((string) $result);
        $found = array_filter($report['findings'], static fn ($finding) => $finding['level'] === 'problem');

        self::assertEqualsCanonicalizing($problems, array_column($found, 'check'), (string) $result);
        self::assertSame([count($problems), $problems === [] ? 0 : 1], [$report['problems'], $result->exitCode]);
        foreach ($report['findings'] as $finding) {
            self::assertTrue($finding['level'] === 'ok' || $finding['advice'] !== null, $finding['message']);
        }
        return array_column($report['findings'], null, 'check');
    }

    protected static function assertSays(string $text, array $finding): void
    {
        self::assertStringContainsString($text, "{$finding['message']}\n{$finding['advice']}");
    }
}
