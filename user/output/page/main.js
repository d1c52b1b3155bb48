// SPDX-License-Identifier: GPL-2.0
// Reads the data that html.c wrote, and draws every part of the page from the state.
/* global byId, element, Inputs, Address, Axis, TreeReader, Scope, Profile, Search, Flame */
/* global Functions, Timeline, ThreadTimes, Records, Values, drawSummary, drawSelection */

// With more threads than this, the lanes begin as one for each program.
const MANY_THREADS = 100;

function readSide(side) {
	side.axis = new Axis(side.axis);
	side.tasks = side.tasks.map(([fn, tid, host]) => ({ fn, tid, host }));
	side.manyHosts = side.tasks.some(({ host }) => host !== side.tasks[0].host);
}

// A wait's time is its end, and a span's is its beginning.
function readRecords(event, rows) {
	return rows.map(([time, period, task, cpu, value, text]) => ({
		event, time, task, cpu, value, text,
		start: event.is_wait ? time - period : time,
		end: event.is_span ? time + period : time,
	}));
}

function readFacts() {
	const facts = JSON.parse(byId('facts').textContent);
	const reader = new TreeReader(byId('trees').textContent), names = new Set();

	facts.functions = facts.functions.map(([name, dso, kind, selfInCaller]) =>
		({ name, dso, kind, selfInCaller }));
	[facts.now, facts.old].filter(Boolean).forEach(readSide);
	facts.events.forEach((event, i) => {
		event.key = names.has(event.name) ? `${event.name}#${i}` : event.name;
		names.add(event.name);
		event.noun = (event.is_span && 'span') || (event.is_wait && 'wait') || 'sample';
		event.tree = reader.tree(facts.now, facts.functions);
		event.records = readRecords(event, event.records || []);
		if (event.value)
			event.value.worst = readRecords(event, event.value.worst);
		event.gap_positions.forEach(([gap, from, to]) => Object.assign(event.gaps[gap], { from, to }));
	});
	for (const event of facts.old ? facts.events : [])
		event.oldTree = reader.tree(facts.old, facts.functions);
	return facts;
}

function followTheme() {
	const { dataset } = document.documentElement;
	const dark = window.matchMedia('(prefers-color-scheme: dark)');

	dark.onchange = () => {
		dataset.theme = dark.matches ? 'dark' : 'light';
	};
	dark.onchange();
	byId('theme').onclick = () => {
		dataset.theme = dataset.theme === 'dark' ? 'light' : 'dark';
	};
}

function firstState({ events, now, old }) {
	const event = events.find(({ samples }) => samples) || events[0], { length } = now.axis;

	return {
		event: event.key,
		from: 0,
		to: length,
		threads: [],
		programs: [],
		left: 0,
		right: length,
		group: Boolean(old) || now.tasks.length > MANY_THREADS,
		rank: 'cost',
		lanes: '',
		invert: Boolean(old) && event.has_stacks !== event.old_has_stacks,
		zoom: [],
		search: '',
		fn: -1,
		sort: '',
		reverse: false,
	};
}

class Page {
	constructor(facts) {
		const menu = byId('event');
		const address = new Address(firstState(facts),
			(state) => this.settle(state), (state) => this.draw(state));

		Object.assign(this, { facts, address, selected: new Inputs(), counted: new Inputs() });
		this.search = new Search(facts.functions, address);
		this.flame = new Flame(address, this.search);
		this.functions = new Functions(address);
		this.timeline = new Timeline(facts, address);
		this.threadTimes = new ThreadTimes(facts);
		this.records = new Records(facts, address);
		this.values = new Values(facts, address);
		facts.events.forEach(({ name, key }) => menu.append(element('option', { value: key }, name)));
		menu.onchange = () => address.go({ event: menu.value });
		document.onkeydown = (event) => this.press(event);
		address.load();
	}

	// An address may have been typed, or made for another page.
	settle(state) {
		const { events, now: { axis, tasks }, old } = this.facts, { defaults } = this.address;
		const [from, to] = axis.range(state.from, state.to);
		const [left, right] = axis.range(state.left, state.right);
		const ranks = [...byId('rank').options].map(({ value }) => value);

		return {
			...state,
			...{ from, to, left, right },
			event: events.some(({ key }) => key === state.event) ? state.event : defaults.event,
			threads: old ? [] : state.threads.filter((task) => task < tasks.length),
			programs: state.programs.filter((fn) => tasks.some((task) => task.fn === fn)),
			group: state.group || Boolean(old),
			rank: ranks.includes(state.rank) ? state.rank : defaults.rank,
		};
	}

	draw(state) {
		const { facts } = this, event = facts.events.find(({ key }) => key === state.event);

		if (this.selected.changed(state.from, state.to, String(state.threads), String(state.programs)))
			this.selection = new Scope(facts.now, state);
		if (this.counted.changed(this.selection, state.event))
			this.profile = new Profile(facts, event, this.selection);

		const { profile } = this, zoomed = profile.find(state.invert, state.zoom);

		byId('event').value = state.event;
		drawSelection(facts, profile);
		this.timeline.show(profile, state);
		this.values.show(profile);
		this.search.show(profile, zoomed, state);
		this.flame.show(profile, zoomed);
		this.functions.show(profile, zoomed, this.search.matches, state);
		this.threadTimes.show(this.selection, state);
		this.records.show(this.selection);
	}

	press(event) {
		const action = {
			'/': () => byId('search').focus(),
			n: () => this.search.step(1),
			N: () => this.search.step(-1),
			f: () => byId('flame').focus(),
			i: () => byId('invert').click(),
			t: () => byId('theme').click(),
			'+': () => byId('zoom-in').click(),
			'-': () => byId('zoom-out').click(),
		}[event.key];

		if (!action || event.ctrlKey || event.metaKey || event.altKey ||
			event.target.matches('select, [type="search"]'))
			return;
		event.preventDefault();
		action();
	}
}

function main() {
	const facts = readFacts();

	followTheme();
	drawSummary(facts);
	if (facts.events.length)
		new Page(facts);
}

main();
