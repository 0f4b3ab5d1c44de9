// Keeps the page in step with its address and with the spool, and hears the keys that work everywhere.
import {get, go, readPlace} from './api.js';
import {comparePane} from './compare.js';
import {byId, fill, h} from './dom.js';
import {recordList} from './list.js';
import {pane, recordPane} from './record.js';
import {trackingControls} from './tracking.js';

const POLL_MS = 1000;

const detail = byId('detail');
const records = new Map();
const list = recordList(refresh);
const showTracking = trackingControls(refresh);
let serial = 0;
let lastSeen;
let queue = Promise.resolve();
let opened = {};

function showProblem(text) {
	Object.assign(byId('problem'), {textContent: text, hidden: !text});
}

// Asks for the rows that are new or changed. If some have gone, it asks for all.
async function catchUp() {
	const {fields, rows, ...status} = await get('updates', serial);
	const known = new Map(serial === 0 ? records : []);
	const idAt = fields.indexOf('id');

	if (serial === 0) {
		records.clear();
	}
	for (const values of rows) {
		const row = records.get(values[idAt]) ?? known.get(values[idAt]) ?? {};

		fields.forEach((field, i) => (row[field] = values[i]));
		records.set(row.id, row);
	}
	if (serial > 0 && (records.size !== status.count || status.serial < serial)) {
		serial = 0;
		return catchUp();
	}

	serial = status.serial;
	showProblem(status.problems);
	if (JSON.stringify(status) !== lastSeen) {
		lastSeen = JSON.stringify(status);
		status.records = [...records.values()];
		showTracking(status);
		list.setStatus(status);
	}
}

// One at a time, so that an old answer never follows a new one.
function refresh() {
	return (queue = queue.then(catchUp).catch(error => {
		serial = 0;
		showProblem(error.message);
	}));
}

async function poll() {
	if (!document.hidden || lastSeen === undefined) {
		await refresh();
	}
	setTimeout(poll, POLL_MS);
}

function route() {
	const place = readPlace();
	const ids = [place.record, place.compare].filter(Boolean);

	list.setPlace(place);
	detail.hidden = ids.length === 0;
	if (opened.ids === ids.join()) {
		opened.turnTo?.(place.tab);
		return;
	}

	const opening = (opened = {ids: ids.join()});
	const hadFocus = detail.contains(document.activeElement);
	fill(detail, async () => {
		const failed = error => ({elements: pane('Cannot show this', h('p.note.bad', error.message))});
		const made = ids.length > 0 ? await (ids.length > 1 ? comparePane(ids) : recordPane(ids[0])).catch(failed) : {};

		opening.turnTo = made.turnTo;
		made.turnTo?.(readPlace().tab);
		return made.elements;
	}).then(() => hadFocus && (detail.querySelector('h2') ?? document.querySelector('#list tr[tabindex="0"]'))?.focus());
}

function turnTab(by) {
	const tabs = [...detail.querySelectorAll('[role=tab]')];
	const next = tabs.at((tabs.findIndex(tab => tab.ariaSelected === 'true') + by) % tabs.length);

	next?.focus();
	next?.click();
}

function focusSearch() {
	const near = byId('list').contains(document.activeElement) ? null : detail.querySelector('[type=search]');

	(near ?? document.querySelector('#list [type=search]')).focus();
}

addEventListener('keydown', event => {
	const action = {
		l: () => go({view: 'live'}),
		h: () => go({view: 'history'}),
		j: () => list.step(1),
		k: () => list.step(-1),
		w: () => document.body.classList.toggle('wide'),
		'[': () => turnTab(-1),
		']': () => turnTab(1),
		'/': focusSearch,
		'?': () => byId('keys').togglePopover(),
		Escape: () => (byId('keys').matches(':popover-open') ? byId('keys').hidePopover() : go({record: '', compare: ''})),
	}[event.key];
	const isTyping = event.target.matches('input:not([type=checkbox]), select');
	// Many keyboards need AltGr for brackets, which Windows reports as Ctrl and Alt.
	const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && /^[a-z]$/.test(event.key));

	if (action && !isTyping && !isShortcut && !event.defaultPrevented) {
		event.preventDefault();
		action();
	}
});

const root = document.documentElement;
root.dataset.theme = localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
byId('theme').onclick = () => localStorage.setItem('theme', (root.dataset.theme = root.dataset.theme === 'dark' ? 'light' : 'dark'));
addEventListener('hashchange', () => {
	route();
	byId('problem').hidden || refresh();
});
document.addEventListener('visibilitychange', () => document.hidden || refresh());
route();
poll();
