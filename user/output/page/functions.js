// SPDX-License-Identifier: GPL-2.0
// The table of functions, and the callers and callees of the chosen one.
/* global byId, element, fillTable, formatCount, formatPoints, formatShare, shareCell */
/* exported Functions */

const PAGE_OF_ROWS = 100;

const NAME_COLUMN = { title: 'Function', kind: 'name', cell: (row) => row.name };
const OBJECT_COLUMN = { title: 'Object', kind: 'object', cell: (row) => row.dso };

// Rows are chosen by click or Enter. They share one stop of the Tab key, and arrows move within it.
function makeChoosable(table, rows, choose) {
	[...table.tBodies[0].rows].forEach((line, i) => {
		line.tabIndex = i ? -1 : 0;
		line.dataset.fn = rows[i].fn;
		line.onclick = () => choose(rows[i]);
		line.onkeydown = (event) => {
			const next = { ArrowUp: line.previousSibling, ArrowDown: line.nextSibling }[event.key];

			if (next)
				next.focus();
			else if (event.key === 'Enter' || event.key === ' ')
				choose(rows[i]);
			else
				return;
			event.preventDefault();
		};
	});
}

class Functions {
	constructor() {
		this.matches = null;
		this.sort = { column: 0, reversed: false };
		this.limit = PAGE_OF_ROWS;
		byId('more-functions').onclick = () => {
			this.limit += 10 * PAGE_OF_ROWS;
			this.draw();
		};
	}

	show(profile) {
		const { functions } = profile;
		const now = profile.now.byFunction(functions.length);
		const old = profile.old && profile.old.byFunction(functions.length);

		this.profile = profile;
		this.rows = [];
		functions.forEach((named, fn) => {
			if (named.kind === 'thread' || !(now.total[fn] || (old && old.total[fn])))
				return;

			const row = { ...named, fn, self: now.self[fn], total: now.total[fn] };

			if (old)
				Object.assign(row, { old: old.self[fn] }, profile.change(row.self, old.self[fn]));
			this.rows.push(row);
		});
		this.draw();
		this.choose(now.total[this.chosen] ? this.chosen : (this.rows[0] || {}).fn);
	}

	// Each column's `order` is the one that people want first: largest, or from A.
	columns() {
		const { now, old } = this.profile;
		const share = (title, key, whole) => ({
			title,
			kind: 'number',
			cell: (row) => shareCell(row[key], whole),
			order: (a, b) => b[key] - a[key],
		});
		const text = (column, key) => ({ ...column, order: (a, b) => a[key].localeCompare(b[key]) });
		const rank = (row) => ['rose', 'fell', 'noise'].indexOf(row.verdict);
		const change = {
			title: 'Change',
			kind: 'number',
			cell: ({ verdict, points }) => element('td',
				{ className: `number ${verdict}`, title: verdict },
				`${verdict === 'noise' ? '~ ' : ''}${formatPoints(points)}`),
			order: (a, b) => rank(a) - rank(b) || Math.abs(b.points) - Math.abs(a.points),
		};

		return [
			...(old ? [change, share('Old self', 'old', old.sum)] : []),
			share('Self', 'self', now.sum),
			share('Total', 'total', now.sum),
			text(NAME_COLUMN, 'name'),
			text(OBJECT_COLUMN, 'dso'),
		];
	}

	draw() {
		const columns = this.columns(), table = byId('functions');
		const { column, reversed } = this.sort, { order } = columns[column];

		this.rows.sort((a, b) => (reversed ? order(b, a) : order(a, b)) || b.total - a.total);

		const rows = this.rows.filter(({ fn }) => !this.matches || this.matches[fn]);
		const shown = rows.slice(0, this.limit);

		fillTable(table, columns, shown);
		makeChoosable(table, shown, ({ fn }) => this.choose(fn));
		table.querySelectorAll('th').forEach((heading, i) => {
			const onclick = () => this.sortBy(i);
			const ascending = reversed === (columns[i].kind === 'number');

			heading.replaceChildren(element('button', { onclick }, columns[i].title));
			if (i === column)
				heading.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
		});
		byId('more-functions').hidden = shown.length === rows.length;
		byId('function-count').textContent =
			`${formatCount(shown.length)} of ${formatCount(rows.length)}`;
		this.markChosen();
	}

	sortBy(column) {
		this.sort = { column, reversed: column === this.sort.column && !this.sort.reversed };
		this.draw();
		byId('functions').querySelectorAll('th button')[column].focus();
	}

	markChosen() {
		for (const line of byId('functions').tBodies[0].rows)
			line.setAttribute('aria-current', Number(line.dataset.fn) === this.chosen);
	}

	choose(chosen) {
		const { functions, now } = this.profile;
		const { callers, callees } = now.neighbours(chosen, functions.length);
		const row = this.rows.find(({ fn }) => fn === chosen);

		this.chosen = chosen;
		this.markChosen();
		byId('chosen').textContent = byId('chosen').title =
			row ? `${formatShare(row.total, now.sum)} ${row.name}` : 'Callers and callees';
		this.drawNeighbours(byId('callers'), 'Called by', callers);
		this.drawNeighbours(byId('callees'), 'Calls', callees);
	}

	drawNeighbours(table, title, weights) {
		const rows = this.rows.filter(({ fn }) => weights[fn])
			.sort((a, b) => weights[b.fn] - weights[a.fn]).slice(0, PAGE_OF_ROWS);
		const cell = ({ fn }) => shareCell(weights[fn], this.profile.now.sum);

		fillTable(table, [{ title: 'Share', kind: 'number', cell }, { ...NAME_COLUMN, title }], rows);
		makeChoosable(table, rows, ({ fn }) => {
			this.choose(fn);
			(table.tBodies[0].rows[0] || byId('functions').tBodies[0].rows[0] || table).focus();
		});
	}
}
