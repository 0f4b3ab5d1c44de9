<?php

declare(strict_types=1);

namespace Cbox\Tests\Export;

use Cbox\Tests\Support\RecordFile;

/** Other people's tools read the exports, and find what the folded stacks say. */
final class ReadersTest extends ExportTestCase
{
    private const ALL = ['--kind', 'profile'];

    /** A real profile, a recursive one, a hostile one, and a random tree with another period. */
    private function publishProfiles(): void
    {
        $this->php('function down($n) { for ($i = 0; $i < 20000; $i++) { md5("$i"); } $n ? down($n - 1) : usleep(30000); }
            cbox_telemetry_begin(["period_us" => 1000]); down(8); cbox_telemetry_finish(0);', ['cbox_telemetry.profiler.slow_ms' => 0])->ok();
        self::assertStringContainsString('down;down;down;usleep', $this->export('folded'));

        mt_srand(4);
        $this->publish(self::recursive(), self::hostile(), RecordFile::profile()->totals(periodNs: 333_333)
            ->frames(array_map(static fn ($n) => ["f$n", '/srv/' . $n % 3 . '.php', $n], range(0, 11)))
            ->nodes(array_map(static fn ($n) => [mt_rand(intdiv($n, 2), $n), mt_rand(0, 11), mt_rand(0, 3), mt_rand(0, 1) * $n], range(0, 299))));
    }

    /** @return array{int, array<string, int>, array<string, int>} The total, and each function's own and inclusive time */
    private function expected(string $clock): array
    {
        $stacks = $this->folded('--clock', $clock, ...self::ALL);
        $own = $inclusive = [];
        foreach ($stacks as $stack => $ns) {
            $names = str_replace('\x3b', ';', explode(';', $stack));
            $own[end($names)] = ($own[end($names)] ?? 0) + $ns;
            foreach (array_unique($names) as $name) {
                $inclusive[$name] = ($inclusive[$name] ?? 0) + $ns;
            }
        }
        return [array_sum($stacks), $own, $inclusive];
    }

    public function testGoToolPprofAgrees(): void
    {
        $this->publishProfiles();

        foreach ([['wall', 'wall'], ['cpu', 'cpu'], ['wait', 'wait'], ['wall', 'cpu'], ['wall', 'wait']] as [$clock, $shown]) {
            $file = $this->file('profile.pb.gz', $this->export('pprof', '--clock', $clock, ...self::ALL));
            $index = $clock === $shown ? [] : ["-sample_index=$shown"];
            $report = $this->pprof('-top', '-unit=ns', '-nodefraction=0', ...[...$index, $file]);

            self::assertSame(1, preg_match("/^Type: $shown$.* of (\\d+)ns total/ms", $report, $total), $report);
            preg_match_all('/^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+%  (.*)$/m', $report, $rows);
            $byName = static fn ($column) => array_filter(array_combine($rows[3], array_map('intval', $column)));
            self::assertEquals($this->expected($shown), [(int) $total[1], $byName($rows[1]), $byName($rows[2])]);
        }
    }

    public function testCallgrindAnnotateAgreesUnderRecursion(): void
    {
        $this->requireProgram('callgrind_annotate');
        $this->publishProfiles();

        foreach ([['wall', 'Wall'], ['cpu', 'CPU'], ['wait', 'Wait'], ['wall', 'Wait']] as [$clock, $event]) {
            $file = $this->file('callgrind.out', $this->export('callgrind', '--clock', $clock, ...self::ALL));
            [$total, $own, $inclusive] = $this->expected(strtolower($event));

            foreach (['no' => $own, 'yes' => $inclusive + ['<all>' => $total]] as $mode => $expected) {
                $options = ['--auto=no', '--threshold=100', '--show-percs=no', "--show=$event", "--sort=$event", "--inclusive=$mode"];
                $report = str_replace(',', '', $this->execute(['callgrind_annotate', ...$options, $file])->ok()->stdout);

                self::assertMatchesRegularExpression("/^ *$total +PROGRAM TOTALS$/m", $report);
                preg_match_all('/^ *(\d+) +[^:\n]*:(.*)$/m', $report, $rows);
                $found = array_filter(array_combine($rows[2], array_map('intval', $rows[1])));

                // A function in the middle of a loop loses the calls that moved under a cycle, and nothing of its own.
                foreach ($mode === 'yes' ? preg_grep('/^(f\d+|visit)$/', array_keys($expected)) : [] as $name) {
                    $ns = $found[$name] ?? 0;
                    self::assertTrue($ns >= ($own[$name] ?? 0) && $ns <= $expected[$name], "$name has $ns");
                    $expected[$name] = $ns;
                }
                foreach (preg_grep('/^<CYCLE /', array_keys($found)) as $cycle) {
                    self::assertTrue($mode === 'yes' && $found[$cycle] <= $found[substr($cycle, 7, -1)], $cycle);
                    unset($found[$cycle]);
                }
                self::assertEquals(array_filter($expected), $found);
            }
        }
    }

    public function testTheFlameGraphAgrees(): void
    {
        $this->publishProfiles();
        foreach (['wall', 'cpu', 'wait'] as $clock) {
            $stacks = $this->folded('--clock', $clock, ...self::ALL);
            $boxes = self::boxes($this->export('svg', '--clock', $clock, ...self::ALL));
            self::assertSame(array_sum($stacks), (int) array_shift($boxes)->getAttribute('data-ns'));

            $path = $own = [];
            foreach ($boxes as $box) {
                $caller = array_slice($path, 0, $box->getAttribute('y') / $box->getAttribute('height') - 1);
                $path = [...$caller, str_replace(';', '\x3b', strtok($box->firstChild->textContent, "\n"))];
                foreach ([implode(';', $path) => 1, implode(';', $caller) => -1] as $stack => $sign) {
                    $own[$stack] = ($own[$stack] ?? 0) + $sign * (int) $box->getAttribute('data-ns');
                }
            }
            unset($own['']);
            self::assertEquals($stacks, array_filter($own));
        }
    }
}
