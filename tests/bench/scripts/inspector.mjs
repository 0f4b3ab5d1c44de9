// Usage: node inspector.mjs ADDRESS ROUNDS. Prints the milliseconds that each view took to open in each round.
import {inBrowser} from '../../e2e/Inspector/browser/harness.mjs';

const [address, rounds] = process.argv.slice(2);
const times = {};

// Runs in the page. The time ends after the frame in which `shown` is first there and nothing is loading.
function install() {
	window.until = (shown, start) => new Promise(function check(resolve) {
		requestAnimationFrame(() => {
			if (document.querySelector(shown) && !document.querySelector('[aria-busy=true]')) {
				setTimeout(() => resolve(performance.now() - start));
			} else {
				check(resolve);
			}
		});
	});
	window.loaded = until('#list tbody tr', 0);
}

await inBrowser(address, async ({page}) => {
	const note = (view, ms) => (times[view] ??= []).push(ms);
	const click = async (view, target, shown) => note(view, await page.locator(target).evaluate((element, selector) => {
		const start = performance.now();

		element.click();
		return until(selector, start);
	}, shown));
	const record = n => `#list tbody tr:nth-child(${n})`;
	const turn = (view, name, shown) => click(view, `[role=tab]:has-text("${name}")`, shown);

	await page.addInitScript(install);
	await page.goto(address);
	for (let round = 0; round < rounds; round++) {
		await page.goto('about:blank');
		await page.goto(address.replace(/#.*/, '#view=history'));
		note('History, with the page', await page.evaluate(() => loaded));
		await click('sorted by name', '#list th button:text("What")', 'th:nth-child(3)[aria-sort]');
		await click('sorted by time', '#list th button:text("Time")', 'th:nth-child(6)[aria-sort]');

		// The server keeps the last tree, so the views of a tree take turns with the two records.
		const views = [['Functions', '[aria-label=functions] td'], ['Call tree', '[aria-label=calls] td'], ['Flame graph', '#graph.live']];
		for (const [i, [name, shown]] of views.entries()) {
			await page.evaluate(() => (location.hash = '#view=history'));
			await page.locator('#detail h2').waitFor({state: 'detached'});
			await click('a request', `${record(1 + ((round + i) % 2))} a`, '.figures');
			await turn(name, name, shown);
		}
		await turn('1000 queries', 'Queries', '[aria-label=Queries] td');
		await page.locator(`${record(1)} input`).check();
		await page.locator(`${record(2)} input`).check();
		await click('comparison', 'button:text("Compare")', '[aria-label=changes] td');
	}
});
console.log(JSON.stringify(times));
