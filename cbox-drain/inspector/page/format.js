// Quantities and anyone's text, as people read them.
import {h} from './dom.js';

const KINDS = {capture: 'Request', crash: 'Crash', killed: 'Killed', profile: 'Slow', trace: 'Trace', dropped: 'Lost'};
const CELL_LENGTH = 600;
const HIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const MARKS = /(\[(?:masked|recursion|cut(?:: [^\]]{1,40})?)\])/;
const FOLDERS = /((?:\/[^\s/<>]+){2,40})(?=\/[^\s/]+\/[^\s/]+\.php(?::\d|\)))/;
const counts = new Intl.NumberFormat('en');
const clock = new Intl.DateTimeFormat('en', {timeStyle: 'medium', hourCycle: 'h23'});
const day = new Intl.DateTimeFormat('en', {month: 'short', day: 'numeric'});

export const count = number => counts.format(number);
export const plural = (number, word) => `${count(number)} ${word}${number === 1 ? '' : 's'}`;
export const kindName = kind => KINDS[kind];
export const signed = (format, number) => (number > 0 ? '+' : number < 0 ? '−' : '') + format(Math.abs(number));
export const fullTime = ns => new Date(ns / 1e6).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'long'});

export function shortTime(ns) {
	const date = new Date(ns / 1e6);
	const isToday = date.toDateString() === new Date().toDateString();

	return h('time', isToday ? clock.format(date) : [day.format(date), h('span.clock', ` ${clock.format(date)}`)]);
}

export function duration(ns) {
	const ms = ns / 1e6;

	return ms >= 999.5 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms >= 100 || ns === 0 ? 0 : ms >= 1 ? 1 : 3)} ms`;
}

export function bytes(size) {
	const unit = Math.min(3, Math.floor(Math.log2(Math.abs(size) || 1) / 10));

	return `${(size / 1024 ** unit).toFixed(unit > 0 ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB'][unit]}`;
}

// Spells out the characters that cannot be seen, or that turn the text around them.
export const printable = text => text.replace(HIDDEN, character => `\\u{${character.charCodeAt(0).toString(16)}}`);

// A place in the code keeps its file and last folder. A click shows the rest.
export function shortPlaces(text) {
	const folded = title => h('button.link', {title, tabIndex: -1, onclick: event => event.target.replaceWith(title)}, '…');

	return text.split(FOLDERS).map((part, i) => (i % 2 ? folded(part) : part));
}

// With what was masked or cut set off, and a button for what is beyond `limit`.
export function richText(text, limit = CELL_LENGTH) {
	const parts = printable(text.slice(0, limit)).split(MARKS);
	const element = h('span.text', parts.map((part, i) => (i % 2 ? h('mark', part) : limit === CELL_LENGTH ? shortPlaces(part) : part)));

	if (text.length > limit) {
		const onclick = () => element.replaceWith(richText(text, Infinity));

		element.append('… ', h('button.link', {onclick}, `show all ${count(text.length)} characters`));
	}
	return element;
}

// What tells a record's kind and outcome at a glance.
export function badge({kind, status}) {
	return kind === 'capture'
		? h(`span.badge.status-${Math.floor(status / 100)}`, String(status))
		: h(`span.badge.${kind}`, kindName(kind));
}

export function title(record) {
	if (record.kind !== 'capture') {
		return [record.name && h('b', printable(record.name)), ' ', h('span.muted', printable(record.summary))];
	}

	const [, origin, rest] = printable(record.url).match(/^(\w+:\/\/[^/]*)?(.*)$/s);
	return [h('b.method', printable(record.method)), ' ', h('span.origin.muted', origin), rest];
}
