// SPDX-License-Identifier: GPL-2.0
// Puts the page together, and keeps its parts on the same event, selection and search.
/* global byId, element, fillTable, formatCount, formatShare, formatTime */
/* global readTrees, Profile, Flame, Functions, Timeline */

const GAPS_SHOWN = 200;

function readFacts() {
	const facts = JSON.parse(byId('facts').textContent);
	// An old recording's threads are not listed. A diff never shows a root, so any name will do.
	const functionOfTask = (task) => (facts.tasks[task] || facts.tasks[0])[0];
	const trees = readTrees(byId('trees').textContent, functionOfTask);

	facts.functions = facts.functions.map(([name, dso, kind]) => ({ name, dso, kind }));
	facts.events.forEach((event, i) => {
		event.tree = trees[i];
		event.oldTree = trees[facts.events.length + i];
	});
	return facts;
}

function drawHeader({ recordings, duration, complete, diff }) {
	const [{ command, host, release, arch, backend }] = recordings;
	const machine = recordings.length > 1 ? [`${recordings.length} recordings`] :
		[host, release && `Linux ${release}`, arch, backend && `${backend} back end`];
	const [, program] = /.*? -- (.+)|$/s.exec(command || '');

	byId('command').textContent = program || command || '';
	byId('command').title = command || '';
	document.title = `profring ${byId('command').textContent}`;
	byId('summary').textContent = [diff && 'Compared with an older recording', ...machine,
		duration && formatTime(duration), !complete && 'incomplete'].filter(Boolean).join(' · ');
}

function drawNotes({ warnings, remarks }) {
	const [first, ...rest] = [...warnings, ...remarks], notes = byId('notes');

	notes.hidden = !first;
	notes.classList.toggle('warning', warnings.length > 0);
	notes.firstElementChild.textContent = `${first}${rest.length ? ` (and ${rest.length} more)` : ''}`;
	notes.lastElementChild.append(...rest.map((text) => element('li', {}, text)));
}

function drawLegend({ diff, functions }) {
	const kinds = { user: 'program', jit: 'JIT', kernel: 'kernel', unnamed: 'no name' };
	const entries = diff ? [['rose', 'rose'], ['fell', 'fell'], ['noise', '~ within noise']] :
		Object.entries(kinds).filter(([kind]) => functions.some((each) => each.kind === kind));

	byId('legend').append(...entries.map(([className, text]) =>
		element('span', {}, element('i', { className }), text)));
}

function drawEvents({ events, duration, first_time: start }) {
	const number = (title, cell) => ({ title, kind: 'number', cell });
	const name = { title: 'Event', kind: 'name', cell: (row) => row.name };
	const lost = (count) =>
		element('td', { className: count ? 'number lost' : 'number' }, formatCount(count));
	const time = (at) => (at ? formatTime(at - start) : 'unknown');
	const gaps = events.flatMap((event) => event.gaps.map((gap) => ({ ...gap, name: event.name })));
	const title = gaps.length > GAPS_SHOWN ? `The largest ${GAPS_SHOWN} gaps` : 'Gaps';

	fillTable(byId('events'), [
		name,
		number('Records', ({ samples }) => formatCount(samples)),
		number('A second', ({ samples }) =>
			(duration ? formatCount(Math.round(samples * 1e9 / duration)) : '')),
		number('Lost', (event) => lost(event.lost)),
		number('Lost share', (event) => formatShare(event.lost, event.lost + event.samples)),
	], events);
	if (!gaps.length)
		return;
	fillTable(byId('gaps'), [
		{ ...name, title },
		number('From', (gap) => time(gap.first_time)),
		number('To', (gap) => time(gap.last_time)),
		number('Lost', (gap) => lost(gap.count)),
		number('CPU', ({ cpu }) => String(cpu === null ? 'unknown' : cpu)),
	], gaps.sort((a, b) => b.count - a.count).slice(0, GAPS_SHOWN)
		.sort((a, b) => a.first_time - b.first_time));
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

// Names are full of brackets and stars, so the text counts as typed as well as a pattern.
function findMatches(functions, text) {
	const plain = text.toLowerCase();
	let pattern;

	try {
		pattern = new RegExp(text, 'i');
	} catch (error) {
		pattern = /(?!)/;
	}

	const exact = functions.map(({ name }) => name.toLowerCase().includes(plain));

	return exact.includes(true) ? exact : functions.map(({ name }) => pattern.test(name));
}

class Page {
	constructor(facts) {
		const menu = byId('event');

		this.facts = facts;
		this.functions = new Functions();
		this.flame = new Flame((fn) => this.functions.choose(fn));
		this.timeline = new Timeline(facts, () => this.update(), (event) => this.showEvent(event));
		menu.append(...facts.events.map(({ name }) => element('option', {}, name)));
		menu.onchange = () => this.showEvent(facts.events[menu.selectedIndex]);
		byId('search').oninput = () => this.search();
		document.onkeydown = (event) => this.press(event);
		this.showEvent(facts.events.find(({ samples }) => samples) || facts.events[0]);
	}

	showEvent(event) {
		this.event = event;
		byId('event').selectedIndex = this.facts.events.indexOf(event);
		this.timeline.show(event);
		this.update();
	}

	update() {
		this.profile = new Profile(this.facts.functions, this.event, this.timeline.selection);
		this.timeline.describe(this.profile.now.samples);
		this.flame.show(this.profile);
		this.functions.show(this.profile);
		this.drawMatched();
	}

	search() {
		const text = byId('search').value;

		this.flame.matches = this.functions.matches =
			text ? findMatches(this.facts.functions, text) : null;
		this.flame.draw();
		this.functions.draw();
		this.drawMatched();
	}

	drawMatched() {
		const { now } = this.profile, { matches } = this.flame;

		byId('matched').textContent =
			matches ? `${formatShare(now.matching(matches), now.sum)} matched` : '';
	}

	press(event) {
		const action = {
			'/': () => byId('search').focus(),
			i: () => byId('invert').click(),
			t: () => byId('theme').click(),
		}[event.key];

		if (!action || event.ctrlKey || event.metaKey || event.altKey ||
			event.target.matches('select, #search'))
			return;
		event.preventDefault();
		action();
	}
}

function main() {
	const facts = readFacts();

	followTheme();
	drawHeader(facts);
	drawNotes(facts);
	drawLegend(facts);
	drawEvents(facts);
	if (facts.events.length)
		new Page(facts);
}

main();
