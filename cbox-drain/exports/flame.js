// Zoom, search and keys for the flame graph. Names are only ever read and set as text.
'use strict';

// `keys` is where keys are heard, `measure` gives the width in pixels, `reveal` scrolls to a box's element, and
// `onZoom` gets the number of a box's node.
function flameGraph({graph, field, matched, button, details, keys, measure, reveal, onZoom}) {
	const NARROW_PIXELS = 14;
	const UNSEEN_PIXELS = 1;
	const HINT = 'Click a box to zoom. Arrow keys move, Enter zooms, / searches, Esc resets.';
	let boxes, root, zoomed;
	let chosen = null;

	// Each box follows its caller in the document.
	function read() {
		const path = [];

		boxes = new Map(Array.from(graph.children, element => {
			const depth = element.getAttribute('y') / element.getAttribute('height');
			const [name, ...facts] = element.firstChild.textContent.split('\n');
			const [start, ns, node] = ['data-start', 'data-ns', 'data-node'].map(key => Number(element.getAttribute(key)));
			const box = {element, name, facts, depth, start, ns, node, caller: path[depth - 1], callees: []};

			path[depth] = box;
			box.caller?.callees.push(box);
			return [element, box];
		}));
		root = path[0];
	}

	// Takes other boxes of the same tree, and keeps the zoom and the choice.
	function replace(elements) {
		const find = old => [...boxes.values()].find(box => box.node === old?.node);

		graph.replaceChildren(...elements);
		read();
		zoomed = find(zoomed) ?? root;
		choose(find(chosen));
		zoom(zoomed);
	}

	function isWithin(box, outer) {
		return box.depth >= outer.depth && box.start >= outer.start && box.start < outer.start + outer.ns;
	}

	function zoom(target) {
		const width = measure();

		if (zoomed && zoomed !== target) {
			onZoom?.(target.node);
		}
		zoomed = target;
		for (const box of boxes.values()) {
			const isInside = isWithin(box, target);
			const isCaller = !isInside && isWithin(target, box);
			const share = isInside ? box.ns / target.ns : 1;

			box.element.classList.toggle('hidden', !isInside && !isCaller);
			box.element.classList.toggle('caller', isCaller);
			box.element.classList.toggle('narrow', share * width < NARROW_PIXELS);
			box.element.classList.toggle('unseen', share * width < UNSEEN_PIXELS);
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

	function leaveControls() {
		if (keys === window) {
			document.activeElement?.blur();
		} else {
			keys.focus({preventScroll: true});
		}
	}

	function reset() {
		field.value = '';
		leaveControls();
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
		reveal(chosen.element);
	}

	keys.addEventListener('keydown', event => {
		const isTyping = event.target === field;

		if (event.ctrlKey || event.metaKey || event.altKey) {
			return;
		} else if (event.key === 'Escape') {
			reset();
		} else if (event.key === 'Enter' && isTyping) {
			leaveControls();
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

	graph.classList.add('live');
	read();
	choose(null);
	zoom(root);
	return {replace, fit: () => zoom(zoomed)};
}
