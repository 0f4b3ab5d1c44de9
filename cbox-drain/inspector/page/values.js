// PHP values as grids and trees. A value is a Map, an array, a Numeral, a string, a boolean or null.
import {h, note} from './dom.js';
import {printable, richText} from './format.js';
import {grid} from './grid.js';

const CLASS = '@class';
const MAX_NESTED_COLUMNS = 12;
const PREVIEW_LENGTH = 90;
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?/g;

// A number as it was written.
class Numeral {
	constructor(digits) {
		this.digits = digits;
	}

	toString() {
		return this.digits;
	}
}

function revive(value) {
	if (Array.isArray(value)) {
		return value.map(revive);
	}
	if (typeof value === 'string') {
		return value[0] === 'n' ? new Numeral(value.slice(1)) : value.slice(1);
	}
	return value instanceof Object ? new Map(Object.entries(value).map(([key, item]) => [key.slice(1), revive(item)])) : value;
}

// JSON.parse() alone would round 64-bit ids, and put numeric keys first. Gives undefined for what is not JSON.
export function parse(json) {
	try {
		JSON.parse(json);
		return revive(JSON.parse(json.replace(TOKENS, (all, string) => (string ? `"s${all.slice(1)}` : `"n${all}"`))));
	} catch {
		return undefined;
	}
}

export const isNested = value => value instanceof Map || Array.isArray(value);
export const at = (value, ...keys) => keys.reduce((outer, key) => (outer instanceof Map ? outer.get(key) : undefined), value);
export const listOf = value => (Array.isArray(value) ? value : []);
export const entriesOf = value => (isNested(value) ? Array.from(value.entries(), ([key, item]) => [String(key), item]) : []);
export const sizeOf = value => (value instanceof Map ? value.size : Array.isArray(value) ? value.length : Number(value != null));
export const textOf = value => (isNested(value) ? preview(value) : value === undefined ? '' : String(value));

function preview(value, depth = 0) {
	if (!isNested(value)) {
		return typeof value === 'string' && value !== '[masked]' ? JSON.stringify(value.slice(0, PREVIEW_LENGTH)) : String(value);
	}

	const isList = Array.isArray(value);
	let inside = '';
	for (const [key, item] of value.entries()) {
		if (key === CLASS) {
			continue;
		}
		inside += inside && ', ';
		if (depth > 1 || inside.length > PREVIEW_LENGTH) {
			inside += '…';
			break;
		}
		inside += (isList ? '' : `${key}: `) + preview(item, depth + 1);
	}
	return isList ? `[${inside}]` : `${value.has(CLASS) ? `${textOf(value.get(CLASS))} ` : ''}{${inside}}`;
}

function show(value) {
	if (value === undefined || typeof value === 'string') {
		return richText(value ?? '');
	}
	return h(at(value, CLASS) ? 'span.preview.object' : isNested(value) ? 'span.preview' : 'span.literal', richText(textOf(value)));
}

const isNumeric = value => value instanceof Numeral || (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value));
const sortKey = value => (value === undefined ? null : isNumeric(value) ? Number(String(value)) : textOf(value).toLowerCase());
const isCut = ([name, value]) => name === '[cut]' || (typeof value === 'string' && /^\[cut: \d+ more\]$/.test(value));
const entry = ([name, value]) => ({name, value});
const entryText = row => `${row.name} ${isNested(row.value) ? textOf(at(row.value, CLASS)) : textOf(row.value)}`;
const membersOf = row => (row.members ??= entriesOf(row.value).filter(([name]) => name !== CLASS).map(entry));
const nameColumn = {title: 'Name', style: 'name', isBranch: true, value: row => sortKey(row.name), show: row => richText(row.name)};

// A tree of [name, value] pairs.
export function namedValues(label, pairs, startsOpen) {
	return grid({
		label,
		rows: pairs.map(entry),
		columns: [nameColumn, {title: 'Value', style: 'code', value: row => sortKey(row.value), show: row => show(row.value)}],
		children: pairs.some(([, value]) => isNested(value)) ? membersOf : undefined,
		text: entryText,
		startsOpen,
	});
}

// Rows that are lists or objects get a column for each key. Their nested cells open below them.
function records(label, pairs, keys, isNamed) {
	const rows = pairs.map(([name, value]) => ({name, value, cells: isNested(value) && new Map(entriesOf(value))}));
	const cellsOf = row => (row.cells ? [...row.cells] : []);
	const nestedOf = row => (row.members ??= cellsOf(row).filter(([, cell]) => isNested(cell) && sizeOf(cell) > 0).map(entry));
	const columns = keys.map((key, i) => ({
		title: printable(key),
		style: rows.every(({cells}) => !cells || cells.get(key) == null || cells.get(key) instanceof Numeral) ? 'number' : 'code',
		isBranch: i === 0 && !isNamed,
		value: row => sortKey(row.cells.get(key)),
		show: row => show(row.cells.get(key)),
	}));

	return grid({
		label,
		rows,
		columns: isNamed ? [nameColumn, ...columns] : columns,
		children: rows.some(row => nestedOf(row).length > 0) ? row => ('cells' in row ? nestedOf(row) : membersOf(row)) : undefined,
		span: row => !row.cells && (() => h('span.code', !('cells' in row) && h('b', richText(row.name), ': '), show(row.value))),
		text: row => (row.cells ? [isNamed ? row.name : '', ...cellsOf(row).map(([, cell]) => textOf(cell))].join(' ') : entryText(row)),
	});
}

// Whatever a plugin stored in a tab, or a JSON body holds.
export function anyValue(label, value) {
	const pairs = entriesOf(value);
	const whole = pairs.filter(pair => !isCut(pair));
	const keys = [...new Set(whole.flatMap(([, row]) => entriesOf(row).map(([key]) => key)))];
	const isFlat = whole.every(([, row]) => !entriesOf(row).some(([, cell]) => isNested(cell)));

	if (!isNested(value)) {
		return value == null ? note('None.') : h('pre', show(value));
	}
	return keys.length > 0 && whole.every(([, row]) => isNested(row)) && keys.length <= MAX_NESTED_COLUMNS * (isFlat ? 10 : 1)
		? records(label, pairs, keys, value instanceof Map)
		: namedValues(label, pairs, (row, depth) => depth === 0 && pairs.length < 10 && sizeOf(row.value) < 30);
}
