<?php

declare(strict_types=1);

namespace Cbox\Tests\Export;

use Cbox\Tests\Drain\DrainTestCase;
use Cbox\Tests\Support\RecordFile;

abstract class ExportTestCase extends DrainTestCase
{
    protected const MS = 1_000_000;

    protected const HOSTILE_NAMES = [
        '</text></title><script>window.ran=1</script>',
        ']]><image href="x" onerror="window.ran=1"/>&amp;',
        "a;b\nc 99\r\nfn=(1) x\0\e[2J",
        "\xff\xc0\u{fffe}\u{202e}é",
        '(1) x',
        '',
    ];

    /** 100 ms of CPU and 300 ms of waiting. walk() calls itself, directly and through visit(). */
    protected static function recursive(string $root = '/srv/app'): RecordFile
    {
        return RecordFile::profile()->unit(name: 'GET /tree')->totals(samples: 100, waitNs: 300 * self::MS)
            ->frames([['{main}', "$root/index.php", 1], ['App\Tree::walk', "$root/Tree.php", 7], ['visit', "$root/Tree.php", 20], ['usleep'], ['md5']])
            ->nodes([[0, 0, 10], [1, 1, 20], [2, 1, 5], [3, 2, 15], [4, 1, 10], [5, 3, 0, 200 * self::MS], [1, 4, 40], [1, 3, 0, 100 * self::MS]]);
    }

    /** Each name has 1 ms of CPU, and is its own file's name too. */
    protected static function hostile(): RecordFile
    {
        return RecordFile::profile()->unit(name: implode(self::HOSTILE_NAMES))
            ->frames(array_map(static fn ($name) => [$name, $name, 1], self::HOSTILE_NAMES))
            ->nodes(array_map(static fn ($frame) => [0, $frame, 1], array_keys(self::HOSTILE_NAMES)));
    }

    protected function export(string $format, string ...$args): string
    {
        return $this->drain(['export', '--format', $format, ...$args])->ok()->stdout;
    }

    /** @return array<string, int> Nanoseconds by stack */
    protected function folded(string ...$args): array
    {
        $stacks = [];
        foreach (explode("\n", rtrim($this->export('folded', ...$args), "\n")) as $line) {
            self::assertSame(1, preg_match('/\A(.+) (\d+)\z/', $line, $parts), $line);
            $stacks[$parts[1]] = ($stacks[$parts[1]] ?? 0) + (int) $parts[2];
        }
        return $stacks;
    }

    /** @return list<\DOMElement> The boxes of a well-formed flame graph, the root first */
    protected static function boxes(string $svg): array
    {
        $document = new \DOMDocument();
        self::assertTrue($document->loadXML($svg));
        return iterator_to_array((new \DOMXPath($document))->query('//*[@data-ns]'));
    }

    protected function pprof(string ...$args): string
    {
        $go = getenv('CBOX_GO') ?: self::markTestSkipped('needs CBOX_GO, the path of go');
        // Go builds the tool on first use, so its cache has to outlast the test.
        $env = ['HOME' => getenv('HOME') ?: $this->scratch, 'GOTOOLCHAIN' => 'local', 'CGO_ENABLED' => '0'];
        return $this->execute([$go, 'tool', 'pprof', ...$args], 300, env: $env)->ok()->stdout;
    }

    protected function requireProgram(string $name): void
    {
        if ($this->execute(['sh', '-c', 'command -v "$0"', $name])->exitCode !== 0) {
            self::markTestSkipped("needs $name on the PATH");
        }
    }
}
