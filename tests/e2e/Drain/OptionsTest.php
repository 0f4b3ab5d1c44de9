<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\RecordFile;

final class OptionsTest extends DrainTestCase
{
    public function testHelpNamesEveryOptionAndVersionIsOneLine(): void
    {
        $options = 'dir max kind service root stacks keep history-days history-records json help version'
            . ' ack follow endpoint format clock name trace-id since until group user all-users';
        self::assertHasAll($this->drain(['--help'])->ok()->stdout, ...preg_filter('/^/', '--', explode(' ', $options)));
        self::assertStringStartsWith('Usage:', $this->drain(['list', '-h'])->ok()->stdout);
        self::assertMatchesRegularExpression('/\Acbox-drain [\d.]+\n\z/', $this->drain(['--version'])->ok()->stdout);
    }

    public function testAUsageErrorNamesItsCauseAndDeliversNothing(): void
    {
        $ids = $this->publish(RecordFile::crash());
        $cases = [
            [['--nope'], "unknown option '--nope'"],
            [['-x'], "unknown option '-x'"],
            [['nope'], "unknown command 'nope'"],
            [["\e[2J"], "unknown command '\\x1b[2J'"],
            [['--max'], '--max needs a value'],
            [['--max', '0'], 'at least 1'],
            [['--max', '-1'], "not '-1'"],
            [['--max', '3x'], "not '3x'"],
            [['--max', '99999999999999999999'], 'too large'],
            [['--history-days', '1.5'], '--history-days needs a whole number'],
            [['--history-records', 'many'], '--history-records needs a whole number'],
            [['--kind', 'span'], "unknown kind 'span'"],
            [['--kind', 'crash', '--kind', 'killed'], '--kind is given more than once'],
            [['--service', ''], '--service needs a value'],
            [['--root', 'nowhere'], '--root nowhere: No such file'],
            [['--keep=1'], '--keep takes no value'],
            [['--json'], '--json does not apply to a drain'],
            [['--ack', '--endpoint', 'env'], '--ack and --endpoint do not go together'],
            [['--follow', '--keep'], '--follow and --keep do not go together'],
            [['--follow', '--all-users'], 'needs --endpoint'],
            [['--user', 'no such user'], "there is no user 'no such user'"],
            [['show', '--all-users'], 'show works for one user'],
            [['metrics', '--format', 'svg'], 'use otlp or prometheus'],
            [['metrics', '--format', 'prometheus', '--endpoint', 'env'], '--endpoint takes OTLP'],
            [['list', '--keep'], '--keep does not apply to list'],
            [['list', 'ab'], "unexpected argument 'ab'"],
            [['show', 'ab', 'cd'], "unexpected argument 'cd'"],
            [['show', 'xyz'], "'xyz' is not an id"],
            [['requeue', ''], "'' is not an id"],
            [['requeue'], 'requeue needs the id'],
        ];
        foreach ($cases as [$args, $message]) {
            $result = $this->execute([Build::drain(), '--dir', $this->spool, ...$args]);
            self::assertSame([2, ''], [$result->exitCode, $result->stdout], (string) $result);
            self::assertStringContainsString($message, $result->stderr);
        }
        self::assertSame($ids, $this->idsIn('pending'));
    }

    public function testOptionsStandOnEitherSideOfTheCommand(): void
    {
        $ids = $this->publish(RecordFile::crash(), RecordFile::profile());
        $command = [Build::drain(), '--json', 'list', "--dir=$this->spool/", '--kind', 'CRASH'];
        $rows = $this->execute($command, env: ['POSIXLY_CORRECT' => '1'])->json();
        self::assertSame([$ids[0]], array_column($rows, 'id'));
    }

    public function testAMissingOrEmptySpoolPrintsNothing(): void
    {
        self::assertSame('', $this->execute([Build::drain(), '--dir', "$this->scratch/none"])->ok()->stdout);
        self::assertDirectoryDoesNotExist("$this->scratch/none");
        $this->area('pending');
        self::assertSame('', $this->drain()->ok()->stdout);
    }

