// SPDX-License-Identifier: GPL-2.0
// Judges a change between two recordings, as analysis/derive/diff.c does. A list of `figures` is
// the new weight, the old weight, and the new and the old number of samples.
/* exported Comparison */

const FALSE_ALARMS = 0.005;
const DRIFT = 0.1;
const COUNTER_DRIFT = 0.25;

// The fraction gives erfc() to nine digits from 2 upward.
function noiseLimit(functions) {
	const erfc = (x) => {
		let fraction = x;

		for (let k = 40; k; k--)
			fraction = x + k / 2 / fraction;
		return Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
	};
	let limit = 3;

	while (erfc(limit / Math.SQRT2) * functions > FALSE_ALARMS)
		limit += 0.05;
	return limit;
}

class Comparison {
	// `wholes` are the figures of all samples, and `functions` is how many rows they fall in.
	constructor({ now, old }, { by_weight: byWeight }, wholes, functions) {
		Object.assign(this, { byWeight, wholes, inputs: [now.paths.length, old.paths.length] });
		this.limit = noiseLimit(functions);
		this.total = this.measure(wholes);
		if (wholes[0] && wholes[1])
			this.total.verdict = byWeight ? this.judgeWeight(wholes, noiseLimit(1), DRIFT) : 'noise';
	}

	// The weights are those of one input, as a mean over the inputs.
	measure(figures) {
		const [now, old] = this.inputs.map((inputs, side) => figures[side] / inputs);
		const [share, oldShare] = [0, 1].map((side) => figures[side] / this.wholes[side] || 0);

		return { before: old, after: now, size: now - old, points: 100 * (share - oldShare),
			verdict: 'unknown' };
	}

	judgeWeight(figures, limit, drift) {
		const { before, after, size } = this.measure(figures);
		const variance = after ** 2 / Math.max(figures[2], 1) + before ** 2 / Math.max(figures[3], 1);

		if (Math.abs(size) <= Math.max(limit * Math.sqrt(variance), drift * Math.min(before, after)))
			return 'noise';
		return size > 0 ? 'rose' : 'fell';
	}

	shareIsNoise(figures, points) {
		const [whole, oldWhole, samples, oldSamples] = this.wholes;
		const all = samples + oldSamples, own = figures[2] + figures[3];
		const pooled = (figures[0] / whole * samples + figures[1] / oldWhole * oldSamples) / all;
		const spread = pooled * (1 - pooled);
		const scale = (1 / samples + 1 / oldSamples) * spread * all *
			(1 / Math.max(own, 1) + 1 / Math.max(all - own, 1));

		return !(Math.abs(points) / 100 - scale / 2 > this.limit * Math.sqrt(spread * scale));
	}

	change(figures, comparable) {
		const change = this.measure(figures), rose = change.size > 0;

		if (!comparable || this.total.verdict === 'unknown')
			return change;

		const noise = this.shareIsNoise(figures, change.points);
		let drift = !noise && rose === change.points > 0 ? 0 : DRIFT;

		if (!this.byWeight)
			return { ...change, verdict: noise ? 'noise' : (change.points > 0 && 'rose') || 'fell' };
		if (this.total.verdict === (rose ? 'fell' : 'rose'))
			drift = COUNTER_DRIFT;
		return { ...change, verdict: this.judgeWeight(figures, this.limit, drift) };
	}
}
