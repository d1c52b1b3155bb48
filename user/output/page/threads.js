// SPDX-License-Identifier: GPL-2.0
// The threads that the timeline lists, and the table of where their time went.
/* global byId, fillTable, numberColumn, textColumn, formatTime, plural, sumOf, sumSlices, Inputs */
/* global sliceLength, groupBy, threadKey, scrollToTop */
/* exported taskName, stateEvents, listThreads, ThreadTimes */

const NO_ID = 2 ** 32 - 1;
const STATES = ['running', 'runnable', 'blocked'];
const THREAD_TIMES_SHOWN = 200;

function taskName({ now, functions }, task) {
	const { fn, tid, host } = now.tasks[task];

	return [now.manyHosts && host, functions[fn].name, tid !== NO_ID && String(tid)]
		.filter(Boolean).join(' ');
}

// The events that add up to a thread's life; none unless the recording has waits.
function stateEvents({ events }) {
	const found = STATES.map((state) => events.find((event) => event.state === state && event.samples))
		.filter(Boolean);

	return found.some(({ state }) => state !== 'running') ? found : [];
}

function taskCost({ tree }, task, range) {
	const root = tree.roots.get(task);

	return root === undefined ? { samples: 0, period: 0 } :
		sumSlices(tree, root, tree.end[root], range);
}

// As count_nanoseconds() in accounting.c.
const stateTime = (event, { samples, period }) => samples * event.sample_time || period;

function firstTime(events, tasks) {
	let first = Infinity;

	for (const { tree } of events) {
		for (const root of tasks.map((task) => tree.roots.get(task))) {
			for (let i = tree.firstSlice[root]; i < tree.firstSlice[tree.end[root]]; i++)
				first = Math.min(first, tree.time[i] - tree.spread[i] * sliceLength(tree, i));
		}
	}
	return first;
}

function threadEntry(facts, events, tasks) {
	const inOrder = tasks.length < 2 ? tasks :
		[...tasks].sort((a, b) => firstTime(events, [a]) - firstTime(events, [b]));
	const earlier = inOrder.slice(0, -1).map((task) => facts.functions[facts.now.tasks[task].fn].name);

	return { id: tasks[0], tasks, label: [...earlier, taskName(facts, inOrder.at(-1))].join(' → ') };
}

function programEntry({ functions }, id, tasks) {
	const label = functions[id].name + (tasks.length > 1 ? ` ×${tasks.length}` : '');

	return { id, tasks, label, grouped: true };
}

// The entries that match `text`, and those that are picked. Where programs are listed, a number
// finds the threads that have it in their ids. A diff has no threads, so it finds their programs.
function findEntries(facts, events, tasks, group, text, picked) {
	const all = facts.now.tasks, named = ({ label }) => label.toLowerCase().includes(text);
	const hasId = (task) => /^\d+$/.test(text) &&
		[all[task].pid, all[task].tid].some((id) => id !== NO_ID && String(id).startsWith(text));
	const threads = (some) => [...groupBy(some, (task) => threadKey(all[task])).values()]
		.map((each) => threadEntry(facts, events, each));

	if (!group)
		return threads(tasks).filter((entry) => named(entry) || entry.tasks.some(hasId) || entry.tasks.some(picked));

	const programs = [...groupBy(tasks, (task) => all[task].fn)]
		.map(([fn, each]) => programEntry(facts, fn, each));

	return [
		...programs.filter((entry) =>
			named(entry) || entry.tasks.some(picked) || (facts.old && entry.tasks.some(hasId))),
		...(facts.old ? [] : threads(tasks.filter(hasId))),
	];
}

// The lanes for `events`, in order. Each has its cost in the profile's event and range, and how
// many of its tasks are picked. A thread that is picked stays listed, even where it has no samples.
function listThreads(facts, { event, selection }, events, { group, rank, lanes }) {
	const picked = (task) => !selection.allTasks && selection.hasTask(task);
	const tasks = [...facts.now.tasks.keys()]
		.filter((task) => picked(task) || events.some(({ tree }) => tree.roots.has(task)));
	const entries = findEntries(facts, events, tasks, group, lanes.trim().toLowerCase(), picked);
	const costOf = (some) => sumOf(some.map((task) => taskCost(event, task, selection).period));
	const order = {
		cost: (a, b) => b.cost - a.cost,
		start: (a, b) => a.start - b.start,
		name: (a, b) => a.label.localeCompare(b.label, 'en', { numeric: true }),
	}[rank];

	for (const entry of entries) {
		entry.cost = costOf(entry.tasks);
		entry.start = rank === 'start' ? firstTime(events, entry.tasks) : 0;
		entry.picked = entry.tasks.filter(picked).length;
	}
	return { whole: costOf(tasks), entries: entries.sort((a, b) => order(a, b) || a.id - b.id) };
}

class ThreadTimes {
	constructor(facts) {
		this.facts = facts;
		this.events = facts.old ? [] : stateEvents(facts);
		this.drawn = new Inputs();
		byId('thread-time-part').hidden = !this.events.length;
	}

	// As in accounting.c, a thread that changes its name has one row, under the name of its longest
	// state, and the idle task has none.
	count(selection, grouped) {
		const { facts, events } = this, rows = new Map();

		facts.now.tasks.forEach(({ fn, tid, host }, task) => {
			if (!tid || !selection.hasTask(task))
				return;

			const times = events.map((event) => stateTime(event, taskCost(event, task, selection)));
			const key = grouped ? fn : threadKey({ tid, host });
			const row = rows.get(key) || { times: events.map(() => 0), longest: -1 };

			if (Math.max(...times) > row.longest) {
				row.longest = Math.max(...times);
				row.label = grouped ? facts.functions[fn].name : taskName(facts, task);
			}
			row.times = row.times.map((time, i) => time + times[i]);
			rows.set(key, row);
		});
		return [...rows.values()].filter(({ times }) => sumOf(times))
			.sort((a, b) => sumOf(b.times) - sumOf(a.times));
	}

	show(selection, { group }) {
		if (!this.events.length || !this.drawn.changed(selection, group))
			return;

		const { events } = this, rows = this.count(selection, group);
		const sums = events.map((_, i) => sumOf(rows.map(({ times }) => times[i])));
		const more = rows.length > THREAD_TIMES_SHOWN ? `the first ${THREAD_TIMES_SHOWN} of ` : '';
		const title = ({ state }) => state[0].toUpperCase() + state.slice(1);

		byId('thread-time-count').textContent =
			more + plural(rows.length, group ? 'program' : 'thread');
		fillTable(byId('thread-time'), [
			numberColumn('Total', ({ times }) => formatTime(sumOf(times)), 'optional'),
			...events.map((event, i) =>
				numberColumn(title(event), ({ times }) => formatTime(times[i]))),
			textColumn(group ? 'Program' : 'Thread', ({ label }) => label),
		], [{ label: 'all', times: sums }, ...rows.slice(0, THREAD_TIMES_SHOWN)]);
		scrollToTop(byId('thread-time'));
	}
}
