<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Export\ExportTestCase;
use Cbox\Tests\Support\RecordFile;

/** show, export and diff on traces, and the worked example. */
final class ReadingTest extends ExportTestCase
{
    /** walk() calls itself, and it calls md5(). */
    private static function walk(string $root = '/srv/releases/1', int $line = 7, int $hashes = 10, string $leaf = 'usleep'): RecordFile
    {
        return RecordFile::trace()->frames([['{main}', "$root/job.php", 1], ['walk', "$root/tree.php", $line], ['md5'], [$leaf]])->nodes([
            [0, 0, self::MS, 1],
            [1, 1, 2 * self::MS, 1, 4096, 4096],
            [2, 1, 3 * self::MS, 4, 0, 0, 1024],
            [3, 2, $hashes * self::MS, $hashes],
            [1, 3, 4 * self::MS, 2],
        ]);
    }

    public function testTheWorkedExampleGivesTheDocumentedGraph(): void
    {
        $script = $this->script(file_get_contents(__DIR__ . '/../../../examples/recursion.php'), 'examples/recursion.php');
        $this->php($script, ['cbox_telemetry.tracer.enabled' => 1])->ok();
        $graph = Graph::fromCallgrind(file_get_contents($file = "$this->scratch/callgrind.out.recursion"));

        $page = file_get_contents(__DIR__ . '/../../../docs/tracing.md');
        self::assertSame(8, preg_match_all('/^\| `(.+)` \| `(.+)` \| (\d+) \| (\d+) \|$/m', $page, $rows, PREG_SET_ORDER));
        foreach ($rows as [, $caller, $callee, $calls, $ms]) {
            $documented["$caller > $callee"] = (int) $calls;
            self::assertGreaterThanOrEqual($ms * self::MS, $graph->edges[$caller][$callee]['time']);
        }
        self::assertEquals($documented, $graph->shape());

        $this->requireProgram('callgrind_annotate');
        foreach (['no' => $graph->own, 'yes' => $graph->inclusive] as $mode => $costs) {
            $options = ['--auto=no', '--threshold=100', '--show-percs=no', '--show=time', '--sort=time', "--inclusive=$mode"];
            // Elsewhere than above the script, since it takes its own folder off some paths and not off others.
            $report = $this->execute(['env', '-C', $this->spool, 'callgrind_annotate', ...$options, $file])->ok()->stdout;

            preg_match_all('/^ *(\d+) +(?:[^:\n]*:)?(.*)$/m', str_replace(',', '', $report), $rows);
            $expected = array_map(static fn ($cost) => $cost['time'], $costs + ['PROGRAM TOTALS' => $graph->inclusive['{main}']]);
            self::assertEquals(array_filter($expected), array_filter(array_combine($rows[2], array_map('intval', $rows[1]))));
        }
    }

    public function testShowHasTheFunctionTableTheClockAndTheOverhead(): void
    {
        $this->publish(self::walk());
        $text = $this->drain(['show', '--max', '2'])->ok()->stdout;

        self::assertHasAll($text, '18, to 4 functions', 'tsc; the times below are less 9.5 ns', 'and 2 more');
        self::assertMatchesRegularExpression('~^ +5 +15(\.0+)? ms +5(\.0+)? ms +\+?3\S* KiB +\+?4\S* KiB +walk at /srv/releases/1/tree.php:7$~m', $text);
        $shown = $this->drain(['show', '--json'])->json();
        self::assertSame(['md5', 'walk', 'usleep', '{main}'], array_column($shown['functions'], 'function'));
        self::assertEquals(
            ['function' => 'walk', 'file' => '/srv/releases/1/tree.php', 'line' => 7, 'calls' => 5, 'inclusive_ns' => 15 * self::MS,
                'exclusive_ns' => 5 * self::MS, 'memory_bytes' => 3072, 'peak_bytes' => 4096],
            $shown['functions'][1],
        );
    }

    public function testTheClockIsTheTscOnlyWhereTheKernelUsesIt(): void
    {
        $source = '/sys/devices/system/clocksource/clocksource0/current_clocksource';
        $hasTsc = php_uname('m') === 'x86_64' && @file_get_contents($source) === "tsc\n";
        foreach ([$hasTsc ? 'tsc' : 'clock_gettime', 'clock_gettime'] as $run => $clock) {
            $wrapper = $run === 0 ? [] : $this->mountNamespace("mount --bind {$this->file('source', "hpet\n")} $source");
            $this->php('usleep(20000);', env: ['CBOX_TRACE' => '1'], wrapper: $wrapper)->ok();

            $shown = $this->drain(['show', '--json'])->json();
            $slept = array_column($shown['functions'], 'exclusive_ns', 'function')['usleep'];
            self::assertSame([$clock, true], [$shown['clock'], $shown['overhead_ns'] > 0]);
            self::assertTrue($slept >= 19.9 * self::MS && $slept <= ($shown['duration_ms'] + 1) * self::MS, "$slept");
        }
    }

