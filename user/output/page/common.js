// SPDX-License-Identifier: GPL-2.0
// Helpers for every part of the page. Names reach the document only as text nodes and attributes.
/* exported byId, element, fillTable, formatCount, formatShare, formatPoints, formatTime, shareCell */

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);

	made.append(...children);
	return made;
}

const formatCount = (count) => count.toLocaleString('en-US');
const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
const formatPoints = (points) => `${points > 0 ? '+' : ''}${points.toFixed(2)}`;

function formatTime(nanoseconds) {
	const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']];
	const [size, unit] = units.find(([least]) => Math.abs(nanoseconds) >= least) || [1, 'ns'];

	return nanoseconds ? `${Number((nanoseconds / size).toPrecision(4))} ${unit}` : '0';
}

function shareCell(part, whole) {
	const cell = element('td', { className: 'number share' }, formatShare(part, whole));

	cell.style.setProperty('--share', cell.textContent);
	return cell;
}

// A column is { title, kind, cell }: its heading, its class, and what gives a row's text or cell.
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
