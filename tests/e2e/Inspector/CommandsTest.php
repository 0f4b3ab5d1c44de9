<?php

declare(strict_types=1);

namespace Cbox\Tests\Inspector;

use Cbox\Tests\Drain\DrainTestCase;
use Cbox\Tests\Support\RecordFile;

/** Captures in the commands that read records. */
final class CommandsTest extends DrainTestCase
{
    private const DETAILS = [
        'request' => ['headers' => [['Accept', 'text/html']], 'body' => ['type' => '', 'size' => 0]],
        'response' => ['headers' => []],
        'variables' => ['_GET' => ['id' => 9007199254740993, 'nul' => "a\0b"]],
        'errors' => [
            ['level' => 'Warning', 'message' => 'Oops', 'file' => '/srv/a.php', 'line' => 3, 'count' => 2, 'plugin' => 'mine'],
            '[cut: 4 more]',
        ],
        'tabs' => [
            ['plugin' => 'database', 'name' => 'Queries', 'rows' => [['SQL' => 'select ?', 'Bindings' => [1]], ['SQL' => 'commit']]],
            ['plugin' => 'laravel', 'name' => 'Route', 'rows' => ['name' => 'cart.pay']],
        ],
    ];

    public function testListNamesTheRequestAndFindsItByKindAndUrl(): void
    {
        $this->publish(RecordFile::crash());
        $id = $this->capture()->id;

        self::assertHasAll($this->drain(['list'])->ok()->stdout, 'capture  history', 'POST https://shop.test/pay gave 402 in 1.00 s');
        foreach ([['--kind', 'capture'], ['--name', 'test/PAY']] as $options) {
            $rows = $this->drain(['list', '--json', ...$options])->json();
            self::assertSame([[$id, 'POST', 'https://shop.test/pay', 402, null]], array_map(
                static fn ($row) => [$row['id'], $row['method'], $row['url'], $row['status'], $row['event']],
                $rows,
            ));
        }
    }

    public function testShowHasFunctionsOperationsErrorsAndTabs(): void
    {
        $this->capture();
        $json = $this->drain(['show', '--json'])->json();

        self::assertHasAll(
            $this->drain(['show', '--kind', 'capture'])->ok()->stdout,
            '7.0 ms user, 2.0 ms system',
            '4.0 MiB',
            'App\Cart::pay at /srv/Cart.php:9',
            'curl.exec: 1 call; DNS 1.0 ms',
            "Errors\n  Warning: Oops at /srv/a.php:3, 2 times, in the plugin mine\n  [cut: 4 more]\n",
            "Queries, from the plugin database\n  SQL: select ?; Bindings: [1]\n  SQL: commit\n",
            "Route, from the plugin laravel\n  name: cart.pay\n",
        );
        self::assertStringContainsString("Bindings: [1]\n  and 1 more", $this->drain(['show', '--max', '1'])->ok()->stdout);
        self::assertSame(self::DETAILS, array_intersect_key($json, self::DETAILS));
        self::assertSame(['App\Cart::pay' => 3, '{main}' => 1], array_column($json['functions'], 'calls', 'function'));
        self::assertSame(['dns' => 1_000_000], $json['operations'][0]['phases_ns']);
    }

    public function testDetailsOfAnyShapeCannotSteerTheTerminalOrHideTheRest(): void
    {
        $text = "\e[2J\u{202e}\r";
        $hostile = ['errors' => [['message' => $text], 1], 'tabs' => [null, ['name' => $text, 'rows' => [$text => [$text => [$text]]]]]];

        foreach ([$hostile, [1], '', '{"tabs": [', "\xff", str_repeat('[', 100_000)] as $details) {
            $id = RecordFile::capture("/$text", $details, $text)->publish($this->spool, 'history')->id;
            foreach ([['show', $id], ['show', $id, '--json']] as $args) {
                $result = $this->drain($args);
                self::assertSame([0, is_string($details)], [$result->status, str_contains($result->stderr, 'cannot be read')]);
                self::assertStringContainsString('{main}', $result->stdout);
                self::assertHarmless($result->stdout . $result->stderr);
            }
        }
        self::assertHarmless($this->drain(['list'])->ok()->stdout);
    }

    public function testCapturesAreExportedAndCompared(): void
    {
        [$before, $after] = [$this->capture()->id, $this->capture(calls: 5)->id];
        $folded = $this->drain(['export', '--format', 'folded', '--kind', 'capture'])->ok()->stdout;
        $change = $this->drain(['diff', $before, $after, '--json'])->json()['functions'][0];

        self::assertSame("{main} 2000\n{main};App\\Cart::pay 8000\n", $folded);
        self::assertSame(['App\Cart::pay', 3, 5], [$change['function'], $change['before']['calls'], $change['after']['calls']]);
    }

    public function testNoDrainSendsACaptureEvenFromPending(): void
    {
        $id = $this->capture()->id;
        $requeued = $this->drain(['requeue', $id]);
        self::assertSame([1, [$id]], [$requeued->exitCode, $this->idsIn('history')]);
        self::assertStringContainsString('is a capture, which is never delivered', $requeued->stderr);

        $this->publish(RecordFile::capture());
        $disguised = RecordFile::capture();
        file_put_contents($this->area('pending') . '/' . str_replace('.capture', '.crash', $disguised->name()), $disguised->bytes());
        foreach ([['--keep'], ['--kind', 'capture'], ['--stacks'], []] as $args) {
            self::assertSame('', $this->drain($args)->stdout);
        }
    }

    private function capture(int $calls = 3): RecordFile
    {
        return RecordFile::capture('https://shop.test/pay', self::DETAILS, 'POST', 402, 6)
            ->frames([['{main}', '/srv/index.php', 1], ['App\Cart::pay', '/srv/Cart.php', 9]])
            ->nodes([[0, 0, 1000, 1], [1, 1, 1000 * $calls, $calls]])
            ->operations([['curl.exec', 1, 5_000_000, 5_000_000, 'dns' => 1_000_000]])
            ->publish($this->spool, 'history');
    }
}
