// SPDX-License-Identifier: GPL-2.0
// What the page says of the recordings and of the selection, in words, and the table of loss.
/* global byId, element, fillTable, numberColumn, textColumn */
/* global formatCount, formatInstant, formatShare, formatTime, plural */
/* exported drawSummary, drawSelection */

const GAPS_SHOWN = 200;
const PATHS_SHOWN = 3;
const KINDS = {
	user: 'program',
	jit: 'JIT',
	kernel: 'kernel',
	unnamed: 'no name',
	cut: 'callers missing',
};

function namePaths({ paths }) {
	const more = paths.length - PATHS_SHOWN;

	return paths.slice(0, PATHS_SHOWN).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function drawHeader({ recordings, now, old, complete, filters }) {
	const [{ command, host, release, arch, backend }] = recordings;
	const machine = recordings.length > 1 ? [`${recordings.length} recordings`] :
		[host, release && `Linux ${release}`, arch, backend && `${backend} back end`];
	const [, program] = /.*? -- (.+)|$/s.exec(command || '');

	byId('command').textContent = program || command || '';
	byId('command').title = command || '';
	document.title = `profring ${byId('command').textContent}`;
	byId('summary').textContent = [
		namePaths(now) + (old ? ` compared with the older ${namePaths(old)}` : ''),
		...machine,
		now.axis.length > 1 && formatTime(now.axis.length),
		!complete && 'incomplete',
	].filter(Boolean).join(' · ');
	byId('filters').hidden = !filters;
	byId('filters').lastElementChild.textContent = filters.trim();
}

function drawNotes({ warnings, remarks }) {
	const [first, ...rest] = [...warnings, ...remarks], notes = byId('notes');

	notes.hidden = !first;
	notes.classList.toggle('warning', warnings.length > 0);
	notes.firstElementChild.textContent = `${first}${rest.length ? ` (and ${rest.length} more)` : ''}`;
	notes.lastElementChild.append(...rest.map((text) => element('li', {}, text)));
}

function drawLegend({ old, functions }) {
	const entries = old ? [['rose', 'rose'], ['fell', 'fell'], ['noise', '~ within noise']] :
		Object.entries(KINDS).filter(([kind]) => functions.some((each) => each.kind === kind));

	byId('legend').append(...[...entries, ['narrow', 'too narrow']].map(([className, text]) =>
		element('span', {}, element('i', { className }), text)));
}

function drawEvents({ events, now: { axis } }) {
	const name = textColumn('Event', (row) => row.name);
	const lost = (count) =>
		element('td', { className: count ? 'number lost' : 'number' }, formatCount(count));
	const time = (position) => (position === undefined ? 'unknown' : formatTime(position));
	const gaps = events.flatMap((event) => event.gaps.map((gap) => ({ ...gap, name: event.name })));
	const title = gaps.length > GAPS_SHOWN ? `The largest ${GAPS_SHOWN} gaps` : 'Gaps';
	const throttled = numberColumn('Throttled', (event) => formatTime(event.throttled), 'lost');

	fillTable(byId('events'), [
		name,
		numberColumn('Records', ({ samples }) => formatCount(samples)),
		numberColumn('A second', ({ samples }) =>
			(axis.length > 1 ? formatCount(Math.round(samples * 1e9 / axis.length)) : '')),
		numberColumn('Lost', (event) => lost(event.lost)),
		numberColumn('Lost share', (event) => formatShare(event.lost, event.lost + event.samples)),
		...(events.some((event) => event.throttled) ? [throttled] : []),
	], events);
	if (!gaps.length)
		return;
	fillTable(byId('gaps'), [
		{ ...name, title },
		numberColumn('From', (gap) => time(gap.from)),
		numberColumn('To', (gap) => time(gap.to)),
		numberColumn('Lost', (gap) => lost(gap.count)),
		numberColumn('CPU', ({ cpu }) => String(cpu === null ? 'unknown' : cpu)),
	], gaps.sort((a, b) => b.count - a.count).slice(0, GAPS_SHOWN)
		.sort((a, b) => a.first_time - b.first_time));
}

function drawSummary(facts) {
	drawHeader(facts);
	drawNotes(facts);
	drawLegend(facts);
	drawEvents(facts);
}

function describeComparison(profile) {
	const { event, old, selection, comparison: { total, byWeight } } = profile;

	if (!old.whole)
		return 'The old recording has no samples in this selection, so nothing is compared.';

	const percent = formatShare(Math.abs(total.size), total.before);
	const verdict = total.verdict === 'noise' ? 'is the same within noise' : `${total.verdict} by ${percent}`;
	const lead = !byWeight || total.verdict === 'unknown' ? '' : `The total ${verdict}: from ` +
		`${profile.formatWeight(total.before)} to ${profile.formatWeight(total.after)}. `;
	const stacks = event.has_stacks === event.old_has_stacks ? '' :
		`The ${event.has_stacks ? 'old' : 'new'} recording has no call stacks, ` +
		'so only the first row of the inverted graph is compared. ';
	const same = [
		!selection.allTime && 'the same share of its time',
		!selection.allTasks && 'the same programs',
	].filter(Boolean).join(', and ');

	return lead + stacks + (selection.everything ? '' :
		`Compared with ${plural(old.samples, 'sample')} of the old recording: ${same}.`);
}

function drawSelection(facts, profile) {
	const { selection, now, event } = profile, { from, to } = selection;
	const instant = (position) => formatInstant(position, (to - from) / 100);

	byId('selection').textContent = plural(now.samples, event.noun) +
		(profile.inTime ? ` (${formatTime(now.whole)})` : '') +
		(selection.allTime ? '' : ` from ${instant(from)} to ${instant(to)}`) +
		(selection.everything ? ' · drag to select a range, or pick threads by name' : '');
	byId('comparison').textContent = facts.old ? describeComparison(profile) : '';
	byId('comparison').hidden = !byId('comparison').textContent;
}
