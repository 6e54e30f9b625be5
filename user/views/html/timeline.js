// SPDX-License-Identifier: GPL-2.0
// A chart for each cgroup. Its units are seconds across, and the fraction of the scale up.

function svg(tag, attributes, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);

	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children);
	return element;
}

function roundTicks(from, to) {
	const rough = (to - from) / 8, power = 10 ** Math.floor(Math.log10(rough));
	const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough), ticks = [];

	for (let i = Math.ceil(from / step); i * step <= to; i++)
		ticks.push(i * step);
	return ticks;
}

views.timeline = ({ tracks, points, charts, step, leftOut }) => {
	const from = points[0].start, to = points.at(-1).end, grid = make("div", { className: "charts" });
	const across = seconds => 1000 * (seconds - from) / (to - from || 1);
	const extent = values => [Math.min(0, ...values), Math.max(0, ...values)];
	let track = 0, shared = true;

	// One path of a box for each point that span() gives a bottom and a top.
	function boxes(className, span) {
		return svg("path", { class: className, d: points.map((point, i) => {
			const [bottom, top] = span(point, i) || [];

			return top === undefined ? "" : `M${across(point.start)} ${1 - bottom}V${1 - top}` +
							`H${across(point.end)}V${1 - bottom}Z`;
		}).join("") });
	}

	function describe(chart, area, event) {
		const box = area.getBoundingClientRect(), { values, estimated } = chart.series[track];
		const seconds = from + (to - from) * (event.clientX - box.left) / box.width;
		const i = points.findIndex(point => point.start <= seconds && seconds <= point.end);

		return i < 0 ? [chart.path, "not recorded"] : [
			chart.path,
			`${points[i].start.toFixed(3)} s to ${points[i].end.toFixed(3)} s`,
			`${tracks[track]}: ` +
				(values[i] === null ? "not counted" : precise.format(values[i])),
			estimated.includes(i) && "an estimate: it was counted for part of the time",
			points[i].lost && "something was lost or unmeasured then",
		];
	}

	function plot(chart, [low, high]) {
		const { values } = chart.series[track], estimated = new Set(chart.series[track].estimated);
		const bar = i => values[i] !== null && [0, values[i]].map(y => (y - low) / (high - low || 1));
		const area = svg("svg", { viewBox: "0 0 1000 1", preserveAspectRatio: "none" },
				 boxes("recorded", () => [0, 1]),
				 boxes("uncounted", (point, i) => values[i] === null && [0, 1]),
				 boxes("exact", (point, i) => !estimated.has(i) && bar(i)),
				 boxes("estimated", (point, i) => estimated.has(i) && bar(i)),
				 boxes("lost", point => point.lost && [0.88, 1]));

		addTip(area, event => describe(chart, area, event));
		return area;
	}

	function axis() {
		return make("div", { className: "axis" }, ...roundTicks(from, to).map(seconds => {
			const tick = make("span", {}, `${+seconds.toPrecision(9)} s`);

			tick.style.left = `${across(seconds) / 10}%`;
			return tick;
		}));
	}

	function draw() {
		const all = charts.map(chart => chart.series[track].values.filter(y => y !== null));
		const whole = extent(all.flatMap(extent));

		grid.replaceChildren(...charts.flatMap((chart, i) => [
			make("div", { className: "path", title: chart.path },
			     chart.path + (chart.removed ? " (removed)" : "")),
			plot(chart, shared ? whole : extent(all[i])),
			make("div", { className: "peak" },
			     all[i].length ? `peak ${compact.format(Math.max(...all[i]))}` : "not counted"),
		]), make("div"), axis());
	}

	const key = (className, text) => make("span", { className: `key ${className}` }, text);

	draw();
	return [
		toolbar(chooser("show", tracks, i => { track = i; draw(); }),
			chooser("scale", ["shared", "each its own"], i => { shared = !i; draw(); }),
			key("exact", "counted"), key("estimated", "estimated"),
			key("uncounted", "not counted"), key("lost", "something lost")),
		grid,
		notes([step > 1 && `each bar is the mean of up to ${step} intervals`,
		       leftOut && `${leftOut} more cgroups have no chart; -G and --sort choose others`]),
	];
};
