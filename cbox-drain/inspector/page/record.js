// One record: its heading and its tabs.
import {call, get, go, linkTo} from './api.js';
import {callTree, flame, functionTable, numberColumn} from './calls.js';
import {copy, facts, fill, h, note, section} from './dom.js';
import {badge, bytes, count, duration, fullTime, printable, richText, shortPlaces, title} from './format.js';
import {grid} from './grid.js';
import {anyValue, at, entriesOf, isNested, listOf, namedValues, parse, sizeOf, textOf} from './values.js';

const BODY_LENGTH = 20000;
const FIELD_COLUMNS = 15;

export async function loadRecord(id) {
	const [record, details] = await Promise.all([get('records', id), call('GET', 'records', id, 'details')]);

	return {...record, details: parse(details)};
}

export function pluginTabs({details}) {
	const ids = new Set();

	return listOf(at(details, 'tabs')).map(tab => {
		const [plugin, name] = ['plugin', 'name'].map(key => printable(textOf(at(tab, key))));
		let id = `${plugin}/${name}`;

		while (ids.has(id)) {
			id += '+';
		}
		ids.add(id);
		return {id, name, plugin, size: sizeOf(at(tab, 'rows')), make: () => anyValue(name, at(tab, 'rows'))};
	});
}

export function pane(heading, ...parts) {
	const actions = h('div.actions',
		h('button', {onclick: () => copy(location.href, 'link')}, 'Copy link'),
		h('button.quiet.widen', {ariaLabel: 'Widen', title: 'Widen (w)', onclick: () => document.body.classList.toggle('wide')}, '↔'),
		h('button.quiet', {ariaLabel: 'Close', title: 'Close (Esc)', onclick: () => go({record: '', compare: ''})}, '✕'));

	return [h('header', h('h2', {tabIndex: -1}, heading), actions), ...parts];
}

function info(record) {
	const {resource} = record;
	const joined = (...keys) => printable(keys.map(key => resource[key]).filter(Boolean).join(' · '));
	const figures = [['Duration', duration(record.duration_ms * 1e6)]];

	if (record.kind === 'capture') {
		figures.push(['User CPU', duration(record.user_cpu_ns)], ['System CPU', duration(record.system_cpu_ns)]);
		figures.push(['Peak memory', bytes(record.peak_bytes)], ['Errors', count(record.error_count)]);
	}
	return [
		h('div.figures', figures.map(([name, value]) => h('div', h('span.muted', name), h('b', value)))),
		facts([
			['URL', record.url && richText(record.url, Infinity)],
			['Time', fullTime(record.time_ns)],
			['Unit', printable(`${record.unit} ${record.name === record.script ? '' : record.name ?? ''}`)],
			['Service', record.service && joined('service.name', 'service.version', 'deployment.environment.name')],
			['Host', joined('host.name')],
			['PHP', `${joined('process.runtime.version', 'php.sapi')} · pid ${record.pid}`],
			['Script', printable(record.script)],
			['Secrets', record.kind === 'capture' && (record.masked ? 'masked' : 'not masked')],
			['Trace', record.trace_id],
			['Record', record.id],
		]),
	];
}

// What `cbox-drain show` prints: a title, fields, and sections that each begin with a heading.
function report(record) {
	const [, fields, ...parts] = record.report.trimEnd().split('\n\n').map(part => part.split('\n'));

	return [
		facts(fields.map(line => [line.slice(0, FIELD_COLUMNS).trim(), line.slice(FIELD_COLUMNS)])),
		...parts.map(([heading, ...lines]) =>
			(lines[0]?.startsWith(' ') ? section(heading, h('pre.lines', lines.map(line => h('div', shortPlaces(line.slice(2)))))) : note([heading, ...lines].join(' ')))),
	];
}

function body(content) {
	const [type, text, omitted] = ['type', 'text', 'omitted'].map(key => textOf(at(content, key)));
	const size = Number(textOf(at(content, 'size'))) || 0;
	const value = parse(text);
	const raw = h('pre', richText(text, BODY_LENGTH));
	const about = [type, size > 0 && bytes(size), at(content, 'cut') === true && 'only the start was kept'].filter(Boolean);
	const heading = ['Body ', h('span.muted', printable(about.join(' · ')))];

	if (text === '') {
		return section(heading, note(omitted ? `Not kept: ${printable(omitted)}.` : 'None.'));
	}
	return section(heading, isNested(value) ? [anyValue('the body', value), h('details', h('summary', 'As text'), raw)] : raw);
}

