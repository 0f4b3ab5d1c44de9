// Drives the inspector page in the Chromium on PATH. CBOX_NODE_DIR is where Playwright is installed on first use.
// With CBOX_SHOTS set to a folder, shot() leaves screenshots there.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {existsSync} from 'node:fs';
import {createRequire} from 'node:module';
import {setTimeout as sleep} from 'node:timers/promises';

const PLAYWRIGHT = '1.60.0'; // Runs on Debian 12's Node.js.
const PATIENCE_MS = 60000;
const FLAGS = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];

function playwright() {
	const folder = `${process.env.CBOX_NODE_DIR}/playwright-${PLAYWRIGHT}`;

	if (!existsSync(`${folder}/node_modules/.package-lock.json`)) {
		execFileSync('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', '--ignore-scripts', '--prefer-offline', `playwright-core@${PLAYWRIGHT}`]);
	}
	return createRequire(`${folder}/`)('playwright-core');
}

// Waits until `read` gives `expected`, or something that matches it if that is a regular expression.
export async function eventually(read, expected) {
	for (const end = Date.now() + PATIENCE_MS; ; await sleep(20)) {
		const actual = await read();

		try {
			return expected instanceof RegExp ? assert.match(String(actual), expected) : assert.deepEqual(actual, expected);
		} catch (error) {
			if (Date.now() > end) {
				throw error;
			}
		}
	}
}

function helpersFor(page) {
	const button = name => page.getByRole('button', {name, exact: true});
	const settle = () => eventually(() => page.locator('[aria-busy=true]').count(), 0);
	const cells = (scope, column) => page.locator(`${scope} tbody tr > :nth-child(${column})`).allTextContents();

	return {
		page,
		button,
		cells,
		listed: () => page.locator('#list tbody a').allTextContents(),
		panel: () => page.locator('#detail .panel').textContent(),
		row: text => page.locator('#list tbody tr', {hasText: text}),
		search: (label, text) => page.getByRole('searchbox', {name: `Search ${label}`}).fill(text),
		sort: (scope, title) => page.locator(`${scope} th button`).getByText(title, {exact: true}).click(),
		async open(text) {
			await page.locator('#list tbody a', {hasText: text}).first().click();
			await page.locator('#detail h2', {hasText: text}).waitFor();
			await settle();
		},
		async tab(name, index = 0) {
			const tab = page.getByRole('tab').filter({has: page.getByText(name, {exact: true})}).nth(index);

			await tab.click();
			await eventually(() => tab.getAttribute('aria-selected'), 'true');
			await settle();
		},
		async shot(name) {
			if (process.env.CBOX_SHOTS) {
				await settle();
				await page.mouse.move(0, 0);
				await page.screenshot({path: `${process.env.CBOX_SHOTS}/${name}.png`});
			}
		},
	};
}

// Runs `scenario`, and fails if a page of the inspector throws, breaks its policy or asks another origin for anything.
export async function inBrowser(address, scenario) {
	const executablePath = process.env.PATH.split(':').map(folder => `${folder}/chromium`).find(existsSync);
	const browser = await playwright().chromium.launch({executablePath, args: FLAGS});
	const complaints = [];

	try {
		const context = await browser.newContext({viewport: {width: 1360, height: 760}, permissions: ['clipboard-read', 'clipboard-write']});
		const page = await context.newPage();

		context.setDefaultTimeout(PATIENCE_MS);
		page.on('pageerror', error => complaints.push(error.stack));
		page.on('console', message => message.text().startsWith('Failed to load resource') || complaints.push(message.text()));
		page.on('request', request => request.url().startsWith(new URL('/', address)) || complaints.push(request.url()));
		await scenario({...helpersFor(page), context});
	} finally {
		complaints.forEach(complaint => console.error(complaint));
		await browser.close();
	}
	assert.deepEqual(complaints, []);
}
