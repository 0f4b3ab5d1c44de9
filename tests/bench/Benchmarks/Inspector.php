<?php

declare(strict_types=1);

namespace Cbox\Bench\Benchmarks;

use Cbox\Bench\Support\Estimate;
use Cbox\Bench\Support\Lab;
use Cbox\Bench\Support\Process;
use Cbox\Bench\Support\Report;
use Cbox\Tests\Support\RecordFile;

require_once __DIR__ . '/../../e2e/Support/RecordFile.php';

/** How long the inspector's views take to open in Chromium, from the click to the frame that shows them. */
final class Inspector
{
    private const RECORDS = 10_000;
    private const NODES = 100_000;
    private const FUNCTIONS = 5000;
    private const TARGET_MS = 300;

    public static function run(Lab $lab): void
    {
        mkdir($lab->spool, 0700);
        for ($i = 2; $i < self::RECORDS; $i++) {
            RecordFile::capture("https://shop.test/orders/$i?page=2")->publish($lab->spool, 'history');
        }
        self::large(1)->publish($lab->spool, 'history');
        self::large(2)->publish($lab->spool, 'history');

        $start = hrtime(true);
        $server = new Process([$lab->drain, 'inspect', '--dir', $lab->spool]);
        $address = trim($server->lines()->current());
        $startMs = (hrtime(true) - $start) / 1e6;

        putenv('CBOX_NODE_DIR=' . dirname($lab->drain, 2) . '/tests/results');
        $script = dirname(__DIR__) . '/scripts/inspector.mjs';
        $views = json_decode(Process::output(['node', $script, $address, (string) $lab->scaled(10)]), true);

        Report::title(sprintf('Inspector: %d records, two with %d paths to %d functions', self::RECORDS, self::NODES, self::FUNCTIONS));
        Report::row('start of the server', sprintf('%.0f ms', $startMs), 'once');
        foreach ($views as $view => $times) {
            $time = Estimate::of($times);
            Report::row($view, $time->format('ms', 0), 'target ' . self::TARGET_MS . " ms: {$time->judgeAtMost(self::TARGET_MS)}");
        }
    }

    /** A deep trunk, as middleware makes, and a bushy crown. The seed changes only the costs. */
    private static function large(int $seed): RecordFile
    {
        $frames = array_map(
            static fn (int $n): array => ["Vendor\\Package\\Service$n::handle", "/srv/shop/vendor/package/src/Service$n.php", $n],
            range(1, self::FUNCTIONS),
        );
        $nodes = [];
        mt_srand($seed);
        for ($node = 1; $node <= self::NODES; $node++) {
            $parent = $node <= 60 ? $node - 1 : 60 + intdiv($node - 61, 3);
            $nodes[] = [$parent, $node * 7 % self::FUNCTIONS, mt_rand(100, 5000), mt_rand(1, 9), 0, mt_rand(0, 999)];
        }
        $query = static fn (int $n): array => ['#' => $n, 'SQL' => 'select * from orders where id = ?', 'Bindings' => [$n]];
        $tabs = [['plugin' => 'database', 'name' => 'Queries', 'rows' => array_map($query, range(1, 1000))]];

        return RecordFile::capture("https://shop.test/large/$seed", ['tabs' => $tabs])->frames($frames)->nodes($nodes);
    }
}
