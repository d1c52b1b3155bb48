// SPDX-License-Identifier: GPL-2.0
// The table of functions within the flame graph's zoom, and the callers, callees and hot lines of
// the chosen one.
/* global byId, element, fillTable, numberColumn, textColumn, shareCell, makeChoosable */
/* global makeOneTabStop, keepingFocus, formatCount, formatPoints, formatShare, Inputs */
/* exported Functions */

const PAGE_OF_ROWS = 100;
const VERDICTS = ['rose', 'fell', 'noise', 'unknown'];

function changeCell({ verdict, points }) {
	const text = verdict === 'unknown' ? '–' : (verdict === 'noise' ? '~ ' : '') + formatPoints(points);

	return element('td', { className: `number ${verdict}`, title: verdict }, text);
}

class Functions {
	constructor(address) {
		this.address = address;
		this.limit = PAGE_OF_ROWS;
		this.counted = new Inputs();
		this.listed = new Inputs();
		this.detailed = new Inputs();
		byId('more-functions').onclick = () => {
			this.limit += 10 * PAGE_OF_ROWS;
			this.draw();
		};
	}

	show(profile, zoomed, matches, { sort, reverse, fn }) {
		Object.assign(this, { profile, matches, sort, reverse });
		if (this.counted.changed(zoomed))
			this.count(zoomed);
		if (this.listed.changed(zoomed, matches, sort, reverse))
			this.draw();
		this.chosen = this.rows.find((row) => row.fn === fn) || this.shown[0];
		this.markChosen();
		if (this.detailed.changed(this.chosen))
			keepingFocus(byId('details'), () => this.drawDetails());
	}

	count(zoomed) {
		const { profile } = this, { functions } = profile, sides = profile.within(zoomed);
		const [now, old] = sides.map((side) => side.byFunction(functions.length));

		[this.weights] = sides;
		this.within = zoomed.parent ? ` · only stacks through ${functions[zoomed.fn].name}` : '';
		// A zoom into callers that only one recording has leaves nothing to compare.
		const comparable = !old || !zoomed.parent || profile.boxChange(zoomed).verdict !== 'unknown';

		this.rows = [];
		functions.forEach((named, fn) => {
			if (['thread', 'cut'].includes(named.kind) || !(now.total[fn] || (old && old.total[fn])))
				return;

			const row = { ...named, fn, self: now.self[fn], total: now.total[fn] };

			if (old) {
				Object.assign(row, { old: old.self[fn] }, comparable ?
					profile.change(row.self, old.self[fn]) : { points: 0, verdict: 'unknown' });
			}
			this.rows.push(row);
		});
	}

	// Each column's `order` is the one that people want first: largest, or from A.
	columns() {
		const { profile } = this, { now, old } = profile, unit = profile.inTime ? 'time' : 'count';
		const largest = (column, key) => ({ ...column, key, order: (a, b) => b[key] - a[key] });
		const share = (title, key, { whole }) =>
			largest(numberColumn(title, (row) => shareCell(row[key], whole)), key);
		const amount = (title, key) =>
			numberColumn(`${title} ${unit}`, (row) => profile.formatWeight(row[key]));
		const text = (title, key, kind) => ({ ...textColumn(title, (row) => row[key], kind),
			key, order: (a, b) => a[key].localeCompare(b[key]) });
		const rank = (row) => VERDICTS.indexOf(row.verdict);
		const change = { ...numberColumn('Change', changeCell), key: 'change',
			order: (a, b) => rank(a) - rank(b) || Math.abs(b.points) - Math.abs(a.points) };

		return [
			...(old ? [change, share('Old self', 'old', old)] : []),
			share('Self', 'self', now),
			share('Total', 'total', now),
			...(old ? [] : [amount('Self', 'self'), amount('Total', 'total')]),
			text('Function', 'name', 'name'),
			text('Object', 'dso', 'object optional'),
		];
	}

	draw() {
		const columns = this.columns(), table = byId('functions');
		const sorted = columns.find(({ key }) => key === this.sort) || columns[0];
		const sign = this.reverse ? -1 : 1;
		const rows = this.rows.filter(({ fn }) => !this.matches || this.matches[fn])
			.sort((a, b) => sign * sorted.order(a, b) || b.total - a.total);

		this.shown = rows.slice(0, this.limit);
		keepingFocus(table, () => {
			fillTable(table, columns, this.shown);
			makeChoosable(table, this.shown, ({ fn }) => this.address.go({ fn }));
			this.drawHeadings(table, columns, sorted);
		});
		byId('more-functions').hidden = this.shown.length === rows.length;
		byId('function-count').textContent =
			`${formatCount(this.shown.length)} of ${formatCount(rows.length)}${this.within}`;
		this.markChosen();
	}

	drawHeadings(table, columns, sorted) {
		table.querySelectorAll('th').forEach((heading, i) => {
			const column = columns[i], { key, title, kind } = column;
			const reverse = column === sorted && !this.reverse;
			const onclick = () => this.address.go({ sort: key, reverse });
			const button = element('button', { onclick }, title);
			const ascending = this.reverse === kind.startsWith('number');

			if (!key)
				return;
			button.dataset.key = key;
			heading.replaceChildren(button);
			if (column === sorted)
				heading.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
		});
		makeOneTabStop([...table.querySelectorAll('th button')]);
	}

	markChosen() {
		[...byId('functions').tBodies[0].rows].forEach((line, i) =>
			line.setAttribute('aria-current', this.shown[i] === this.chosen));
	}

	drawDetails() {
		const { functions, now } = this.profile, { chosen } = this, fn = chosen ? chosen.fn : -1;
		const { callers, callees } = this.weights.neighbours(fn, functions.length);

		byId('chosen').textContent = byId('chosen').title =
			chosen ? `${formatShare(chosen.total, now.whole)} ${chosen.name}` : 'Callers and callees';
		this.drawLines(this.profile.event.lines.find((each) => each.fn === fn));
		this.drawNeighbours(byId('callers'), 'Called by', callers);
		this.drawNeighbours(byId('callees'), 'Calls', callees);
	}

	drawNeighbours(table, title, weights) {
		const rows = this.profile.functions.map(({ name, kind }, fn) => ({ name, kind, fn }))
			.filter(({ kind, fn }) => weights[fn] && kind !== 'thread')
			.sort((a, b) => weights[b.fn] - weights[a.fn]).slice(0, PAGE_OF_ROWS);

		fillTable(table, [
			numberColumn('Share', ({ fn }) => shareCell(weights[fn], this.profile.now.whole)),
			textColumn(title, ({ name }) => name),
		], rows);
		makeChoosable(table, rows, ({ fn }) => this.address.go({ fn }));
	}

	// Lines are counted over the whole recording, so the heading says that when it matters.
	drawLines(hot) {
		const whole = this.profile.selection.everything && !this.within;
		const place = ({ file, line }) => element('td',
			{ className: 'place', title: `${file}:${line}` }, `${file.split('/').pop()}:${line}`);

		byId('lines').hidden = !hot;
		fillTable(byId('lines'), [
			numberColumn('Of its self', ({ period }) => shareCell(period, hot.period)),
			textColumn('Line', place, 'place'),
			textColumn(whole ? 'Hot lines' : 'Hot lines, in the whole recording',
				({ text }) => (text || '').trim()),
		], hot ? hot.lines : []);
	}
}
