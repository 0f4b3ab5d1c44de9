// Calls to cbox-drain, and the page's place, which is in the fragment of its address.

const KEY = 'key';

// The key leaves the address, so that links and screenshots do not hold it. Other tabs of this port find it.
export function readPlace() {
	const place = new URLSearchParams(location.hash.slice(1));

	if (place.has(KEY)) {
		localStorage.setItem(KEY, place.get(KEY));
		place.delete(KEY);
		history.replaceState(null, '', `#${place}`);
	}
	return {...Object.fromEntries(place), view: place.get('view') === 'history' ? 'history' : 'live'};
}

export function linkTo(changes) {
	return `#${new URLSearchParams(Object.entries({...readPlace(), ...changes}).filter(([, value]) => value))}`;
}

export function go(changes) {
	location.hash = linkTo(changes);
}

export async function call(method, ...path) {
	const headers = {'X-Inspector-Key': encodeURIComponent(localStorage.getItem(KEY) ?? '')};
	const response = await fetch(`api/${path.map(encodeURIComponent).join('/')}`, {method, headers}).catch(() => {
		throw new Error('cbox-drain inspect does not answer. Start it again, and open the address that it prints.');
	});
	const text = await response.text();

	if (!response.ok) {
		throw new Error(`cbox-drain: ${text.trim()}`);
	}
	return text;
}

export const get = async (...path) => JSON.parse(await call('GET', ...path));
