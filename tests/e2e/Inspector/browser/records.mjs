// The page on the records of PageTest.php: every kind, odd shapes, planted markup, and the keyboard.
import assert from 'node:assert/strict';
import {unlinkSync} from 'node:fs';
import {eventually, inBrowser} from './harness.mjs';

const [address, markup, oldestFile] = process.argv.slice(2);

await inBrowser(address, async ({page, context, button, cells, listed, panel, row, search, sort, open, tab, shot}) => {
	const heading = () => page.locator('#detail h2').allTextContents();
	const press = async (...keys) => {
		for (const key of keys) {
			await page.keyboard.press(key);
		}
	};

	// Without the key there is only an explanation.
	await page.goto(address.split('#')[0]);
	await eventually(() => page.getByRole('alert').allTextContents(), /needs the key/);
	await page.goto(address);
	await page.getByText('Tracking is off').waitFor();
	assert.doesNotMatch(page.url(), /key=/);
	assert.deepEqual(await context.cookies(), []);

	// History draws more rows as they are needed, and notices when one goes.
	await press('h');
	await eventually(() => page.locator('#history .count').textContent(), '211');
	await eventually(async () => (await listed()).length, 60);
	await shot('history-kinds');
	await page.locator('#list .scroller').evaluate(element => element.scrollTo(0, 1e6));
	await eventually(async () => (await listed()).length, 120);
	await search('records', 'FILLER/17 get');
	assert.equal((await listed()).length, 11);
	await search('records', '');
	unlinkSync(oldestFile);
	await eventually(() => page.locator('#history .count').textContent(), '210');

	// Markup stays text, wherever it is.
	await open('/planted');
	assert.ok((await heading())[0].includes(markup));
	for (const name of ['Info', 'Request', 'Variable', 'Response', 'Functions', 'Call tree', 'Flame graph', 'Errors', 'Operations', markup]) {
		await tab(name);
		assert.ok((await panel()).includes(name === 'Operations' ? markup.slice(0, 38) : markup), name);
		assert.equal(await page.locator('main :is(img, script, image, parsererror)').count(), 0, name);
	}
	assert.match(await panel(), /a\\u\{0\}b\\u\{202e\}c/);
	await open('SIGSEGV in <');
	assert.ok((await panel()).includes(markup));
	assert.equal(await page.evaluate(() => window.ran), undefined);

	// Plugin tabs of every shape.
	await open('/shapes');
	await tab('Info', 1);
	assert.deepEqual(await page.locator('#detail th').allTextContents(), ['#', 'Name', 'Extra']);
	await sort('#detail', '#');
	assert.deepEqual(await cells('#detail', 1), ['2', '10', '9007199254740993', '[cut: 5 more]']);
	await sort('#detail', 'Name');
	assert.deepEqual(await cells('#detail', 2), ['apple', 'Banana', 'cherry']);
	await sort('#detail', 'Name');
	assert.deepEqual(await cells('#detail', 2), ['cherry', 'Banana', 'apple']);
	await search('Info', 'BAN');
	assert.deepEqual(await cells('#detail', 2), ['Banana']);
	await tab('Tree');
	assert.deepEqual(await cells('#detail', 1), ['7', '3', 'user', 'name', 'roles']);
	assert.match(await panel(), /App\\User \{name: "Ada"/);
	await search('Tree', 'editor');
	assert.deepEqual(await cells('#detail', 1), ['user', 'roles', '1']);
	await shot('plugin-tree');
	await tab('Lists');
	assert.deepEqual(await cells('#detail', 2), ['b', 'd']);
	await tab('Nested');
	await page.locator('#detail tbody tr').first().click();
	assert.deepEqual(await cells('#detail', 1), ['select ?', 'Bindings: [1, "x"]']);
	await tab('Scalar');
	assert.equal(await panel(), 'just this');
	await tab('Nothing');
	assert.equal(await panel(), 'None.');
	await tab('Response');
	assert.match(await panel(), /Not kept: binary/);
	await tab('Request');
	assert.match(await panel(), /only the start was kept/);
	await button('show all 30,000 characters').click();
	assert.ok((await panel()).includes('x'.repeat(30000)));
	for (const path of ['/invalid', '/misshapen']) {
		await open(path);
		for (const name of await page.locator('[role=tab] > :first-child').allTextContents()) {
			name && await tab(name);
			assert.equal(await page.locator('.note.bad').count(), 0, name);
		}
	}
	await open('/invalid');
	await tab('Request');
	assert.match(await panel(), /missing or damaged/);

	// The other kinds.
	await open('SIGSEGV in md5');
	assert.match(await panel(), /access to unmapped memory.*PHP stack.*App\\Cart::total at \/srv\/shop\/Cart.php:12.*Breadcrumbs.*paying/s);
	await open('ended abruptly');
	assert.match(await panel(), /the OOM killer/);
	await shot('killed');
	await open('3 profile records lost');
	assert.match(await panel(), /The spool was full/);
	await open('GET /report');
	await tab('Functions');
	assert.deepEqual(await cells('#detail', 3), ['300 ms', '100 ms']);

	// Zooming draws the calls that were too narrow before.
	await open('import:wide');
	await tab('Flame graph');
	const boxes = name => page.locator('#graph > svg:not(.hidden)', {hasText: name});
	assert.equal(await boxes('tiny').count(), 0);
	await boxes('small').locator('rect').click();
	await eventually(() => boxes('tiny').count(), 500);
	await press('Escape');
	await eventually(() => boxes('large').count(), 1);
	await tab('Call tree');
	await search('calls', 'tiny499');
	assert.deepEqual(await cells('#detail', 5), ['{main}', 'small', 'tiny499']);

	// A link leads to its record and tab, also in a new window.
	await button('Copy link').click();
	const other = await context.newPage();
	await other.goto(await page.evaluate(() => navigator.clipboard.readText()));
	await other.getByRole('treegrid', {name: 'calls'}).waitFor();
	await other.goto(address.replace(/#.*/, '#record=0123'));
	await other.getByText('no record 0123').waitFor();
	await other.close();

	// By keyboard alone.
	await press('Escape');
	await eventually(heading, []);
	await press('/');
	await page.keyboard.type('filler/19');
	await press('ArrowDown', 'Space', 'ArrowDown', 'Space', 'Enter');
	await eventually(heading, /filler\/198/);
	await press('j');
	await eventually(heading, /filler\/197/);
	await press(']'); // The call tree was the last tab open.
	await eventually(() => page.getByRole('tab', {selected: true}).textContent(), 'Flame graph');
	await press('ArrowRight');
	await eventually(() => page.getByRole('tab', {selected: true}).textContent(), 'Info');
	await button('Compare').focus();
	await press('Enter');
	await eventually(() => page.locator('.sides .what').allTextContents(), /filler\/198.*filler\/199/);
	assert.equal(await button('Delete selected').count(), 0);

	// A slow unit and a request have nothing to compare.
	await search('records', '');
	await row('filler/198').getByRole('checkbox').uncheck();
	await row('GET /report').getByRole('checkbox').check();
	assert.ok(await button('Compare').isDisabled());
	await page.getByLabel('Kind').selectOption('crash');
	assert.equal((await listed()).length, 2);

	const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
	assert.equal(await background(), 'rgb(255, 255, 255)');
	await page.emulateMedia({colorScheme: 'dark'});
	await page.reload();
	assert.equal(await background(), 'rgb(20, 23, 29)');
	await button('Switch between light and dark').click();
	assert.equal(await background(), 'rgb(255, 255, 255)');
});
