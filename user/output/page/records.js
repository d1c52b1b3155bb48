// SPDX-License-Identifier: GPL-2.0
// Records with their fields, and the distribution and worst cases of an event's values.
/* global byId, element, fillTable, numberColumn, textColumn, makeChoosable, keepingFocus, Inputs */
/* global formatCount, formatInstant, formatTime, plural, taskName */
/* exported Records, Values */

const PAGE_OF_RECORDS = 200;
const PERCENTILES = [50, 90, 99];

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
			.map(({ name, records }) => ` · the page has only the first ${formatCount(records.length)} of ${name}`);

		this.selection = selection;
		keepingFocus(table, () => {
			fillTable(table, [time, textColumn('Event', ({ event }) => event.name, 'object'), ...others], shown);
			makeChoosable(table, shown, (record) => showAround(facts, this.address, record));
		});
		byId('more-records').hidden = shown.length === rows.length;
		byId('record-count').textContent =
			`${formatCount(shown.length)} of ${formatCount(rows.length)}${cut.join('')}`;
	}
}

// What C gives for the whole recording, worked out for some records. The percentile's definition
// is that of analysis/distribution.h.
function summarise(records, worstCount) {
	const sorted = [...records].sort((a, b) => b.value - a.value || a.time - b.time), { length } = sorted;
	const least = (percent) => sorted[length - Math.max(Math.ceil(length * percent / 100), 1)].value;
	const sum = sorted.reduce((total, { value }) => total + value, 0);

	return {
		worst: sorted.slice(0, worstCount),
		statistics: length ? { count: length, sum, min: least(0), max: least(100),
			...Object.fromEntries(PERCENTILES.map((each) => [`p${each}`, least(each)])) } : { count: 0 },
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
		const clip = (record) => (event.is_wait && value.field === 'period' ?
			{ ...record, value: Math.min(record.end, selection.to) - Math.max(record.start, selection.from) } : record);
		const records = event.records.filter((record) => isSelected(record, selection)).map(clip);
		const { statistics, worst } = follows ? summarise(records, value.worst_limit) : value;
		const count = ({ low, high }) => records.filter((each) => each.value >= low && each.value <= high).length;
		const noun = (event.is_span && 'span') || (event.is_wait && 'wait') || 'record';

		this.format = (number) => (value.nanoseconds ? formatTime(number) : formatCount(number));
		byId('values-title').textContent = `${event.name}: ${value.field}`;
		byId('value-count').textContent = plural(statistics.count, noun) +
			(selection.everything || follows ? '' : ' · of the whole recording, which is too large to select from');
		fillTable(byId('statistics'), ['min', 'mean', 'p50', 'p90', 'p99', 'max', 'sum'].map((name) =>
			numberColumn(name, (row) => (row.count ? this.format(row[name]) : '–'), 'fluid')),
		[{ ...statistics, mean: statistics.sum / statistics.count }]);
		this.drawBuckets(value.buckets.map((bucket) => (follows ? { ...bucket, count: count(bucket) } : bucket)));
		keepingFocus(byId('worst'), () => this.drawWorst(value, worst));
	}

	drawBuckets(buckets) {
		const most = Math.max(...buckets.map(({ count }) => count), 1);
		const bar = ({ count }) => element('td', {}, element('div',
			{ className: 'bucket', style: `width:${100 * count / most}%;min-width:${count ? 2 : 0}px` }));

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
