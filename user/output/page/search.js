// SPDX-License-Identifier: GPL-2.0
// Finds functions by name, and the boxes of the flame graph that are theirs.
/* global byId, formatCount, formatShare, Inputs, connectTextBox */
/* exported Search */

// Names are full of brackets and stars, so the text is a pattern only if no name holds it as typed.
function findMatches(functions, text) {
	const plain = text.toLowerCase();
	const exact = functions.map(({ name }) => name.toLowerCase().includes(plain));

	if (exact.includes(true))
		return exact;
	try {
		const pattern = new RegExp(text, 'i');

		return functions.map(({ name }) => pattern.test(name));
	} catch (error) {
		return exact;
	}
}

class Search {
	constructor({ functions, old }, address) {
		const box = byId('search');

		// A diff draws no threads, so their names match nothing.
		this.functions = functions.map((each) => (old && each.kind === 'thread' ? { name: '' } : each));
		this.address = address;
		this.typed = new Inputs();
		this.searched = new Inputs();
		this.weighed = new Inputs();
		connectTextBox(box, address, (search) => ({ search, fn: -1, comm: -1 }), () => byId('flame'));
		box.onkeydown = ({ key, shiftKey }) => {
			if (key === 'Enter')
				this.step(shiftKey ? -1 : 1);
		};
		byId('next').onclick = () => this.step(1);
	}

	show(profile, zoomed, { search, invert }) {
		const text = search.trim();

		Object.assign(this, { profile, zoomed, invert });
		if (byId('search').value !== search)
			byId('search').value = search;
		if (this.typed.changed(text))
			this.matches = text ? findMatches(this.functions, text) : null;
		if (this.searched.changed(profile, invert, this.matches)) {
			this.leads = this.matches && profile.now.leadsTo(this.matches, invert);
			this.weight = this.matches ? profile.now.matching(this.matches, invert) : 0;
			this.found = null;
		}
		if (this.weighed.changed(zoomed, this.matches))
			this.summary = this.matches ? this.summarise() : '';

		const at = this.found ? this.found.indexOf(zoomed) : -1;
		const place = at < 0 ? '' : ` · ${formatCount(at + 1)} of ${formatCount(this.found.length)}`;

		byId('matched').textContent = this.summary + place;
		byId('next').disabled = !this.weight;
	}

	// The share that the graph on the screen holds, and then the matches that it does not show.
	summarise() {
		const { profile, matches, invert, weight } = this;
		const share = (part) => formatShare(part, profile.now.whole);
		const shown = profile.within(this.zoomed)[0].matching(matches, invert);
		const inlined = invert ? profile.now.matching(matches, false) - weight : 0;

		return [
			`${share(shown)} matched`,
			weight > shown && `${share(weight - shown)} more outside the zoom`,
			inlined > 0 && `${share(inlined)} more is inlined, and drawn only when not inverted`,
		].filter(Boolean).join(', ');
	}

	// Whether `box`, or any box beyond it, matches.
	holds(box) {
		return Boolean(this.leads) && box.sides[0].nodes.some((node) => this.leads[node]);
	}

	// The matching boxes that lie within no other, heaviest first.
	findBoxes() {
		const found = [], pending = [this.profile.find(this.invert, [])];

		while (pending.length) {
			for (const box of this.profile.children(pending.pop())) {
				if (this.holds(box))
					(this.matches[box.fn] ? found : pending).push(box);
			}
		}
		return found.sort((a, b) => b.weight - a.weight);
	}

	step(direction) {
		if (!this.weight)
			return;
		this.found = this.found || this.findBoxes();

		const { found } = this, at = found.indexOf(this.zoomed);
		const next = found[direction > 0 ? (at + 1) % found.length : (at > 0 ? at : found.length) - 1];

		if (next)
			this.address.go({ zoom: next.path, fn: next.fn, comm: -1 });
	}
}
