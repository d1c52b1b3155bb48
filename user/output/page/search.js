// SPDX-License-Identifier: GPL-2.0
// Finds functions by name, and the boxes of the flame graph that are theirs.
/* global byId, formatCount, formatShare, Inputs */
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
	constructor(functions, address) {
		const box = byId('search');

		this.functions = functions;
		this.address = address;
		this.typed = new Inputs();
		this.searched = new Inputs();
		box.oninput = () => address.go({ search: box.value }, box);
		box.onkeydown = ({ key, shiftKey }) => {
			if (key === 'Enter')
				this.step(shiftKey ? -1 : 1);
		};
		byId('next').onclick = () => this.step(1);
	}

	show(profile, zoomed, { search, invert }) {
		const text = search.trim();

		if (byId('search').value !== search)
			byId('search').value = search;
		if (this.typed.changed(text))
			this.matches = text ? findMatches(this.functions, text) : null;
		if (this.searched.changed(profile, invert, this.matches)) {
			this.leads = this.matches && profile.now.leadsTo(this.matches, invert);
			this.weight = this.matches ? profile.now.matching(this.matches) : 0;
			this.found = null;
		}
		Object.assign(this, { profile, zoomed, invert });

		const at = this.found ? this.found.indexOf(zoomed) : -1;
		const place = at < 0 ? '' : ` · ${formatCount(at + 1)} of ${formatCount(this.found.length)}`;

		byId('matched').textContent =
			text && `${formatShare(this.weight, profile.now.whole)} matched${place}`;
		byId('next').disabled = !this.weight;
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
			this.address.go({ zoom: next.path, fn: next.fn });
	}
}
