// SPDX-License-Identifier: GPL-2.0
// The report's own rows, for a page that was made with sort keys that its other parts do not show.
/* global byId, fillTable, numberColumn, textColumn, shareCell, scrollToTop, Inputs */
/* global formatCount, formatTime, plural */
/* exported Totals */

class Totals {
	constructor(facts) {
		this.keys = facts.keys;
		this.drawn = new Inputs();
	}

	valueColumns({ value }) {
		const format = value && value.nanoseconds ? formatTime : formatCount;

		return ['sum', 'p50', 'p99', 'max'].map((name, i) => numberColumn(name,
			(row) => (row.value ? format(row.value[name]) : '–'), i ? 'optional' : ''));
	}

	show({ event, selection }) {
		const { rows, all_rows: count } = event, table = byId('totals');

		byId('totals-part').hidden = !rows;
		if (!rows || !this.drawn.changed(event, selection.everything))
			return;
		byId('totals-title').textContent = `By ${this.keys.join(', ')}`;
		byId('total-count').textContent =
			(rows.length < count ? `the first ${formatCount(rows.length)} of ` : '') +
			plural(count, 'row') + (selection.everything ? '' : ' · of the whole recording');
		fillTable(table, [
			numberColumn('Share', ({ period }) => shareCell(period, event.shown_period)),
			numberColumn('Count', ({ samples }) => formatCount(samples)),
			...(rows.some(({ value }) => value) ? this.valueColumns(event) : []),
			...this.keys.map((key, i) => textColumn(key, ({ cells }) => cells[i])),
		], rows);
		scrollToTop(table);
	}
}
