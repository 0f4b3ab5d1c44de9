<?php

declare(strict_types=1);

namespace Cbox\Tests\Fpm;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Fpm;

/** With no directory set. Each test has a /var/spool and a /tmp of its own, so the machine's are not touched. */
final class DefaultPlaceTest extends FpmTestCase
{
    private const BASE = '/var/spool/cbox-telemetry';

    public function testRecordsSurviveARestartWithAPrivateTmp(): void
    {
        $this->install();
        $fpm = $this->serveIn($this->view('private-tmp'));
        self::assertSame(self::BASE . '/' . self::uid('nobody'), $this->statusOf($fpm)['spool_path']);
        $this->crashWorker($fpm);
        $fpm->stop();

        $this->crashWorker($this->serveIn($this->view('next-private-tmp')));

        self::assertSame(['crash.recorded', 'crash.recorded'], array_column($this->eventsIn($this->view()), 'name'));
    }

    public function testWithoutTheInstalledBaseEachUserGetsADirectoryInTmp(): void
    {
        $view = $this->view();
        $fpm = $this->serveIn($view);

        $status = $this->statusOf($fpm);
        $this->crashWorker($fpm);

        self::assertSame(['/tmp/cbox-telemetry-' . self::uid('nobody'), 'ready'], [
            $status['spool_path'],
            $status['spool_status'],
        ]);
        self::assertSame(0700, fileperms($this->scratch . $status['spool_path']) & 07777);
        self::assertDirectoryDoesNotExist($this->scratch . self::BASE);
        self::only('crash.recorded', $this->eventsIn($view));
    }

    public function testDirectoryThatAnotherUserOwnsIsPassedOver(): void
    {
        $this->install();
        $taken = $this->scratch . self::BASE . '/' . self::uid('nobody');
        self::makeSharedDirectory($taken);
        chown($taken, 'daemon');
        $view = $this->view();
        $fpm = $this->serveIn($view);

        $this->crashWorker($fpm);

        self::assertSame('/tmp/cbox-telemetry-' . self::uid('nobody'), $this->statusOf($fpm)['spool_path']);
        self::assertSame([], glob("$taken/*"));
        $drained = $this->execute([Build::drain()], user: 'nobody', wrapper: $view);
        self::only('crash.recorded', Event::fromLines($drained->stdout));
    }

    public function testDrainReadsBothPlaces(): void
    {
        $view = $this->view();
        $this->crashWorker($this->serveIn($view));
        $this->install();
        $this->crashWorker($this->serveIn($view));

        self::assertCount(1, glob($this->scratch . self::BASE . '/*/pending/*'));
        self::assertCount(2, $this->eventsIn($view));
    }

    protected function setUp(): void
    {
        parent::setUp();
        $this->requireRoot();
        mkdir("$this->scratch/var/spool", 0755, true);
    }

    /** As `make install` does. */
    private function install(): void
    {
        self::makeSharedDirectory($this->scratch . self::BASE);
    }

    /** A wrapper under which /var/spool and /tmp are folders of the scratch folder. The tests' files stay in place. */
    private function view(string $tmp = 'tmp'): array
    {
        $root = Build::root();
        $tmp = self::makeSharedDirectory("$this->scratch/$tmp");
        $mountPoint = "$tmp/" . basename($root);
        mkdir($mountPoint);
        return $this->mountNamespace(
            "mount --bind $this->scratch/var/spool /var/spool; mount --bind $root $mountPoint; mount --rbind $tmp /tmp",
        );
    }

    private function serveIn(array $view): Fpm
    {
        return $this->serve(['www' => self::poolOf('nobody')], ['cbox_telemetry.crash.dir' => null], wrapper: $view);
    }

    private function eventsIn(array $view): array
    {
        return Event::fromLines($this->execute([Build::drain()], user: 'nobody', wrapper: $view)->ok()->stdout);
    }
}
