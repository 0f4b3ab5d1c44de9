// The three views of a call tree: by function, by path, and as a flame graph.
import {call, get} from './api.js';
import {h, toast} from './dom.js';
import {bytes, count, duration, plural, shortPlaces} from './format.js';
import {grid} from './grid.js';

const HOT_DEPTH = 200;

// cbox-drain has escaped every name in it, and the content security policy would stop a script all the same.
const trust = window.trustedTypes?.createPolicy('flame', {createHTML: svg => svg}) ?? {createHTML: svg => svg};

export const placeOf = ({file, line}) => (file ? `${file}:${line}` : '');

// Namespaces and folders say least, so they stand back.
export function functionName({name}) {
	const [, namespace, rest] = name.match(/^((?:[A-Z]\w*\\(?=[A-Z{]))*)(.*)$/s);

	return [h('span.muted', namespace), h('wbr'), shortPlaces(rest)];
}

export const fileColumn = {
	title: 'Defined in',
	style: 'file',
	value: placeOf,
	show: row => h('span', {title: placeOf(row)}, placeOf(row).split('/').slice(-2).join('/')),
};

export function numberColumn(title, value, format) {
	return {title, style: 'number', descending: true, value, show: row => (value(row) == null ? '' : format(value(row)))};
}

function costColumns(record, totalNs) {
	const share = ns => {
		const bar = h('span.share', duration(ns));

		bar.style.setProperty('--share', `${(100 * ns) / (totalNs || 1)}%`);
		return bar;
	};
	const isTraced = record.kind !== 'profile';

	return [
		isTraced && numberColumn('Calls', row => row.calls, count),
		numberColumn('Inclusive', row => row.inclusive, share),
		numberColumn('Exclusive', row => row.exclusive, share),
		isTraced && numberColumn('Memory', row => row.memory, bytes),
	].filter(Boolean);
}

const summary = (record, text) =>
	h('span.muted.end', text, record.folded && '. The trace was full: later calls are under <folded>');

export async function functionTable(record) {
	const {total_ns: totalNs, functions} = await get('records', record.id, 'functions');
	const rows = functions.map(([name, file, line, inclusive, exclusive, calls, memory]) =>
		({name, file, line, inclusive, exclusive, calls, memory}));
	const calls = rows.reduce((sum, row) => sum + row.calls, 0);

	return grid({
		label: 'functions',
		rows,
		columns: [{title: 'Function', style: 'code', value: row => row.name, show: functionName}, ...costColumns(record, totalNs), fileColumn],
		sortBy: 'Exclusive',
		text: row => `${row.name} ${row.file}`,
		tools: summary(record, `${calls > 0 ? `${plural(calls, 'call')} to ` : ''}${plural(rows.length, 'function')}`),
	});
}

export async function callTree(record) {
	const {frames, nodes} = await get('records', record.id, 'calls');
	const rows = [];

	for (let i = 0; i < nodes.length; i += 6) {
		const [name, file, line] = frames[nodes[i + 1]];
		const row = {name, file, line, inclusive: nodes[i + 2], exclusive: nodes[i + 3], calls: nodes[i + 4], memory: nodes[i + 5], callees: []};

		if (i > 0 && (row.inclusive > 0 || row.calls > 0)) {
			rows[nodes[i]].callees.push(row);
		}
		rows.push(row);
	}

	const [root] = rows;
	const show = row => h('span', {title: placeOf(row)}, functionName(row));
	return grid({
		label: 'calls',
		rows: root.callees,
		columns: [...costColumns(record, root.inclusive), {title: 'Call', style: 'path', isBranch: true, value: row => row.name, show}],
		sortBy: 'Inclusive',
		children: row => row.callees,
		startsOpen: (row, depth) => row.inclusive > root.inclusive / 3 && depth < HOT_DEPTH,
		text: row => row.name,
		tools: summary(record, plural(rows.reduce((sum, row) => sum + row.callees.length, 0), 'path')),
	});
}

export async function flame(record) {
	const load = async node => {
		const svg = await call('GET', 'records', record.id, 'flame', node);

		return new DOMParser().parseFromString(trust.createHTML(svg), 'image/svg+xml').documentElement;
	};
	const graph = await load(0);
	const field = h('input', {type: 'search', placeholder: 'Search', ariaLabel: 'Search the flame graph'});
	const matched = h('output.muted');
	const button = h('button', 'Reset');
	const details = h('p.caption', {ariaLive: 'polite'});
	const keys = [['own', 'your code'], ['vendor', 'vendor/'], ['internal', 'PHP itself'], record.kind === 'profile' && ['wait', 'waiting']];
	const legend = h('span.legend.end', keys.map(key => key && h(`span.${key[0]}`, key[1])));
	const view = h('div.flame', {tabIndex: 0, role: 'group', ariaLabel: 'Flame graph'},
		h('div.tools', field, button, matched, legend), details, h('div.scroller', graph));
	let zoomer, wanted;

	// Calls that were too narrow to draw are not so any more.
	async function addDetail(node) {
		wanted = node;
		const finer = await load(node);

		if (wanted === node) {
			graph.setAttribute('height', finer.getAttribute('height'));
			zoomer.replace(finer.children);
		}
	}

	const onZoom = node => graph.dataset.leftOut > 0 && addDetail(node).catch(error => toast(error.message));
	const reveal = element => element.querySelector('rect').scrollIntoView({block: 'nearest'});
	// Labels depend on the width, which is known only once the graph is in the page.
	new ResizeObserver(() => {
		if (zoomer) {
			view.isConnected && zoomer.fit();
		} else {
			zoomer = flameGraph({graph, field, matched, button, details, reveal, onZoom, keys: view, measure: () => graph.clientWidth});
		}
	}).observe(view);
	return view;
}
