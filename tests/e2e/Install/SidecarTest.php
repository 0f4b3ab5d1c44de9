<?php

declare(strict_types=1);

namespace Cbox\Tests\Install;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\Receiver;
use Cbox\Tests\Support\TestCase;

/** The layout of examples/kubernetes/sidecar.yaml: two pid namespaces, one uid, one volume, a read-only root. */
final class SidecarTest extends TestCase
{
    private string $volume;

    private string $manifest;

    /** @dataProvider volumeModes */
    public function testRecordsCrossAnEmptyDirToTheSidecar(int $mode): void
    {
        $this->requireRoot();
        $this->manifest = file_get_contents(__DIR__ . '/../../../examples/kubernetes/sidecar.yaml');
        $this->volume = "$this->scratch/volume";
        mkdir($this->volume);
        chgrp($this->volume, (int) $this->value('runAsGroup: (\d+)'));
        chmod($this->volume, $mode);
        $receiver = new Receiver($this->scratch, $this->start(...));
        $command = explode(', ', $this->value('command: \[cbox-drain, (.*), ".*"\]'));
        $dir = $this->value('crash\.dir=(.*)');

        // A sidecar starts first, before the base exists.
        $sidecar = $this->start([Build::drain(), ...$command, $receiver->url], wrapper: $this->container());
        $php = $this->startPhp(
            'cbox_telemetry_begin(); cbox_telemetry_finish(0); cbox_telemetry_begin(); echo "up"; fgets(STDIN);'
                . 'fault_null_dereference();',
            ['cbox_telemetry.crash.dir' => $dir, 'cbox_telemetry.profiler.slow_ms' => 0],
            [Build::fixture('faults')],
            wrapper: $this->container(),
        );
        $php->waitForOutput('up');
        $sidecar->waitUntil(fn () => count($receiver->events()) === 1, 'the slow unit');

        $doctor = ['env', 'PATH=/nowhere', Build::drain(), 'doctor', '--dir', $dir];
        $report = $this->execute($doctor, wrapper: $this->container())->ok()->stdout;
        self::assertStringContainsString('is recording', $report);

        $php->wait();
        $sidecar->waitUntil(fn () => count($receiver->events()) === 2, 'the crash');
        self::assertSame('crash.recorded', $receiver->events()[1]->name);
        self::assertSame('', $sidecar->stderr());
    }

    public static function volumeModes(): array
    {
        return ['plain' => [0777], 'with fsGroup' => [02777]];
    }

    private function value(string $pattern): string
    {
        self::assertSame(1, preg_match("/$pattern/", $this->manifest, $match), $pattern);
        return str_replace('/telemetry', $this->volume, $match[1]);
    }

    private function container(): array
    {
        $uid = $this->value('runAsUser: (\d+)');
        $mounts = "mount --bind $this->volume $this->volume; mount -o remount,bind,ro /;"
            . '! mountpoint -q /tmp || mount -o remount,bind,ro /tmp';
        return $this->requireWrapper([
            ...['unshare', '--mount', '--pid', '--fork', '--mount-proc', 'sh', '-ec', "$mounts; exec \"\$@\"", 'sh'],
            ...['setpriv', "--reuid=$uid", "--regid=$uid", '--clear-groups', '--no-new-privs'],
        ]);
    }
}
