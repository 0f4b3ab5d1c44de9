// A developer's session with the application of LaravelTest.php.
import assert from 'node:assert/strict';
import {eventually, inBrowser} from './harness.mjs';

const [address, host] = process.argv.slice(2);
const MARKUP = '<img src=x onerror=window.ran=1>';

await inBrowser(address, async ({page, context, button, cells, listed, panel, row, search, sort, open, tab, shot}) => {
	const paths = async () => (await listed()).map(text => text.replace(`http://${host}`, '').replace(/[?&]zraytok=.*/, ''));
	const visit = async (path, options) => (await context.request.fetch(`http://${host}${path}`, options)).status();
	const column = async title => cells('#detail', (await page.locator('#detail th').allTextContents()).indexOf(title) + 1);

	assert.equal(await visit('/orders'), 200);
	await page.goto(address);
	await page.getByText('Tracking is off').waitFor();
	await shot('live-off');

	// Start, and browse.
	await button('Start tracking').click();
	await button('Copy token').click();
	const token = await page.locator('#token').textContent();
	assert.match(token, /^[0-9a-f]{32}$/);
	await eventually(() => page.evaluate(() => navigator.clipboard.readText()), token);
	await shot('live-waiting');
	await page.getByLabel("Your application's address").fill(`${host}/orders?limit=2`);
	const [application] = await Promise.all([context.waitForEvent('page'), button('Open application').click()]);
	await application.getByText('second').waitFor();
	await eventually(paths, ['GET /orders?limit=2']);

	// From here on the cookie carries the token.
	await application.goto(`http://${host}/orders?limit=6`);
	await application.close();
	assert.deepEqual([await visit('/customers/1'), await visit('/customers/9')], [200, 404]);
	const checkout = {method: 'POST', headers: {'X-Note': MARKUP}, data: {note: MARKUP, password: 'hunter2hunter2', items: [{sku: 'A-1', count: 2}]}};
	assert.equal(await visit(`/checkout?from=${MARKUP}`, checkout), 201);
	await eventually(async () => (await paths()).slice(1), ['GET /customers/9', 'GET /customers/1', 'GET /orders?limit=6', 'GET /orders?limit=2']);
	await shot('live');

	// Each tab.
	await open('/checkout');
	assert.match(await page.locator('#detail h2').textContent(), /^201 POST http:/);
	// PHP keeps no peak for the allocator that tests/sanitize uses.
	const peak = process.env.CBOX_SANITIZED ? '0 B' : '\\d+\\.\\d MiB';
	assert.match(await panel(), new RegExp(`User CPU.*Peak memory${peak}.*Host.+fpm-fcgi`));
	await shot('info');
	for (const name of ['Request', 'Variable', 'Response', 'Errors', 'Queries']) {
		await tab(name);
		assert.ok((await panel()).includes(MARKUP), `${name}: ${await panel()}`);
		assert.equal(await page.locator('main img').count(), 0);
		assert.doesNotMatch(await panel(), new RegExp(`hunter2|${token}`));
		await shot(name.toLowerCase());
	}
	assert.equal(await page.evaluate(() => window.ran), undefined);
	await tab('Request');
	assert.match(await panel(), /password\[masked\]/);

	await open('limit=6');
	for (const [name, text] of Object.entries({
		Route: /orders\.index/, Middleware: /SubstituteBindings/, Events: /RouteMatched/, Views: /orders/,
		Cache: /shipping-rates/, Logs: /Listed orders/, Operations: /pdo/,
	})) {
		await tab(name);
		assert.match(await panel(), text);
		await shot(name.toLowerCase());
	}
	await tab('Queries');
	await search('Queries', 'CUSTOMERS');
	const numbers = await column('#');
	assert.equal(numbers.length, 6);
	await sort('#detail', '#');
	await sort('#detail', '#');
	assert.deepEqual(await column('#'), numbers.reverse());
	await search('Queries', '');
	await sort('#detail', '#');
	await shot('queries');
	assert.match((await column('Called from')).at(-1), /^…\/routes\/shop\.php:10$/);
	await button('…').last().click();
	assert.match((await column('Called from')).at(-1), /^\/.+\/shop\/routes\/shop\.php:10$/);

	await tab('Functions');
	await shot('functions');
	await sort('#detail', 'Calls');
	const calls = (await column('Calls')).map(text => Number(text.replaceAll(',', '')));
	assert.ok(calls[0] > calls.at(-1) && calls.every((count, i) => i === 0 || count <= calls[i - 1]));
	await search('functions', 'Connection::scalar');
	assert.deepEqual(await column('Calls'), ['6']);
	assert.match((await column('Defined in'))[0], /^Database\/Connection\.php:\d+$/);

	await tab('Call tree');
	await shot('call-tree');
	await search('calls', 'Connection::scalar');
	assert.deepEqual(await page.locator('tr.found > :first-child').allTextContents(), ['6']);

	await tab('Flame graph');
	await page.locator('#graph text', {hasText: /^{closure}…\/Pipeline\.php:\d+$/}).first().waitFor({state: 'attached'});
	await shot('flame');
	const box = page.locator('#graph > svg', {hasText: 'Kernel::bootstrap'}).first();
	assert.notEqual(await box.getAttribute('width'), '100%');
	await box.locator('rect').click();
	await eventually(() => box.getAttribute('width'), '100%');
	await search('the flame graph', 'ServiceProvider');
	await page.getByText(/[\d.]+% matched/).waitFor();
	await button('Switch between light and dark').click();
	await shot('flame-dark');
	await tab('Queries');
	await shot('queries-dark');
	await button('Switch between light and dark').click();

	// Search, compare and delete.
	await search('records', 'orders');
	await page.getByLabel('Select all').check();
	await button('Compare').click();
	await eventually(() => page.locator('.figures > div').allTextContents(), /Queries\+4\d+ → \d+/);
	await search('records', '');
	await shot('compare');
	await search('changes', 'Connection::scalar');
	assert.deepEqual(await column('Calls'), ['2 → 6']);
	await button('Swap').click();
	await eventually(() => page.locator('.figures > div').allTextContents(), /Queries−4/);
	await button('Close').click();

	await button('Delete selected').click();
	await eventually(async () => (await paths()).slice(1), ['GET /customers/9', 'GET /customers/1']);
	await page.reload();
	await eventually(async () => (await paths()).slice(1), ['GET /customers/9', 'GET /customers/1']);
	assert.equal(await visit('/slow/1'), 200);
	await row('/slow/1').waitFor();

	// Stop. Live keeps what it has, and History has everything.
	await button('Stop tracking').click();
	await button('Start tracking').waitFor();
	assert.equal((await paths()).length, 4);
	assert.deepEqual([await visit(`/orders?zraytok=${token}`), await visit('/slow/2'), await visit('/crash/1')], [200, 200, 502]);
	await page.getByRole('link', {name: 'History'}).click();
	await open('SIGSEGV in fault_null_dereference');
	assert.match(await panel(), /PHP stack.*Native stack/s);
	await shot('crash');
	await open('/slow/{report}');
	assert.match(await panel(), /Waits.*usleep/s);
	await shot('slow');
	await tab('Flame graph');
	await page.locator('#graph .wait').first().waitFor();
	await shot('slow-flame');
	await open('limit=2');
	await tab('Response');
	assert.match(await panel(), /<p>first/);
	await button('Close').click();
	await shot('history');

	// A new session starts with an empty Live.
	await button('Start tracking').click();
	await page.getByRole('link', {name: 'Live'}).click();
	await page.getByText('Waiting for requests').waitFor();
	assert.notEqual(await page.locator('#token').textContent(), token);
});
