// Live and History: the records, and what can be done with several of them.
import {call, go, linkTo} from './api.js';
import {byId, h, toast} from './dom.js';
import {badge, count, duration, kindName, plural, printable, shortTime, title} from './format.js';
import {grid} from './grid.js';

const IDS_IN_A_CALL = 100;
const COMPARED_AS = {capture: 'trace', trace: 'trace', profile: 'profile'};

export function recordList(refresh) {
	const selected = new Set();
	let status = {records: []};
	let place = {};
	let shown = [];

	const all = h('input', {type: 'checkbox', ariaLabel: 'Select all', onchange: () => select(shown, all.checked)});
	const kinds = h('select', {ariaLabel: 'Kind', onchange: () => update(true)}, h('option', {value: ''}, 'All kinds'),
		['capture', 'crash', 'killed', 'profile', 'trace', 'dropped'].map(value => h('option', {value}, kindName(value))));
	const compare = h('button', {title: 'Select two requests, traces or slow units', onclick: openComparison}, 'Compare');
	const remove = h('button', {title: 'From Live only: they stay in History', onclick: dismiss}, 'Delete selected');
	const linkOf = row => linkTo({record: row.id, compare: ''});
	const checkbox = row =>
		h('label', h('input', {type: 'checkbox', tabIndex: -1, ariaLabel: 'Select', onchange: event => select([row], event.target.checked)}));
	const errors = row => row.error_count > 0 && h('span.badge.profile', {title: plural(row.error_count, 'PHP error')}, `! ${count(row.error_count)}`);
	const what = row => h('div.what', h('a', {href: `#view=${place.view}&record=${row.id}`, tabIndex: -1, onclick: keepTab(row)}, title(row)), errors(row));
	const table = grid({
		label: 'records',
		columns: [
			{title: all, style: 'check', show: checkbox},
			{title: 'Status', style: 'outcome', value: row => row.status ?? row.kind, show: badge},
			{title: 'What', value: row => row.url ?? row.name ?? '', show: what},
			{title: 'Service', style: 'service', value: row => row.service, show: row => printable(row.service ?? '')},
			{title: 'Duration', style: 'number', descending: true, value: row => row.duration_ms, show: row => row.duration_ms > 0 && duration(row.duration_ms * 1e6)},
			{title: 'Time', style: 'time', descending: true, value: row => row.time_ns, show: row => shortTime(row.time_ns)},
		],
		sortBy: 'Time',
		text: row => [row.method, row.url, row.status, row.name, row.summary, row.service, kindName(row.kind), row.kind].join(' '),
		tools: [kinds, h('span.end', compare, remove)],
		empty,
		decorate,
		onOpen: row => (location.hash = linkOf(row)),
		onSelect: row => select([row], !selected.has(row)),
		onChange(rows) {
			// What a search hides must not be deleted unseen.
			const visible = new Set(selected.size > 0 ? rows : []);

			shown = rows;
			selected.forEach(row => visible.has(row) || selected.delete(row));
			showSelection();
		},
	});

	function keepTab(row) {
		return event => {
			if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
				event.preventDefault();
				location.hash = linkOf(row);
			}
		};
	}

	function empty() {
		const where = status.places && h('p.muted', `Reading the records of uid ${status.uid} in ${status.places}`);

		if (!status.places) {
			return h('div');
		}
		if (place.view === 'history') {
			return h('div.empty', h('h2', kinds.value ? 'No records of this kind' : 'No records yet'), where);
		}
		return status.tracking
			? h('div.empty', h('h2', 'Waiting for requests'),
				h('p', 'Open your application with the button above, or add this to any of its addresses:'),
				h('p', h('code', `?zraytok=${status.tracking.token}`)),
				h('p', 'PHP needs ', h('code', 'cbox_telemetry.capture.enabled=1'), ', and must run as the same user.'), where)
			: h('div.empty', h('h2', 'Tracking is off'),
				h('p', 'Start tracking to get a token. Only requests that carry it are captured.'), where);
	}

	function decorate(element, row) {
		element.ariaCurrent = [place.record, place.compare].some(id => id && row.id.startsWith(id)) ? 'true' : null;
		element.querySelector('input').checked = selected.has(row);
	}

	function showSelection() {
		const [first, second] = selected;

		all.checked = selected.size > 0 && selected.size === shown.length;
		all.indeterminate = selected.size > 0 && !all.checked;
		remove.disabled = selected.size === 0;
		compare.disabled = selected.size !== 2 || !COMPARED_AS[first.kind] || COMPARED_AS[first.kind] !== COMPARED_AS[second.kind];
	}

	function select(rows, isSelected) {
		rows.forEach(row => (isSelected ? selected.add(row) : selected.delete(row)));
		table.redecorate();
		showSelection();
	}

	function openComparison() {
		const [before, after] = [...selected].sort((a, b) => a.time_ns - b.time_ns);

		go({record: before.id, compare: after.id});
	}

	async function dismiss() {
		const ids = [...selected].map(row => row.id);

		try {
			for (let i = 0; i < ids.length; i += IDS_IN_A_CALL) {
				await call('DELETE', 'live', ids.slice(i, i + IDS_IN_A_CALL).join());
			}
			toast(`Deleted ${plural(ids.length, 'request')} from Live. History keeps everything.`);
		} catch (error) {
			toast(error.message);
		}
		await refresh();
	}

	function update(fromTop) {
		const since = status.live_since_ns || Infinity;
		const live = status.records.filter(row => row.kind === 'capture' && row.time_ns >= since && !row.dismissed);
		const isLive = place.view === 'live';

		for (const [view, rows] of [['live', live], ['history', status.records]]) {
			byId(view).ariaCurrent = place.view === view ? 'page' : null;
			byId(view).lastChild.textContent = rows.length > 0 ? count(rows.length) : '';
		}
		kinds.hidden = isLive;
		remove.hidden = !isLive;
		table.setRows(isLive ? live : status.records.filter(row => !kinds.value || row.kind === kinds.value), fromTop);
	}

	byId('list').append(table);
	return {
		setStatus(next) {
			status = next;
			update();
		},
		setPlace(next) {
			const isOtherView = next.view !== place.view;

			place = next;
			if (isOtherView) {
				selected.clear();
				update(true);
			} else {
				table.redecorate();
			}
		},
		step(by) {
			const row = shown[place.record ? shown.findIndex(({id}) => id.startsWith(place.record)) + by : 0];

			if (row) {
				table.reveal(row);
				location.hash = linkOf(row);
			}
		},
	};
}
