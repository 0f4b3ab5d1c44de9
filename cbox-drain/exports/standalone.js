// Makes a page of an exported flame graph: its controls, and a header that stays in view.
(() => {
	const graph = document.getElementById('graph');
	const header = document.getElementById('header');
	const details = document.getElementById('details');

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

	function reveal({y, height}) {
		const lowest = graph.y.baseVal.value + y.baseVal.value + 2 * height.baseVal.value - innerHeight;

		scrollTo(0, Math.max(lowest, Math.min(scrollY, y.baseVal.value)));
	}

	const flame = flameGraph({graph, field, matched, button, details, reveal, keys: window, measure: () => graph.width.baseVal.value});
	addEventListener('resize', flame.fit);
	addEventListener('scroll', () => header.setAttribute('transform', `translate(0 ${scrollY})`));
})();
