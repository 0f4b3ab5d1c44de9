<?php

declare(strict_types=1);

namespace Cbox\Tests\Drain;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\RecordFile;

final class SymbolsTest extends DrainTestCase
{
    private string $buildId;
    private int $start;
    private int $size;

    /** cbox-drain itself is the module, as binutils read it. */
    protected function setUp(): void
    {
        parent::setUp();
        $listing = $this->execute(['readelf', '--wide', '--notes', '--syms', Build::drain()])->stdout;
        if (!preg_match('/Build ID: (\w+)/', $listing, $id) || !preg_match('/: (\w+) +(\d+) FUNC .* main$/m', $listing, $main)) {
            self::markTestSkipped('Needs readelf, and a cbox-drain with symbols and a build id');
        }
        [$this->buildId, $this->start, $this->size] = [$id[1], hexdec($main[1]), (int) $main[2]];
    }

    private function stackFor(string $path, string $buildId): array
    {
        $frames = [[0, $this->start], [0, $this->start + $this->size], [0, $this->start]];
        $event = $this->eventOf(RecordFile::crash()->native($frames, [[$path, $buildId, 0x550000000000]]));
        return explode("\n", $event->attributes['crash.native_stack']);
    }

    public function testAMatchingFileNamesTheCallAndNotWhatFollowsIt(): void
    {
        $stack = $this->stackFor(Build::drain(), $this->buildId);
        self::assertSame(sprintf('#0 main at %s+0x%x (build id %s)', Build::drain(), $this->start, $this->buildId), $stack[0]);
        self::assertStringStartsWith('#1 main at ', $stack[1]);
        self::assertStringStartsNotWith('#2 main at ', $stack[2]);
    }

    public function testAnotherBuildOrAnythingButAnElfFileGivesOnlyTheOffset(): void
    {
        posix_mkfifo("$this->scratch/fifo", 0600);
        $paths = ["$this->scratch/fifo", $this->scratch, $this->file('text', 'no ELF'), "$this->scratch/gone"];
        foreach ([Build::drain() => 'abcdef'] + array_fill_keys($paths, $this->buildId) as $path => $id) {
            self::assertSame(sprintf('#0 %s+0x%x (build id %s)', $path, $this->start, $id), $this->stackFor($path, $id)[0]);
        }
    }

    public function testADebugFileIsFoundByItsBuildId(): void
    {
        $wrapper = $this->requireWrapper(['unshare', '-m']);
        $layer = "$this->scratch/lib";
        $debug = $this->file('lib/debug/.build-id/' . substr_replace($this->buildId, '/', 2, 0) . '.debug', '');
        $this->execute(['objcopy', '--only-keep-debug', Build::drain(), $debug])->ok();
        $script = "mount -t overlay -o lowerdir=$layer:/usr/lib none /usr/lib && exec \"\$@\"";
        $wrapper = $this->requireWrapper([...$wrapper, 'sh', '-c', $script, 'sh']);

        $this->publish(RecordFile::crash()->native([[0, $this->start]], [['/gone', $this->buildId, 0]]));
        self::assertStringStartsWith('#0 main at /gone', $this->events(wrapper: $wrapper)[0]->attributes['crash.native_stack']);
    }

    public function testNoDebuginfodServerIsAsked(): void
    {
        $server = stream_socket_server('tcp://127.0.0.1:0');
        $stripped = "$this->scratch/stripped";
        $this->execute(['strip', '-o', $stripped, Build::drain()])->ok();
        $this->publish(RecordFile::crash()->native([[0, $this->start]], [[$stripped, $this->buildId, 0]]));
        $env = ['DEBUGINFOD_URLS' => 'http://' . stream_socket_get_name($server, false), 'HOME' => $this->scratch];

        self::assertStringStartsWith("#0 $stripped+", $this->events(env: $env)[0]->attributes['crash.native_stack']);
        self::assertFalse(@stream_socket_accept($server, 0));
    }
}