function message(part) {
	const headers = listOf(at(part, 'headers')).map(pair => (Array.isArray(pair) ? [textOf(pair[0]), pair[1]] : ['', pair]));

	return [section('Headers', namedValues('headers', headers)), body(at(part, 'body'))];
}

function errors(list) {
	const cell = key => row => textOf(at(row, key));
	const column = (title, style, value) => ({title, style, value, show: row => richText(value(row))});
	const level = row => h(`span.badge.${/error|exception/i.test(cell('level')(row)) ? 'crash' : 'profile'}`, printable(cell('level')(row)));

	return grid({
		label: 'errors',
		rows: list,
		columns: [
			{title: 'Level', value: cell('level'), show: level},
			column('Message', 'code', cell('message')),
			column('Where', 'code', row => `${cell('file')(row)}:${cell('line')(row)}`),
			numberColumn('Times', row => Number(cell('count')(row)) || 1, count),
			list.some(row => at(row, 'plugin')) && column('Plugin', 'plain', cell('plugin')),
		].filter(Boolean),
		span: row => !(row instanceof Map) && (() => richText(textOf(row))),
		text: row => (row instanceof Map ? [...row.values()].map(textOf).join(' ') : textOf(row)),
	});
}

function operations(rows) {
	return grid({
		label: 'operations',
		rows,
		columns: [
			{title: 'Operation', style: 'code', value: row => row.name, show: row => printable(row.name)},
			numberColumn('Calls', row => row.count, count),
			numberColumn('Total', row => row.total_ns, duration),
			numberColumn('Longest', row => row.max_ns, duration),
			...['dns', 'tcp', 'tls'].map(phase => numberColumn(phase.toUpperCase(), row => row.phases_ns[phase], duration)),
		],
		sortBy: 'Total',
		text: row => row.name,
	});
}

function tabsOf(record) {
	const {details} = record;
	const isCapture = record.kind === 'capture';
	const errorList = listOf(at(details, 'errors'));
	const detailed = make => () => (details instanceof Map ? make() : note('The details of this capture are missing or damaged.'));
	const tab = (name, isShown, make, size) => isShown && {id: name, name, make, size};

	return [
		tab('Info', true, () => (record.report ? report(record) : info(record))),
		tab('Request', isCapture, detailed(() => message(at(details, 'request')))),
		tab('Variable', isCapture, detailed(() => namedValues('variables', entriesOf(at(details, 'variables')), (row, depth) => depth === 0))),
		tab('Response', isCapture, detailed(() => message(at(details, 'response')))),
		tab('Functions', isCapture || record.has_calls, () => functionTable(record)),
		tab('Call tree', record.has_calls, () => callTree(record)),
		tab('Flame graph', record.has_calls, () => flame(record)),
		tab('Errors', errorList.length > 0, () => errors(errorList), errorList.length),
		tab('Operations', record.operations.length > 0, () => operations(record.operations), record.operations.length),
		...pluginTabs(record),
	].filter(Boolean);
}

// Returns the pane's elements, and a function that turns to a tab.
export async function recordPane(id) {
	const record = await loadRecord(id);
	const tabs = tabsOf(record);
	const panel = h('div.panel', {role: 'tabpanel'});
	const isShared = tab => tab.plugin && tabs.some(other => other !== tab && other.name === tab.name);
	const buttons = tabs.map(tab => h(`button.${tab.plugin === undefined ? 'own-tab' : 'plugin'}`,
		{role: 'tab', title: tab.plugin ? `From the plugin ${tab.plugin}` : '', onclick: () => location.replace(linkTo({tab: tab.id}))},
		h('span', tab.name), isShared(tab) && h('small', ` (${tab.plugin})`), tab.size > 0 && h('span.count', count(tab.size))));
	let shown;

	function onkeydown(event) {
		const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
		const next = step && buttons.at((buttons.indexOf(event.target) + step) % buttons.length);

		next?.focus();
		next?.click();
	}

	function turnTo(wanted) {
		const tab = tabs.find(({id}) => id === wanted) ?? tabs[0];

		if (tab !== shown) {
			shown = tab;
			buttons.forEach((button, i) => Object.assign(button, {ariaSelected: String(tabs[i] === tab), tabIndex: tabs[i] === tab ? 0 : -1}));
			panel.ariaLabel = tab.name;
			panel.scrollTop = 0;
			fill(panel, tab.make);
		}
	}

	const [own, plugins] = ['own-tab', 'plugin'].map(style => buttons.filter(button => button.className === style));
	const list = h('div.tabs', {role: 'tablist', onkeydown}, h('div', own), plugins.length > 0 && h('div.plugins', plugins));
	return {elements: pane([badge(record), ' ', title(record)], list, panel), turnTo};
}
