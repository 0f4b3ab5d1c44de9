// Two records side by side, and what changed in each function.
import {get, go, linkTo} from './api.js';
import {fileColumn, functionName, numberColumn} from './calls.js';
import {h, section} from './dom.js';
import {badge, bytes, count, duration, shortTime, signed, title} from './format.js';
import {grid} from './grid.js';
import {loadRecord, pane, pluginTabs} from './record.js';

const change = format => number => h(`span.${number > 0 ? 'worse' : number < 0 ? 'better' : 'muted'}`, signed(format, number));

function figures(records) {
	const tabs = records.map(record => new Map(pluginTabs(record).map(tab => [tab.id, tab])));
	const names = new Map(tabs.flatMap(side => [...side.values()].map(tab => [tab.id, tab.name])));
	const measures = [
		['Duration', duration, record => record.duration_ms * 1e6],
		['CPU', duration, record => record.user_cpu_ns + record.system_cpu_ns],
		['Peak memory', bytes, record => record.peak_bytes],
		['Errors', count, record => record.error_count],
		...[...names].map(([id, name]) => [name, count, (record, side) => tabs[side].get(id)?.size ?? 0]),
	];

	return h('div.figures', measures.map(([name, format, measure]) => {
		const [before, after] = records.map(measure);

		// Counts that stayed the same would push the functions out of view.
		return Number.isFinite(after - before) && (format !== count || after !== before) &&
			h('div', h('span.muted', name), h('b', change(format)(after - before)), h('small', `${format(before)} → ${format(after)}`));
	}));
}

function functions(changes, isTraced) {
	const difference = key => row => (row.after?.[key] ?? 0) - (row.before?.[key] ?? 0);
	const fate = row => !(row.before && row.after) && h('span.badge', row.after ? 'new' : 'gone');
	const calls = row => `${count(row.before?.calls ?? 0)} → ${count(row.after?.calls ?? 0)}`;

	return grid({
		label: 'changes',
		rows: changes.map(row => ({...row, name: row.function})),
		columns: [
			{title: 'Function', style: 'code', value: row => row.name, show: row => [functionName(row), ' ', fate(row)]},
			numberColumn('Exclusive', difference('exclusive_ns'), change(duration)),
			numberColumn('Inclusive', difference('inclusive_ns'), change(duration)),
			isTraced && {...numberColumn('Calls', difference('calls')), show: calls},
			isTraced && numberColumn('Memory', difference('memory_bytes'), change(bytes)),
			fileColumn,
		].filter(Boolean),
		text: row => `${row.name} ${row.file ?? ''}`,
	});
}

export async function comparePane(ids) {
	const [diff, ...records] = await Promise.all([get('diff', ...ids), ...ids.map(loadRecord)]);
	const sides = records.map((record, i) => h('a', {href: linkTo({record: record.id, compare: ''})},
		h('span.muted', i ? 'After' : 'Before'), badge(record), h('span.what', title(record)), h('span.muted', shortTime(record.time_ns))));
	const swap = h('button', {onclick: () => go({record: ids[1], compare: ids[0]})}, 'Swap');

	return {
		elements: pane('Comparison', h('div.panel',
			h('div.sides', h('div', sides), swap),
			figures(records),
			section('Functions that changed', functions(diff.functions, records[0].kind !== 'profile')))),
	};
}
