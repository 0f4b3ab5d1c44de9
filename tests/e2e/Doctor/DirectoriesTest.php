<?php

declare(strict_types=1);

namespace Cbox\Tests\Doctor;

use Cbox\Tests\Support\Build;

final class DirectoriesTest extends DoctorTestCase
{
    public function testFullDiskIsNamedAndSoIsWhatItDropped(): void
    {
        $fpm = $this->serve();
        $this->shell('! dd if=/dev/zero of=/var/spool/filler bs=64k 2>/dev/null');
        $this->recordSlowRequests($fpm, 2);

        $found = $this->doctor(['disk-full', 'dropped']);
        self::assertSays("the disk of $this->own is full", $found['disk-full']);

        $this->shell('rm /var/spool/filler');
        $this->cboxDrain()->ok();
        self::assertSame('note', $this->doctor([])['dropped']['level']);
    }

    public function testDiskThatWasFullBeforeTheWorkerStarted(): void
    {
        $this->shell('! dd if=/dev/zero of=/var/spool/filler bs=64k 2>/dev/null');
        $this->serve();

        $this->doctor(['disk-full', 'no-slot']);
        $this->doctor(['disk-full', 'no-directory'], user: null);
    }

    public function testBaseThatThePoolCannotWriteTo(): void
    {
        $this->shell('chmod 755 ' . self::BASE);
        $this->serve(ini: ['cbox_telemetry.crash.dir' => self::BASE]);

        $found = $this->doctor(['unwritable', 'no-slot'], ['--dir', self::BASE]);
        self::assertSays('user nobody cannot write to ' . self::BASE . ': Permission denied', $found['unwritable']);
        self::assertSays('--user nobody', $this->doctor(['no-directory'], user: null)['no-directory']);
    }

    public function testBaseThatThePoolCannotCreate(): void
    {
        $base = '/var/spool/missing/base';
        $this->cliIni('');
        $this->serve(['php_admin_value[cbox_telemetry.crash.dir]' => $base]);

        $found = $this->doctor(['missing', 'no-slot', 'cli-not-loaded'], ['--dir', "$base/"]);

        self::assertSays("$base does not exist, and user nobody cannot create it", $found['missing']);
    }

    public function testReadOnlyFileSystem(): void
    {
        $this->shell('mount -o remount,bind,ro /var/spool');

        self::assertSays(self::BASE . ' is on a read-only file system', $this->doctor(['read-only'])['read-only']);
    }

    public function testBaseThatIsReadOnlyForTheServiceAlone(): void
    {
        $this->serve(
            ini: ['cbox_telemetry.crash.dir' => self::BASE],
            wrapper: $this->service('mount -o remount,bind,ro /var/spool'),
        );

        self::assertSays('ReadWritePaths', $this->doctor(['read-only'])['read-only']);
    }

    public function testReadOnlyBaseIsNamedAsWhyRecordsWentToAPrivateTmp(): void
    {
        $this->serve(wrapper: $this->service($this->newTmp() . '; mount -o remount,bind,ro /var/spool'));

        $this->doctor(['read-only'], user: null);
    }

    /** @dataProvider untrusted */
    public function testUntrustedDirectoryIsNamedWithTheReason(string $spoil, string $reason): void
    {
        $this->shell('cd /var/spool; ' . $spoil);

        self::assertSays($reason, $this->doctor(['untrusted'])['untrusted']);
    }

    public static function untrusted(): array
    {
        $own = 'cbox-telemetry/$(id -u nobody)';
        return [
            'not sticky' => ['chmod -t cbox-telemetry', 'not sticky'],
            'a symlink' => ['mv cbox-telemetry real; ln -s real cbox-telemetry', 'it is a symlink'],
            'a file' => ['rmdir cbox-telemetry; touch cbox-telemetry', 'it is not a directory'],
            'taken by another user' => ["install -d -o daemon $own", 'belongs to another user'],
            'open to others' => ["install -d -o nobody -m 755 $own", 'mode must be 0700'],
        ];
    }

    public function testBaseThatCannotBeListedIsNoProblem(): void
    {
        $this->shell('chmod 1733 ' . self::BASE);

        self::assertArrayHasKey('empty', $this->doctor([]));
    }

    public function testFallbackWorksAndIsPointedOut(): void
    {
        $this->shell('rmdir ' . self::BASE);
        $this->serve();

        $found = $this->doctor([]);

        self::assertSays('records go to /tmp/cbox-telemetry-' . self::uid('nobody'), $found['fallback']);
        self::assertSame('fpm-fcgi', $found['recording']['sapi']);
    }

    public function testPrivateTmpHidesTheFallback(): void
    {
        $this->shell('rmdir ' . self::BASE);
        $this->serve(wrapper: $this->service($this->newTmp()));

        foreach (['nobody', null] as $user) {
            $finding = $this->doctor(['private-tmp'], user: $user)['private-tmp'];
            self::assertSays('"php-fpm: pool www" of user nobody has a /tmp of its own', $finding);
        }
    }

    public function testPrivateTmpHidesABaseUnderTmp(): void
    {
        $this->shell('mkdir -m 1777 "/tmp/our records"');
        $ini = ['cbox_telemetry.crash.dir' => '/tmp/our records'];
        $this->serve(ini: $ini, wrapper: $this->service($this->newTmp()));
        $this->cliIni('extension=' . Build::extension() . "\ncbox_telemetry.crash.dir=/tmp/our records");

        $this->doctor(['private-tmp'], ['--dir', '/tmp/our records']);
        $this->doctor(['private-tmp'], ['--dir', '/tmp/our records'], user: null);
    }

    public function testPrivateTmpIsHarmlessWithTheInstalledBase(): void
    {
        $this->serve(wrapper: $this->service($this->newTmp()));

        self::assertArrayHasKey('recording', $this->doctor([]));
        self::assertArrayHasKey('recording', $this->doctor([], user: null));
    }
}
