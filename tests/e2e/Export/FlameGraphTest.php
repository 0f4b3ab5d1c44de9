<?php

declare(strict_types=1);

namespace Cbox\Tests\Export;

use Cbox\Tests\Support\RecordFile;

final class FlameGraphTest extends ExportTestCase
{
    private const HELPERS = <<<'JS'
        const boxes = [...document.getElementById('graph').children];
        const nameOf = box => box.firstChild.textContent.split('\n')[0];
        const textOf = id => document.getElementById(id).textContent;
        const click = element => element.dispatchEvent(new MouseEvent('click', {bubbles: true}));
        const press = (...keys) => keys.forEach(key => (document.activeElement ?? document).dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})));
        const width = box => box.querySelector('rect').getBoundingClientRect().width;
        const widths = () => boxes.map(box => Math.round(100 * width(box) / width(boxes[0])));
        const search = value => {
            Object.assign(document.getElementById('search'), {value}).dispatchEvent(new Event('input'));
            return [textOf('matched'), document.querySelectorAll('.match').length];
        };
        JS;

    /** Opens the newest profile's graph in Chromium, and returns what $code does once it has loaded. */
    private function inBrowser(string $code): mixed
    {
        $this->requireProgram('chromium');
        $probe = '<script><![CDATA[addEventListener("load", () => {' . self::HELPERS . "const result = (() => { $code })();
            document.documentElement.setAttribute('data-result', encodeURIComponent(JSON.stringify(result))); });]]></script>";
        $file = $this->file('graph.svg', substr($this->export('svg'), 0, -strlen("</svg>\n")) . "$probe</svg>");
        $result = $this->execute([
            'chromium', '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
            '--disable-component-update', '--disable-sync', "--user-data-dir=$this->scratch/browser",
            ...(self::uid() === 0 ? ['--no-sandbox'] : []), '--window-size=1200,800', '--dump-dom', "file://$file",
        ], 120, env: ['HOME' => $this->scratch]);

        self::assertSame(1, preg_match('/data-result="([^"]*)"/', $result->stdout, $found), (string) $result);
        return json_decode(rawurldecode($found[1]), true);
    }

    public function testMouseAndKeysZoomSearchAndReset(): void
    {
        $this->publish(self::recursive());
        $seen = $this->inBrowser(<<<'JS'
            const seen = {start: widths()};
            click(boxes.find(box => nameOf(box) === 'visit').querySelector('rect'));
            seen.zoomed = widths();
            seen.details = textOf('details');
            seen.searches = ['app\\TREE', 'usleep', '.*'].map(search);
            click(document.getElementById('reset'));
            seen.reset = [widths(), textOf('matched')];
            press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
            seen.keyed = widths();
            press('/');
            seen.focus = document.activeElement.id;
            press('Escape');
            seen.escaped = widths();
            return seen;
            JS);

        $start = [100, 100, 63, 58, 56, 53, 50, 10, 25];
        self::assertEqualsWithDelta($start, $seen['start'], 1);
        self::assertSame([100, 100, 100, 100, 100, 93, 89, 0, 0], $seen['zoomed']);
        self::assertSame('visit · 225 ms (56.2%): 25.0 ms CPU, 200 ms waiting; 15.0 ms its own · /srv/app/Tree.php:20', $seen['details']);
        self::assertSame([['62.5% matched', 3], ['75.0% matched', 2], ['no match', 0]], $seen['searches']);
        self::assertSame([[$seen['start'], ''], $seen['start']], [$seen['reset'], $seen['escaped']]);
        self::assertSame([[100, 100, 0, 0, 0, 0, 0, 100, 0], 'search'], [$seen['keyed'], $seen['focus']]);
    }

    public function testHostileNamesRunNoScript(): void
    {
        $this->publish(self::hostile());
        [$ran, $tags, $details, $found] = $this->inBrowser(<<<'JS'
            const details = boxes.slice(1).map(box => (click(box), textOf('details').split(' · ')[0]));
            return ['ran' in window, document.querySelectorAll('script, image, parsererror').length, details, search('<script>')];
            JS);

        self::assertSame([false, 2, ['16.7% matched', 1]], [$ran, $tags, $found]);
        self::assertEqualsCanonicalizing(
            [...array_slice(self::HOSTILE_NAMES, 0, 2), 'a;b\x0ac 99\x0d\x0afn=(1) x\x00\x1b[2J', '\xff\xc0\u{fffe}\u{202e}é', '(1) x', '?'],
            $details,
        );
    }

    public function testWithoutScriptBoxesHaveTheirPlaceLabelAndWaitingShare(): void
    {
        $this->publish(self::recursive());
        $svg = $this->export('svg');
        [, , $walk, , , , , $md5] = self::boxes($svg);

        self::assertSame(['62.5000%', '10.0000%'], [$md5->getAttribute('x'), $md5->getAttribute('width')]);
        self::assertSame(1, $md5->getElementsByTagName('rect')->length);
        self::assertSame('Tree::walk', $walk->lastChild->textContent);
        self::assertSame('80.00%', $walk->getElementsByTagName('rect')[1]->getAttribute('width'));
        self::assertDoesNotMatchRegularExpression('/href|url\(|@import/', $svg);
    }

    public function testAHugeTreeLosesOnlyItsNarrowestBoxes(): void
    {
        $count = 30_000;
        $this->publish(RecordFile::profile()
            ->frames(array_map(static fn ($n) => ["f$n"], range(1, $count)))
            ->nodes(array_map(static fn ($n) => [0, $n - 1, $n], range(1, $count))));
        $svg = $this->export('svg');
        $widths = array_map(static fn ($box) => $box->getAttribute('data-ns') / self::MS, self::boxes($svg));

        self::assertSame([6001, 24_001, $count * ($count + 1) / 2], [count($widths), min($widths), $widths[0]]);
        self::assertStringContainsString('24000 narrow calls are not drawn', $svg);
    }
}
