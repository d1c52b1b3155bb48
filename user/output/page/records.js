// SPDX-License-Identifier: GPL-2.0
// Records with their fields, and the distribution and worst cases of an event's values.
/* global byId, element, fillTable, numberColumn, textColumn, makeChoosable, keepingFocus, Inputs */
/* global formatCount, formatInstant, formatTime, plural, sumOf, taskName */
/* exported Records, Values */

const PAGE_OF_RECORDS = 200;
const STATISTICS = ['min', 'mean', 'p50', 'p90', 'p99', 'max', 'sum'];
const EVENT_COLUMN = textColumn('Event', ({ event }) => event.name, 'object');

// As in sumSlices(), a wait is in a range that it overlaps, and a span in the one where it begins.
function isSelected({ event, task, start, end }, selection) {
	return selection.hasTask(task) && start < selection.to &&
		(event.is_wait ? Math.max(end, start + 1) > selection.from : start >= selection.from);
}

function recordColumns(facts) {
	return [
		numberColumn('Time', ({ start }) => formatInstant(start, 1), 'wide'),
		textColumn('Thread', ({ task }) => taskName(facts, task), 'thread-name'),
		numberColumn('CPU', ({ cpu }) => (cpu < 0 ? '' : String(cpu)), 'short optional'),
		textColumn('Fields', ({ text }) => text),
	];
}

// Selects the time that `record` lasted, in every thread, and shows as much again on each side.
function showAround(facts, address, { start, end }) {
	const { axis } = facts.now, { left, right } = address.state;
	const margin = Math.max(end - start > 1 ? end - start : (right - left) / 20, 2 * axis.quantum);
	const [from, to] = axis.range(start - axis.quantum / 2 + 0.5, end + axis.quantum / 2 + 0.4);

	address.go({ from, to, threads: [], programs: [], left: from - margin, right: to + margin });
	byId('timeline').scrollIntoView({ block: 'nearest' });
}

class Records {
	constructor(facts, address) {
		Object.assign(this, { facts, address, limit: PAGE_OF_RECORDS, drawn: new Inputs() });
		this.all = facts.events.flatMap((event) => (event.is_waker ? [] : event.records))
			.sort((a, b) => a.start - b.start);
		byId('records-part').hidden = !this.all.length;
		byId('more-records').onclick = () => {
			this.limit += 10 * PAGE_OF_RECORDS;
			this.show(this.selection);
		};
	}

	show(selection) {
		if (!this.all.length || !this.drawn.changed(selection, this.limit))
			return;

		const { facts } = this, table = byId('records'), [time, ...others] = recordColumns(facts);
		const rows = this.all.filter((record) => isSelected(record, selection));
		const shown = rows.slice(0, this.limit);
		const cut = facts.events.filter(({ records, all_records: all }) => records.length && !all)
			.map(({ name, records }) =>
				` · the page has only the first ${formatCount(records.length)} of ${name}`);

		this.selection = selection;
		keepingFocus(table, () => {
			fillTable(table, [time, EVENT_COLUMN, ...others], shown);
			makeChoosable(table, shown, (record) => showAround(facts, this.address, record));
		});
		byId('more-records').hidden = shown.length === rows.length;
		byId('record-count').textContent =
			`${formatCount(shown.length)} of ${formatCount(rows.length)}${cut.join('')}`;
	}
}

// Counts `values` in the whole recording's buckets. Cut waits may need lower ones than those.
function countBuckets(whole, values) {
	const buckets = [...whole], least = values[values.length - 1];

	while (buckets[0].low > Math.max(least, 0))
		buckets.unshift({ low: Math.floor(buckets[0].low / 2), high: buckets[0].low - 1 });
	return buckets.map(({ low, high }) =>
		({ low, high, count: values.filter((value) => value >= low && value <= high).length }));
}

// What records.c gives for the whole recording, worked out for a selection. The percentiles are
// those of base/sketch.h.
function summarise(event, selection) {
	const { field, buckets, worst_limit: limit } = event.value, { from, to } = selection;
	const cut = (wait) => ({ ...wait, value: Math.min(wait.end, to) - Math.max(wait.start, from) });
	const records = event.records.filter((record) => isSelected(record, selection))
		.map((record) => (event.is_wait && field === 'period' ? cut(record) : record))
		.sort((a, b) => b.value - a.value || a.time - b.time);
	const values = records.map(({ value }) => value), count = values.length;
	const [min, p50, p90, p99, max] = [0, 50, 90, 99, 100].map((percent) =>
		values[count - Math.max(Math.ceil(count * percent / 100), 1)]);

	return {
		statistics: { count, sum: sumOf(values), min, p50, p90, p99, max },
		buckets: countBuckets(buckets, values),
		worst: records.slice(0, limit),
	};
}

class Values {
	constructor(facts, address) {
		Object.assign(this, { facts, address, drawn: new Inputs() });
	}

	// A selection applies only if the page has every record; otherwise the heading says so.
	show({ event, selection }) {
		const { value } = event;

		byId('values-part').hidden = !value;
		if (!value || !this.drawn.changed(event, selection))
			return;

		const follows = !selection.everything && event.all_records;
		const { statistics, buckets, worst } = follows ? summarise(event, selection) : value;
		const scope = selection.everything || follows ? '' :
			' · of the whole recording, since the page does not have every one';

		this.format = value.nanoseconds ? formatTime : formatCount;
		byId('values-title').textContent = `${event.name}: ${value.field}`;
		byId('value-count').textContent = plural(statistics.count, event.noun) + scope;
		this.drawStatistics({ ...statistics, mean: statistics.sum / statistics.count });
		this.drawBuckets(buckets);
		keepingFocus(byId('worst'), () => this.drawWorst(value, worst));
	}

	drawStatistics(statistics) {
		const column = (name) =>
			numberColumn(name, (row) => (row.count ? this.format(row[name]) : '–'), 'fluid');

		fillTable(byId('statistics'), STATISTICS.map(column), [statistics]);
	}

	drawBuckets(buckets) {
		const most = Math.max(...buckets.map(({ count }) => count), 1);
		const bar = ({ count }) => element('td', {}, element('div',
			{ className: 'bucket', hidden: !count, style: `width:${100 * count / most}%` }));

		fillTable(byId('buckets'), [
			numberColumn('From', ({ low }) => this.format(low)),
			numberColumn('To', ({ high }) => this.format(high)),
			numberColumn('Count', ({ count }) => formatCount(count)),
			textColumn('', bar, ''),
		], buckets);
	}

	drawWorst(value, rows) {
		const table = byId('worst');

		fillTable(table, [numberColumn(value.field, (record) => this.format(record.value)),
			...recordColumns(this.facts)], rows);
		makeChoosable(table, rows, (record) => showAround(this.facts, this.address, record));
	}
}