    public function testEveryExportHasTheSumOfTheTraces(): void
    {
        $ids = $this->publish(self::walk(), self::walk('/srv/releases/2', hashes: 30));
        $stacks = ['{main}' => 2, '{main};usleep' => 8, '{main};walk' => 4, '{main};walk;walk' => 6, '{main};walk;walk;md5' => 40];
        $graph = Graph::fromCallgrind($this->export('callgrind', ...$ids));

        self::assertSame(array_map(static fn ($ms) => $ms * self::MS, $stacks), $this->folded(...$ids));
        self::assertEquals(['{main} > <CYCLE walk>' => 2, '<CYCLE walk> > walk' => 10, 'walk > md5' => 40, '{main} > usleep' => 4], $graph->shape());
        self::assertSame([60 * self::MS, 8192, 8192, 2048, 10240, 1], array_values($graph->inclusive['{main}']));
        self::assertSame('60000000', self::boxes($this->export('svg', ...$ids))[0]->getAttribute('data-ns'));

        $report = $this->pprof('-top', '-unit=ms', $this->file('trace.pb.gz', $this->export('pprof', ...$ids)));
        self::assertMatchesRegularExpression('/^Type: wall$.* of 60ms total.*^ +10ms .* 50ms +\S+ +walk$/ms', $report);
    }

    public function testDiffFollowsAFunctionToAnotherLineAndRelease(): void
    {
        $ids = $this->publish(self::walk(), self::walk('/srv/releases/2', 9, 30, 'sleep'));
        $diff = $this->drain(['diff', '--json', ...$ids])->json();

        $calls = array_map(static fn ($row) => [$row['before']['calls'] ?? null, $row['after']['calls'] ?? null], array_column($diff['functions'], null, 'function'));
        self::assertSame([20 * self::MS, 40 * self::MS, 'md5'], [$diff['before_ns'], $diff['after_ns'], array_key_first($calls)]);
        self::assertEquals(['md5' => [10, 30], 'usleep' => [2, null], 'sleep' => [null, 2], 'walk' => [5, 5], '{main}' => [1, 1]], $calls);
        self::assertHasAll($this->drain(['diff', ...$ids])->ok()->stdout, '(+100.0%)', '10 -> 30', '(gone) usleep', '(new) sleep', 'tree.php:9');
        self::assertHasAll($this->drain(['diff', $ids[0], $ids[0]])->ok()->stdout, 'No function has changed');
    }

    public function testDiffFollowsAClosureAndAnIncludeToAnotherRelease(): void
    {
        $trace = static fn (string $file) => RecordFile::trace()
            ->frames([['{main}'], ["require($file)", $file, 1], ["{closure}$file:3", $file, 3]])
            ->nodes([[0, 0, 1, 1], [1, 1, 2, 1], [2, 2, 3, 1]]);
        $ids = $this->publish($trace('/srv/releases/1/a.php'), $trace('/srv/releases/2/a.php'));
        self::assertSame([], $this->drain(['diff', '--json', ...$ids])->json()['functions']);
    }

    public function testDiffComparesProfilesOnOneClockAndKeepsNamesHarmless(): void
    {
        $ids = $this->publish(self::recursive(), self::hostile());
        $diff = $this->drain(['diff', '--json', '--clock', 'cpu', ...$ids])->json();

        self::assertSame([100 * self::MS, 6 * self::MS], [$diff['before_ns'], $diff['after_ns']]);
        self::assertEquals(['inclusive_ns' => 40 * self::MS, 'exclusive_ns' => 40 * self::MS], $diff['functions'][0]['before']);
        self::assertHarmless($this->drain(['diff', ...$ids])->ok()->stdout);
    }

    public function testATagStaysOneLineOfText(): void
    {
        $tags = var_export([...self::HOSTILE_NAMES, str_repeat('é', 9000)], true);
        $this->php("web3tracer_enable(); foreach ($tags as \$tag) web3tracer_tag(\$tag); web3tracer_disable('out');", env: ['CBOX_TRACE' => '1'])->ok();

        self::assertCount(7, Graph::fromCallgrind(file_get_contents("$this->scratch/out"))->edges['{main}']);
        self::assertHarmless($this->drain(['show'])->ok()->stdout);
    }

    public function testWhatCannotBeDoneIsNamed(): void
    {
        [$trace, $profile, $crash] = $this->publish(self::walk(), self::recursive(), RecordFile::crash());
        $cases = [
            [1, 'cannot be compared', ['diff', $trace, $profile]],
            [1, 'is a crash record', ['diff', $trace, $crash]],
            [1, 'no record', ['diff', str_repeat('0', 32), $trace]],
            [1, 'only wall time', ['diff', '--clock', 'cpu', $trace, $trace]],
            [2, 'diff needs the ids of two records', ['diff', $trace]],
            [1, 'cannot be merged', ['export', '--format', 'svg', $trace, $profile]],
            [1, 'only wall time', ['export', '--format', 'svg', '--clock', 'wait', $trace]],
        ];
        foreach ($cases as [$status, $why, $args]) {
            $result = $this->drain($args);
            self::assertSame([$status, ''], [$result->exitCode, $result->stdout], $why);
            self::assertStringContainsString($why, $result->stderr);
        }
    }
}