    public function testMaxTakesTheOldestAndKeepDeliversNothing(): void
    {
        $ids = $this->publishMany(5);
        self::assertSame($ids, $this->peek());
        self::assertSame(array_slice($ids, 0, 2), self::ids($this->drain(['--max', '2'])->ok()->stdout));
        self::assertSame(array_slice($ids, 0, 2), $this->idsIn('history'));
        self::assertSame(array_slice($ids, 2), $this->idsIn('pending'));
    }

    public function testKindTakesItsRecordsAndTheCountOfThoseDropped(): void
    {
        [$crash, $killed, $profile, $lostCrashes, $lostProfiles] = $this->publish(
            RecordFile::crash(),
            RecordFile::killed(),
            RecordFile::profile(),
            RecordFile::dropped('crash', 1),
            RecordFile::dropped('profile', 2),
        );
        self::assertSame([$crash, $lostCrashes], $this->peek(['--kind', 'crash']));
        self::assertSame([$killed], $this->peek(['--kind', 'killed', '--max', '1']));
        self::assertSame([$profile, $lostProfiles], $this->peek(['--kind', 'profile']));
        self::assertSame([$lostCrashes, $lostProfiles], $this->peek(['--kind', 'dropped']));
        self::assertSame([$lostCrashes, $lostProfiles], $this->peek(['--service', 'other', '--root', '/other']));
    }

    public function testServiceIsComparedAfterTheSameCutAsTheStamp(): void
    {
        $long = 'x' . str_repeat('é', 200);
        [$shop, , , $cut] = $this->publish(...array_map(
            static fn ($service) => RecordFile::crash()->stamp(service: $service),
            ['shop', 'shop2', '', substr($long, 0, 253)],
        ));
        self::assertSame([$shop], $this->peek(['--service', 'shop']));
        self::assertSame([$cut], $this->peek(['--service', $long]));
    }

    public function testRootAddsUnnamedRecordsFromAnyReleaseFolder(): void
    {
        $app = "$this->scratch/app";
        $this->file('app/releases/20270102/artisan', '');
        symlink("$app/releases/20270102", "$app/current");
        symlink("$app/releases/20270102", "$this->scratch/live");
        [$named, $old, $other] = $this->publish(...array_map(static fn ($stamp) => RecordFile::crash()->stamp(...$stamp), [
            ['shop', '/elsewhere/index.php'],
            ['', "$app/releases/20261231/public/index.php"],
            ['blog', "$app/releases/20270102/artisan"],
            ['', "$app-two/releases/20270102/artisan"],
            ['', '/srv/releases/blog/artisan'],
            ['', ''],
        ]));
        foreach ([$app, "$app/", "$app/current", "$app/releases/20270102/", "$app/releases/7", 'live'] as $root) {
            self::assertSame([$named, $old], $this->peek(['--service', 'shop', '--root', $root]), $root);
        }
        self::assertSame([$old, $other], $this->peek(['--root', $app]));
        self::assertSame([], $this->peek(['--root', '/srv/releases/shop']));
    }

    public function testWithoutDirBothPlacesAreReadAndAnUntrustedOneBlocksNothing(): void
    {
        $this->requireWrapper(['unshare', '-m']);
        $uid = self::uid();
        $default = RecordFile::crash()->publish("$this->scratch/var/cbox-telemetry")->id;
        $fallback = RecordFile::crash()->publish("$this->scratch/tmp")->id;
        rename("$this->scratch/tmp/$uid", "$this->scratch/tmp/cbox-telemetry-$uid");
        link(Build::drain(), "$this->scratch/tmp/drain");
        $script = 'mount --bind var /var/spool && mount --bind tmp /tmp && exec /tmp/drain --keep';
        $drain = fn () => $this->execute(['unshare', '-m', 'sh', '-c', $script]);

        self::assertSame([$default, $fallback], self::ids($drain()->ok()->stdout));

        chmod("$this->scratch/var/cbox-telemetry/$uid", 0755);
        $result = $drain();
        self::assertSame([1, [$fallback]], [$result->exitCode, self::ids($result->stdout)]);
        self::assertHasAll($result->stderr, "/var/spool/cbox-telemetry/$uid", 'open to other users');
    }
}
