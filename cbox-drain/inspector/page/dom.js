// Makes elements. Strings only ever become text nodes, never markup.

// h('td.number', {title: 'x'}, 'text', element). Keys with a dash are attributes, and the others properties.
export function h(selector, ...parts) {
	const [tag, ...classes] = selector.split('.');
	const element = document.createElement(tag);

	if (classes.length > 0) {
		element.className = classes.join(' ');
	}
	for (const part of parts.flat(Infinity)) {
		if (part?.constructor === Object) {
			for (const [key, value] of Object.entries(part)) {
				key.includes('-') || key === 'role' ? element.setAttribute(key, value) : (element[key] = value);
			}
		} else if (part || part === 0) {
			element.append(part);
		}
	}
	return element;
}

export const byId = id => document.getElementById(id);
export const note = (...parts) => h('p.note', parts);
export const section = (title, ...parts) => h('section.part', h('h3', title), parts);

// Pairs of a name and a value, without those that have none.
export function facts(pairs) {
	return h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]));
}

let toastTimer;

export function toast(text) {
	byId('toast').textContent = text;
	clearTimeout(toastTimer);
	toastTimer = setTimeout(() => (byId('toast').textContent = ''), 4000);
}

export function copy(text, what) {
	navigator.clipboard.writeText(text).then(() => toast(`Copied the ${what}`), () => toast(`Cannot copy the ${what}`));
}

// Puts what `make` resolves to into `holder`, unless something else was asked for meanwhile.
export async function fill(holder, make) {
	const turn = (holder.turn = {});

	holder.ariaBusy = 'true';
	const content = await Promise.resolve().then(make).catch(error => h('p.note.bad', error.message));
	if (holder.turn === turn) {
		holder.replaceChildren(...[content].flat().filter(Boolean));
		holder.ariaBusy = 'false';
	}
}
