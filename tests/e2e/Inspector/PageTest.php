<?php

declare(strict_types=1);

namespace Cbox\Tests\Inspector;

use Cbox\Tests\Support\RecordFile;
use Cbox\Tests\Support\TestCase;

/** The page in a browser, on records that an application would not readily make. browser/records.mjs asserts. */
final class PageTest extends TestCase
{
    use Inspector;

    private const MARKUP = '</title></svg><img src=x onerror=window.ran=1><script>window.ran=1</script>&amp;';

    public function testShowsEveryKindAndShapeAsTextAndWorksByKeyboard(): void
    {
        $this->requireBrowser();
        foreach ([...self::fillers(), ...self::otherKinds(), ...self::planted(), ...self::shapes()] as $record) {
            $record->publish($this->spool, 'history');
        }

        $this->browse('records', $this->inspect(), self::MARKUP, glob("$this->spool/*/history/*")[0]);
    }

    private static function fillers(): array
    {
        return array_map(static fn ($n) => RecordFile::capture("https://shop.test/filler/$n"), range(0, 200));
    }

    private static function otherKinds(): array
    {
        $stack = [['md5'], ['App\Cart::total', '/srv/shop/Cart.php', 12]];
        $names = ['{main}', 'large', 'small'];
        $nodes = [[0, 0, 0, 1], [1, 1, 0, 1], [1, 2, 100_000_000, 1]];
        for ($i = 0; $i < 3000; $i++) {
            $names[] = $i < 500 ? "tiny$i" : "part$i";
            $nodes[] = $i < 500 ? [3, $i + 3, 1000, 1] : [2, $i + 3, 100_000 + $i, 1];
        }
        return [
            RecordFile::crash()->frames($stack)->crumbs([['user', 'paying', 9_000_000_000]]),
            RecordFile::killed()->frames($stack),
            RecordFile::dropped('profile', 3),
            RecordFile::profile()->unit(name: 'GET /report')->totals(samples: 100, waitNs: 300_000_000)
                ->frames([['{main}', '/srv/shop/index.php', 1], ['usleep']])->nodes([[0, 0, 100], [1, 1, 0, 300_000_000]]),
            RecordFile::trace()->unit('command', 'import:wide')
                ->frames(array_map(static fn ($name) => [$name], $names))->nodes($nodes),
        ];
    }

    private static function planted(): array
    {
        $text = self::MARKUP;
        $message = ['headers' => [[$text, $text]], 'body' => ['type' => 'text/html', 'size' => 9, 'text' => $text]];
        $details = [
            'request' => $message,
            'response' => $message,
            'variables' => ['_GET' => [$text => ['@class' => $text, $text => $text]]],
            'errors' => [array_fill_keys(['level', 'message', 'file', 'line', 'count', 'plugin'], $text), $text],
            'tabs' => [['plugin' => $text, 'name' => $text, 'rows' => [['SQL' => $text, $text => "a\0b\u{202e}c"]]]],
        ];
        return [
            RecordFile::capture("javascript://x/planted?$text", $details, '<img src=x>', errors: 1)
                ->stamp($text, $text, host: $text)->frames([[$text, $text, 1]])->operations([[$text, 1, 5, 5]]),
            RecordFile::crash()->frames([[$text, $text, 1]]),
        ];
    }

    private static function shapes(): array
    {
        $tabs = [
            'Info' => [
                ['#' => 10, 'Name' => 'Banana'],
                ['#' => 9007199254740993, 'Name' => 'cherry', 'Extra' => true],
                ['#' => 2, 'Name' => 'apple'],
                '[cut: 5 more]',
            ],
            'Tree' => [7 => 'seven', 3 => null, 'user' => ['@class' => 'App\User', 'name' => 'Ada', 'roles' => ['admin', 'editor']]],
            'Lists' => [['a', 'b'], ['c', 'd']],
            'Nested' => [['SQL' => 'select ?', 'Bindings' => [1, 'x']]],
            'Scalar' => 'just this',
            'Nothing' => null,
        ];
        $tab = static fn ($name, $rows) => ['plugin' => 'sample', 'name' => $name, 'rows' => $rows];
        return [
            RecordFile::capture('https://shop.test/shapes', [
                'request' => ['body' => ['size' => 90000, 'text' => str_repeat('x', 30000), 'cut' => true]],
                'response' => ['body' => ['type' => 'image/png', 'size' => 5000, 'omitted' => 'binary']],
                'tabs' => array_map($tab, array_keys($tabs), $tabs),
            ], 'POST', 404),
            RecordFile::capture('https://shop.test/invalid', '{"request": [', status: 500),
            RecordFile::capture('https://shop.test/misshapen', [
                'request' => ['headers' => [1, null, []], 'body' => 7],
                'response' => 'x',
                'variables' => 3,
                'errors' => [null, [1], ['level' => ['a' => 1]]],
                'tabs' => [null, ['name' => 5, 'rows' => [[], [[1]], 2]]],
            ], status: 302),
        ];
    }
}
