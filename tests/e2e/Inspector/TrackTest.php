<?php

declare(strict_types=1);

namespace Cbox\Tests\Inspector;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\TestCase;

final class TrackTest extends TestCase
{
    public function testStartMakesTheSpoolAndPrintsANewTokenAlone(): void
    {
        $this->spool .= '/not/yet';
        $file = "$this->spool/" . self::uid() . '/tracking';
        $this->drain(['track', 'stop'])->ok();
        self::assertDirectoryDoesNotExist($this->spool);

        $first = $this->drain(['track', 'start'])->ok()->stdout;
        $second = $this->drain(['TRACK', 'Start'])->ok()->stdout;

        self::assertMatchesRegularExpression('/\A[0-9a-f]{32}\n\z/', $second);
        self::assertNotSame($first, $second);
        self::assertSame([trim($second), 0700], [self::tokenIn($file), fileperms(dirname($file)) & 0777]);
        $this->drain(['track', 'stop'])->ok();
        self::assertFileDoesNotExist($file);
    }

    public function testRootStartsAndStopsAnotherUsersSession(): void
    {
        $this->requireRoot();
        $file = "$this->spool/" . self::uid('nobody') . '/tracking';

        self::assertSame("my-token.1\n", $this->drain(['track', 'start', '--token', 'my-token.1', '--user', 'nobody'])->ok()->stdout);
        self::assertSame([[$file], 'my-token.1'], [glob("$this->spool/*/tracking"), self::tokenIn($file)]);
        self::assertSame(self::uid('nobody'), fileowner($file));
        $this->drain(['track', 'stop', '--user', 'nobody'])->ok();
        self::assertSame([], glob("$this->spool/*/tracking"));
    }

    public function testWithNoDirectoryItReachesWorkersInBothPlaces(): void
    {
        $this->requireRoot();
        [$root, $tmp, $var] = [Build::root(), "$this->scratch/tmp", "$this->scratch/var"];
        $inside = self::makeSharedDirectory($tmp) . '/' . basename($root);
        array_map('mkdir', [$inside, $var]);
        $view = $this->mountNamespace("mount --bind $var /var/spool; mount --bind $root $inside; mount --rbind $tmp /tmp");
        $track = fn ($action) => trim($this->execute([Build::drain(), 'track', $action], wrapper: $view)->ok()->stdout);
        $sessions = static fn () => array_map(self::tokenIn(...), [...glob("$tmp/*/tracking"), ...glob("$var/*/*/tracking")]);

        self::assertSame([$track('start')], $sessions());
        self::makeSharedDirectory("$var/cbox-telemetry");
        self::assertSame(array_fill(0, 2, $track('start')), $sessions());
        self::assertSame(['', []], [$track('stop'), $sessions()]);
    }

    public function testBadInputStartsNothing(): void
    {
        $cases = [
            [[], "track needs 'start' or 'stop'"],
            [['begin'], "not 'begin'"],
            [['start', 'now'], "unexpected argument 'now'"],
            [['start', '--token', 'short'], '--token needs 8 to 128 letters'],
            [['start', '--token', 'with a space'], '--token needs'],
            [['start', '--token', ''], '--token needs a value'],
            [['stop', '--token', 'long-enough'], '--token does not apply'],
            [['start', '--all-users'], 'track works for one user'],
        ];
        foreach ($cases as [$args, $message]) {
            $result = $this->drain(['track', ...$args]);
            self::assertSame([2, ''], [$result->exitCode, $result->stdout]);
            self::assertStringContainsString($message, $result->stderr);
        }

        chmod($this->spool, 0777);
        $result = $this->drain(['track', 'start']);
        self::assertSame([1, '', []], [$result->exitCode, $result->stdout, glob("$this->spool/*")]);
        self::assertStringContainsString('not sticky', $result->stderr);
    }

    private static function tokenIn(string $file): string
    {
        return unpack('Z*', file_get_contents($file), 26)[1];
    }
}
