// Zoom, search and keys for the flame graph. Names are only ever read and set as text.
'use strict';
(() => {
	const NARROW_PIXELS = 14;
	const HINT = 'Click a box to zoom. Arrow keys move, Enter zooms, / searches, Esc resets.';
	const graph = document.getElementById('graph');
	const header = document.getElementById('header');
	const details = document.getElementById('details');

	// Each box follows its caller in the document.
	const path = [];
	const boxes = new Map(Array.from(graph.children, element => {
		const depth = element.getAttribute('y') / element.getAttribute('height');
		const [name, ...facts] = element.firstChild.textContent.split('\n');
		const start = Number(element.dataset.start);
		const ns = Number(element.dataset.ns);
		const box = {element, name, facts, depth, start, ns, caller: path[depth - 1], callees: []};

		path[depth] = box;
		box.caller?.callees.push(box);
		return [element, box];
	}));
	const root = path[0];
	let zoomed = root;
	let chosen = null;

	function addHtml(parent, tag, properties) {
		const element = document.createElementNS('http://www.w3.org/1999/xhtml', tag);

		return parent.appendChild(Object.assign(element, properties));
	}

	const holder = header.appendChild(document.createElementNS(graph.namespaceURI, 'foreignObject'));
	Object.entries({y: 4, width: '99%', height: 32}).forEach(([key, value]) => holder.setAttribute(key, value));
	const controls = addHtml(holder, 'div', {id: 'controls'});
	const matched = addHtml(controls, 'output', {id: 'matched'});
	const field = addHtml(controls, 'input', {id: 'search', type: 'search', placeholder: 'Search', ariaLabel: 'Search'});
	const button = addHtml(controls, 'button', {id: 'reset', textContent: 'Reset'});

	function isWithin(box, outer) {
		return box.depth >= outer.depth && box.start >= outer.start && box.start < outer.start + outer.ns;
	}

	function zoom(target) {
		const width = graph.width.baseVal.value;

		zoomed = target;
		for (const box of boxes.values()) {
			const isInside = isWithin(box, target);
			const isCaller = !isInside && isWithin(target, box);
			const share = isInside ? box.ns / target.ns : 1;

			box.element.classList.toggle('hidden', !isInside && !isCaller);
			box.element.classList.toggle('caller', isCaller);
			box.element.classList.toggle('narrow', share * width < NARROW_PIXELS);
			box.element.setAttribute('x', `${isInside ? 100 * (box.start - target.start) / target.ns : 0}%`);
			box.element.setAttribute('width', `${100 * share}%`);
		}
		search();
	}

	// A match below another match is part of its time, and counts once.
	function search() {
		const needle = field.value.trim().toLowerCase();
		let outer = null;
		let ns = 0;

		for (const box of boxes.values()) {
			const isMatch = needle !== '' && box !== root && box.name.toLowerCase().includes(needle);

			box.element.classList.toggle('match', isMatch);
			if (isMatch && !(outer && isWithin(box, outer))) {
				outer = box;
				ns += box.ns;
			}
		}
		graph.classList.toggle('searched', needle !== '');
		matched.textContent = needle === '' ? '' : outer ? `${(100 * ns / root.ns).toFixed(1)}% matched` : 'no match';
		button.disabled = zoomed === root && needle === '';
	}

	function describe(box) {
		details.textContent = box ? [box.name, ...box.facts].join(' · ') : HINT;
	}

	function choose(box) {
		chosen?.element.classList.remove('chosen');
		chosen = box;
		chosen?.element.classList.add('chosen');
		describe(box);
	}

	function reset() {
		field.value = '';
		document.activeElement?.blur();
		choose(null);
		zoom(root);
	}

	const sibling = (box, step) => box.caller?.callees[box.caller.callees.indexOf(box) + step];
	const moves = {
		ArrowUp: box => box.caller,
		ArrowDown: box => box.callees.reduce((widest, next) => (next.ns > widest.ns ? next : widest), box.callees[0]),
		ArrowLeft: box => sibling(box, -1),
		ArrowRight: box => sibling(box, 1),
	};

	function move(key) {
		choose(chosen ? moves[key](chosen) ?? chosen : zoomed);
		if (!isWithin(chosen, zoomed)) {
			zoom(chosen);
		}

		const top = graph.y.baseVal.value;
		const {y, height} = chosen.element;
		const lowest = top + y.baseVal.value + 2 * height.baseVal.value - innerHeight;
		scrollTo(0, Math.max(lowest, Math.min(scrollY, y.baseVal.value)));
	}

	addEventListener('keydown', event => {
		const isTyping = event.target === field;

		if (event.ctrlKey || event.metaKey || event.altKey) {
			return;
		} else if (event.key === 'Escape') {
			reset();
		} else if (event.key === 'Enter' && isTyping) {
			field.blur();
		} else if (event.key === 'Enter' && chosen && event.target !== button) {
			zoom(chosen);
		} else if (event.key === '/' && !isTyping) {
			field.focus();
		} else if (event.key in moves && !isTyping) {
			move(event.key);
		} else {
			return;
		}
		event.preventDefault();
	});
	graph.addEventListener('click', event => {
		const box = boxes.get(event.target.closest('svg'));

		if (box) {
			choose(box);
			zoom(box);
		}
	});
	graph.addEventListener('mouseover', event => describe(boxes.get(event.target.closest('svg'))));
	graph.addEventListener('mouseleave', () => describe(chosen));
	field.addEventListener('input', search);
	button.addEventListener('click', reset);
	addEventListener('resize', () => zoom(zoomed));
	addEventListener('scroll', () => header.setAttribute('transform', `translate(0 ${scrollY})`));

	graph.classList.add('live');
	reset();
})();
