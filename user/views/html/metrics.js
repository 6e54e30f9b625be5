// SPDX-License-Identifier: GPL-2.0
// Scaled counts and metrics from a row's raw values, as in store/counters.c and metrics/. NaN is
// undefined. selftests/host/page_selection.py compares the two.

function estimate(sources, values) {
	const onCpu = values[0], enabled = values[sources[0].enabled];
	const share = enabled < onCpu ? enabled / onCpu : 1;
	const whole = share && sources.find(
		source => values[source.clock] >= enabled * (1 - page.counters.clockTolerance));
	const sum = key => sources.reduce((total, source) => total + values[source[key]], 0);
	const raw = sum("value"), running = sum("clock");

	if (whole)
		return { raw, count: values[whole.value], coverage: share };
	return { raw, count: running ? raw * (enabled / running) : NaN, isScaled: running != enabled || !running,
		 coverage: running ? Math.min(running / onCpu, share) : 0 };
}

function readStat({ stat, isSparse }, values) {
	return values[stat] ? values[stat] - 1 : values[0] || isSparse ? NaN : 0;
}

const binaryOperators = {
	"|": (a, b) => a || b ? 1 : 0, "^": (a, b) => +(!a != !b), "&": (a, b) => a && b ? 1 : 0,
	"<": (a, b) => +(a < b), ">": (a, b) => +(a > b),
	"+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b,
	"%": (a, b) => Math.trunc(a) % Math.trunc(b),
	min: Math.min, max: Math.max, d_ratio: (a, b) => b ? a / b : 0,
};

function apply(operator, a, b, c) {
	if (operator == "source_count" || (operator == "|" && (a || b)))
		return 1;
	if (operator == "negate")
		return -a;
	if (operator == "if")
		return isNaN(b) ? NaN : b ? a : c;
	if (operator == "&" && (a === 0 || b === 0))
		return 0;
	const result = isNaN(a) || isNaN(b) ? NaN : binaryOperators[operator]?.(a, b);

	return isFinite(result) ? result : NaN;
}

function evaluate(steps, inputs) {
	const results = [];

	for (const [operator, a, b, c] of steps)
		results.push(operator == "number" ? a ?? NaN : operator == "input" ? inputs[a] :
			     apply(operator, results[a], results[b], results[c]));
	return results.at(-1);
}

function readUnscaled(metric, values, duration) {
	const counts = metric.inputs.map(input => {
		if (input.stat)
			return { count: readStat(input, values), isScaled: input.isEstimate };
		if (input.time)
			return { count: (input.time == "cpu" ? values[0] : duration) / 1e9 };
		return estimate([input], values);
	});
	const value = evaluate(metric.steps, counts.map(({ count }) => count));

	return { value, isEstimate: metric.canBeEstimate && !isNaN(value) &&
				    counts.some(({ isScaled }) => isScaled) };
}

function readMetric(metric, values, duration) {
	const { value, isEstimate } = readUnscaled(metric, values, duration);
	const isPast = metric.threshold && evaluate(metric.threshold, metric.thresholdInputs.map(
		input => input ? readUnscaled(input, values, duration).value : NaN));

	return { value: value * metric.scale + 0, marks: (isEstimate ? "~" : "") + (isPast ? "!" : "") };
}
