// The tracking toggle, the token and its two buttons.
import {call} from './api.js';
import {byId, copy, toast} from './dom.js';
import {fullTime} from './format.js';

// "shop.test/cart" is an address too.
function parseAddress(text) {
	try {
		return new URL(/^https?:\/\//i.test(text) ? text : `http://${text}`);
	} catch {
		return null;
	}
}

// Returns a function that shows a status.
export function trackingControls(refresh) {
	const [toggle, address] = ['tracking', 'address'].map(byId);
	let session = null;
	let isTyped = false;

	function openApplication() {
		const url = parseAddress(address.value.trim());

		if (!url) {
			toast('Type the address of your application first');
			address.focus();
			return;
		}
		// The rest of the query stays as it was typed.
		url.search = [...url.search.slice(1).split('&').filter(part => part && !part.startsWith('zraytok=')), `zraytok=${session.token}`].join('&');
		open(url, '_blank', 'noopener');
	}

	toggle.onclick = () => call(session ? 'DELETE' : 'POST', 'tracking').then(refresh, error => toast(error.message));
	byId('copy-token').onclick = () => copy(session.token, 'token');
	byId('open-application').onclick = openApplication;
	address.onkeydown = event => event.key === 'Enter' && openApplication();
	address.oninput = () => (isTyped = true);

	return ({tracking, records}) => {
		session = tracking;
		toggle.disabled = false;
		toggle.textContent = session ? 'Stop tracking' : 'Start tracking';
		toggle.className = session ? 'recording' : 'primary';
		toggle.title = session ? `Tracking ends by itself on ${fullTime(session.expires_ns)}` : '';
		byId('session').hidden = !session;
		byId('token').textContent = session?.token;
		if (!isTyped && address.value === '') {
			address.value = parseAddress(records.findLast(row => row.url)?.url ?? '')?.origin ?? '';
		}
	};
}
