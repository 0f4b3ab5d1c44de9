// A table that sorts and searches, and is a tree if its rows have children. It draws rows as they scroll into view.
import {h, note} from './dom.js';
import {count} from './format.js';

const BATCH = 60;

// Numbers by size, then texts by their characters.
function compare(a, b) {
	return (typeof a === 'string') - (typeof b === 'string') || (a < b ? -1 : a > b ? 1 : 0);
}

/*
 * columns:  {title, value(row), show(row), style, descending, isBranch}. One with no value() does not sort.
 * text:     what a search looks at in a row.
 * children, startsOpen(row, depth): for a tree.
 * span:     the content of a row that takes the place of all its cells, if it is such a row.
 * sortBy:   the title of a column.
 * tools:    elements beside the search field.
 * decorate(element, row), onOpen(row), onSelect(row), onChange(): for the list of records.
 */
export function grid(options) {
	const {label, columns, text, children, span, startsOpen, empty = () => note('None.')} = options;
	const toggled = new Map();
	let rows = options.rows ?? [];
	let sorted = columns.find(column => column.title === options.sortBy);
	let isDescending = sorted?.descending;
	let found = null;
	let lines = [];
	let current = null;

	const field = h('input', {type: 'search', placeholder: 'Search', ariaLabel: `Search ${label}`, oninput: restart});
	const total = h('output.muted');
	const heads = columns.map(column =>
		h(`th.${column.style ?? 'plain'}`, column.value ? h('button', {onclick: () => sort(column)}, column.title) : column.title));
	const body = h('tbody', {onkeydown, onclick});
	const table = h('table', {role: children ? 'treegrid' : 'grid', ariaLabel: label}, h('thead', h('tr', heads)), body);
	const more = h('button.more', {onclick: extend}, 'Show more');
	const nothing = h('div');
	const scroller = h('div.scroller', table, more, nothing);

	new IntersectionObserver(entries => entries.at(-1).isIntersecting && extend()).observe(more);

	// Finds the rows that hold every word, and those that lead to them. Trees can be too deep for recursion.
	function search() {
		const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);

		found = words.length > 0 ? {matches: new Set(), leads: new Set()} : null;
		for (const stack = found ? rows.map(row => ({row})) : []; stack.length > 0;) {
			const step = stack.pop();
			const haystack = text(step.row).toLowerCase();

			if (words.every(word => haystack.includes(word))) {
				found.matches.add(step.row);
				for (let up = step.up; up && !found.leads.has(up.row); up = up.up) {
					found.leads.add(up.row);
				}
			}
			children?.(step.row).forEach(row => stack.push({row, up: step}));
		}
	}

	function arrange(siblings, isFiltered) {
		const kept = isFiltered ? siblings.filter(row => found.matches.has(row) || found.leads.has(row)) : siblings;
		const sign = isDescending ? -1 : 1;

		if (!sorted) {
			return kept;
		}
		return kept.map(row => [span?.(row) ? null : sorted.value(row) ?? null, row])
			.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)))
			.map(([, row]) => row);
	}

	function flatten() {
		const stack = arrange(rows, found).map(row => ({row, depth: 0})).reverse();

		for (lines = []; stack.length > 0;) {
			const line = stack.pop();
			const {row, depth} = line;

			lines.push(line);
			line.isOpen = toggled.get(row) ?? (found ? found.leads.has(row) : startsOpen?.(row, depth));
			if (line.isOpen && children) {
				arrange(children(row), found?.leads.has(row) && !found.matches.has(row))
					.map(child => ({row: child, depth: depth + 1, up: line}))
					.reverse()
					.forEach(next => stack.push(next));
			}
		}
	}

	function branch({row, depth, isOpen}, element, content) {
		const hasChildren = children(row).length > 0;
		const holder = h('div.branch', h(hasChildren ? 'span.twisty' : 'span.leaf'), h('span', content));

		holder.style.setProperty('--depth', depth);
		element.ariaLevel = depth + 1;
		element.ariaExpanded = hasChildren ? String(Boolean(isOpen)) : null;
		return holder;
	}

	function drawLine(line) {
		const element = h('tr', {tabIndex: -1});
		const whole = span?.(line.row);
		const cell = (style, content, isBranch) =>
			element.appendChild(h(`td.${style}`, children && isBranch ? branch(line, element, content) : content));

		if (whole) {
			cell('plain', whole(), true).colSpan = columns.length;
		} else {
			columns.forEach(column => cell(column.style ?? 'plain', column.show(line.row), column.isBranch));
		}
		element.classList.toggle('found', Boolean(children && found?.matches.has(line.row)));
		options.decorate?.(element, line.row);
		return element;
	}

	function extend() {
		body.append(...lines.slice(body.rows.length, body.rows.length + BATCH).map(drawLine));
		more.hidden = body.rows.length >= lines.length;
	}

	// One row at a time is a stop for the Tab key.
	function moveTo(index, takesFocus = true) {
		while (index >= body.rows.length && !more.hidden) {
			extend();
		}
		body.querySelector('tr[tabindex="0"]')?.setAttribute('tabindex', -1);
		if (body.rows[index]) {
			current = lines[index].row;
			body.rows[index].tabIndex = 0;
			takesFocus && body.rows[index].focus();
		}
	}

	function draw(least = body.rows.length) {
		const hadFocus = body.contains(document.activeElement);
		const {scrollTop} = scroller;

		flatten();
		body.replaceChildren();
		do {
			extend();
		} while (body.rows.length < least && !more.hidden);
		moveTo(Math.max(0, lines.slice(0, body.rows.length).findIndex(line => line.row === current)), false);
		if (hadFocus) {
			body.querySelector('tr[tabindex="0"]')?.focus({preventScroll: true});
		}
		if (scrollTop > 0) {
			scroller.scrollTop = least > 0 ? scrollTop : 0;
		}

		heads.forEach((head, i) => (head.ariaSort = columns[i] === sorted ? (isDescending ? 'descending' : 'ascending') : null));
		total.value = found ? `${count(found.matches.size)} found` : '';
		table.hidden = lines.length === 0;
		nothing.replaceChildren(lines.length > 0 ? '' : rows.length > 0 ? note('Nothing matches.') : empty());
		options.onChange?.(lines.map(line => line.row));
	}

	function restart() {
		toggled.clear();
		search();
		draw(0);
	}

	function sort(column) {
		isDescending = column === sorted ? !isDescending : column.descending;
		sorted = column;
		draw(0);
	}

	function toggle(line) {
		if (children?.(line.row).length > 0) {
			toggled.set(line.row, !line.isOpen);
			draw();
		}
	}

	const activate = line => (options.onOpen ? options.onOpen(line.row) : toggle(line));

	function onclick(event) {
		const index = event.target.closest('tr')?.sectionRowIndex;

		if (index >= 0) {
			const isControl = event.target.closest('a, button, label');

			moveTo(index, !isControl);
			if (!isControl && (getSelection().isCollapsed || event.target.matches('.twisty'))) {
				activate(lines[index]);
			}
		}
	}

	function onkeydown(event) {
		const index = event.target.closest('tr').sectionRowIndex;
		const line = lines[index];
		const step = by => moveTo(Math.min(lines.length - 1, Math.max(0, index + by)));
		const action = {
			ArrowDown: () => step(1),
			ArrowUp: () => step(-1),
			PageDown: () => step(15),
			PageUp: () => step(-15),
			Home: () => moveTo(0),
			End: () => moveTo(body.rows.length - 1),
			ArrowRight: () => (line.isOpen ? step(1) : toggle(line)),
			ArrowLeft: () => (line.isOpen ? toggle(line) : line.up && moveTo(lines.indexOf(line.up))),
			Enter: () => activate(line),
			' ': () => (options.onSelect ? options.onSelect(line.row) : toggle(line)),
		}[event.key];

		if (action && !event.target.matches('button') && !event.altKey && !event.metaKey) {
			event.preventDefault();
			moveTo(index);
			action();
		}
	}

	field.onkeydown = event => {
		if (event.key === 'ArrowDown' || event.key === 'Enter') {
			event.preventDefault();
			moveTo(0);
		}
	};
	draw();

	return Object.assign(h('div.grid', h('div.tools', field, total, options.tools), scroller), {
		setRows(next, fromTop) {
			rows = next;
			search();
			draw(fromTop ? 0 : undefined);
		},
		redecorate: () => [...body.rows].forEach((element, i) => options.decorate(element, lines[i].row)),
		reveal: row => moveTo(lines.findIndex(line => line.row === row)),
	});
}
