// SPDX-License-Identifier: GPL-2.0
// Helpers for every part of the page. Names reach the document only as text nodes and attributes.
/* exported byId, element, clamp, sumOf, groupBy, Inputs */
/* exported fillTable, numberColumn, textColumn, shareCell */
/* exported makeOneTabStop, makeChoosable, keepingFocus, scrollToTop, connectTextBox */
/* exported showTip, hideTip */
/* exported formatCount, formatShare, formatPoints, formatTime, formatInstant, plural */

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

// A map from each keyOf(item) to its items.
function groupBy(items, keyOf) {
	const groups = new Map();

	for (const item of items) {
		const key = keyOf(item);

		if (!groups.has(key))
			groups.set(key, []);
		groups.get(key).push(item);
	}
	return groups;
}

function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);

	made.append(...children);
	return made;
}

// Remembers what a part was drawn from, so that the part is drawn again only when that changes.
class Inputs {
	changed(...values) {
		const before = this.values;

		this.values = values;
		return !before || values.some((value, i) => value !== before[i]);
	}
}

const formatCount = (count) => count.toLocaleString('en-US');
const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
const formatPoints = (points) =>
	`${points >= 0.005 ? '+' : ''}${points.toFixed(2).replace('-0.00', '0.00')}`;
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

function unitOf(nanoseconds) {
	const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']];

	return units.find(([least]) => Math.abs(nanoseconds) >= least) || [1, 'ns'];
}

function formatTime(nanoseconds) {
	const [size, unit] = unitOf(nanoseconds);

	return nanoseconds ? `${Number((nanoseconds / size).toPrecision(4))} ${unit}` : '0';
}

// A moment, with the digits that tell it from another one `step` nanoseconds away.
function formatInstant(nanoseconds, step) {
	const [size, unit] = unitOf(nanoseconds);
	const digits = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1))));

	return nanoseconds ? `${(nanoseconds / size).toFixed(digits)} ${unit}` : '0';
}

function shareCell(part, whole) {
	const cell = element('td', { className: 'number share' }, formatShare(part, whole));

	cell.style.setProperty('--share', cell.textContent);
	return cell;
}

// A column has a heading, a class, and a function that gives a row's text or cell.
const numberColumn = (title, cell, more = '') => ({ title, kind: `number ${more}`, cell });
const textColumn = (title, cell, kind = 'name') => ({ title, kind, cell });

function fillTable(table, columns, rows) {
	const heading = ({ title, kind }) => element('th', { className: kind, scope: 'col' }, title);
	const line = (row) => element('tr', {}, ...columns.map(({ kind, cell }) => {
		const content = cell(row);

		if (content instanceof Node)
			return content;
		return element('td', { className: kind, title: content }, content);
	}));

	table.replaceChildren(
		element('thead', {}, element('tr', {}, ...columns.map(heading))),
		element('tbody', {}, ...rows.map(line)));
}

// The Tab key stops at one of `items`, and the arrow keys move among them.
function makeOneTabStop(items, onOtherKey = () => {}) {
	const stopAt = (stop) => items.forEach((item) => {
		item.tabIndex = item === stop ? 0 : -1;
	});

	stopAt(items.includes(document.activeElement) ? document.activeElement : items[0]);
	items.forEach((item, i) => {
		item.onfocus = () => stopAt(item);
		item.onkeydown = (event) => {
			const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];

			if (step && !event.altKey) {
				event.preventDefault();
				items[clamp(i + step, 0, items.length - 1)].focus();
			} else {
				onOtherKey(event, i);
			}
		};
	});
}

// The rows of `table` are chosen by a click, Enter or Space.
function makeChoosable(table, rows, choose) {
	const lines = [...table.tBodies[0].rows];

	lines.forEach((line, i) => {
		line.onclick = ({ detail }) => detail > 1 || choose(rows[i]);
	});
	makeOneTabStop(lines, (event, i) => {
		if (event.key !== 'Enter' && event.key !== ' ')
			return;
		event.preventDefault();
		choose(rows[i]);
	});
}

// Runs `redraw`, and gives the focus back to the element of the same data-key, or to the first.
function keepingFocus(container, redraw) {
	const focused = container.contains(document.activeElement) && document.activeElement;

	redraw();
	if (!focused || focused.isConnected)
		return;

	const stops = [...container.querySelectorAll('[tabindex]')];
	const next = stops.find(({ dataset }) => dataset.key === focused.dataset.key) || stops[0];

	if (next)
		next.focus({ preventScroll: true });
}

// A table whose rows have changed is read from its beginning.
function scrollToTop(table) {
	table.closest('.scroll').scrollTop = 0;
}

// Each text that is typed in `box` is one step for Back, and so is emptying the box. Esc empties
// the box and gives the focus to `next()`, so that the page's keys work again.
function connectTextBox(box, address, changesFor, next) {
	box.oninput = () => address.go(changesFor(box.value), box.value && box);
	box.addEventListener('keydown', (event) => {
		if (event.key === 'Enter')
			address.endGesture();
		if (event.key !== 'Escape')
			return;
		event.preventDefault();
		if (box.value)
			address.go(changesFor(''));
		next().focus({ preventScroll: true });
	});
}

// Shows `lines` beside the pointer, within the window.
function showTip({ clientX, clientY }, lines) {
	const tip = byId('tip'), { clientWidth, clientHeight } = document.documentElement;
	const distance = 14;

	tip.replaceChildren(...lines.map((line) => element('div', {}, line)));
	tip.hidden = false;
	tip.style.left = '0';

	const { offsetWidth: width, offsetHeight: height } = tip;
	const below = clientY + distance + height <= clientHeight;

	tip.style.left = `${clamp(clientX + distance, 0, clientWidth - width)}px`;
	tip.style.top = `${Math.max(below ? clientY + distance : clientY - distance - height, 0)}px`;
}

function hideTip() {
	byId('tip').hidden = true;
}
