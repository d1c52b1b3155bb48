// SPDX-License-Identifier: GPL-2.0
// The page's whole state lives after the # of its address. Controls only call go(), and are drawn
// from the state, so a reload, a link and Back all take the same path as a click.
/* exported Address */

// A value has the type of its default: a whole number, a list of them, a boolean or text.
function parseValue(text, usual) {
	const whole = (digits) => /^\d+$/.test(digits);

	if (Array.isArray(usual))
		return text.split('.').filter(whole).map(Number);
	if (typeof usual === 'number')
		return whole(text) ? Number(text) : usual;
	return typeof usual === 'boolean' ? text === '1' : text;
}

function formatValue(value) {
	if (Array.isArray(value))
		return value.join('.');
	return String(typeof value === 'boolean' ? Number(value) : value);
}

class Address {
	// `settle` makes a state valid, whatever was typed. `draw` shows one.
	constructor(defaults, settle, draw) {
		Object.assign(this, { defaults, settle, draw });
		window.addEventListener('popstate', () => this.load());
		document.addEventListener('focusout', () => this.endGesture());
	}

	load() {
		const given = new URLSearchParams(window.location.hash.slice(1));
		const state = { ...this.defaults };

		for (const name of Object.keys(state).filter((each) => given.has(each)))
			state[name] = parseValue(given.get(name), state[name]);
		this.endGesture();
		this.state = this.settle(state);
		this.draw(this.state);
	}

	encode(state) {
		return String(new URLSearchParams(Object.entries(state)
			.map(([name, value]) => [name, formatValue(value)])
			.filter(([name, text]) => text !== formatValue(this.defaults[name]))));
	}

	endGesture() {
		this.gesture = null;
	}

	// Steps of one `gesture`, such as the letters of a search, are one step for Back.
	go(changes, gesture = null) {
		const before = this.encode(this.state);

		this.state = this.settle({ ...this.state, ...changes });

		const after = this.encode(this.state);

		if (after !== before) {
			const method = gesture && gesture === this.gesture ? 'replaceState' : 'pushState';

			window.history[method](null, '', `#${after}`);
			this.gesture = gesture;
		}
		this.draw(this.state);
	}
}
