// SPDX-License-Identifier: GPL-2.0
// A chart for each cgroup. Its units are thousandths across, and the fraction of the scale up.

function svg(tag, attributes, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);

	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children);
	return element;
}

views.timeline = ({ tracks, charts, leftOut, notes: remarks }, watcher) => {
	const { points } = page, from = points[0].start, to = points.at(-1).end;
	const scales = ["shared", "each its own"], axis = make("div", { className: "axis" });
	const across = seconds => 1000 * (seconds - from) / (to - from || 1);
	const extent = values => [Math.min(0, ...values), Math.max(0, ...values)];
	const seriesOf = chart => chart.series[chosen("show", tracks)];
	const box = (first, last, bottom, top) =>
		`M${across(first.start)} ${1 - bottom}V${1 - top}H${across(last.end)}V${1 - bottom}Z`;
	// The keyboard's point, and the other end of a range that is being chosen.
	let cursor = 0, anchor = null;

	// One path of a box for each point that span() gives a bottom and a top.
	function boxes(className, span) {
		return svg("path", { class: className, d: points.map((point, i) => {
			const ends = span(point, i);

			return ends ? box(point, point, ...ends) : "";
		}).join("") });
	}

	function plot(chart, [low, high]) {
		const { values } = seriesOf(chart), estimated = new Set(seriesOf(chart).estimated);
		const bar = i => values[i] !== null && [0, values[i]].map(y => (y - low) / (high - low || 1));

		chart.area.replaceChildren(
			boxes("recorded", () => [0, 1]),
			boxes("uncounted", (point, i) => values[i] === null && [0, 1]),
			boxes("exact", (point, i) => !estimated.has(i) && bar(i)),
			boxes("estimated", (point, i) => estimated.has(i) && bar(i)),
			boxes("lost", point => point.lost && [0.88, 1]), chart.range, chart.cursor);
	}

	function draw() {
		const all = charts.map(chart => seriesOf(chart).values.filter(y => y !== null));
		const whole = extent(all.flatMap(extent));

		charts.forEach((chart, i) => {
			plot(chart, chosen("scale", scales) ? extent(all[i]) : whole);
			chart.peak.textContent = all[i].length ? `peak ${compact.format(Math.max(...all[i]))}` :
								 "not counted";
		});
	}

	function drawAxis() {
		axis.replaceChildren(...axisTicks(from, to).map(([seconds, label]) => {
			const tick = make("span", {}, label);

			tick.style.left = `${across(seconds) / 10}%`;
			return tick;
		}));
	}

	const pending = () => [Math.min(anchor ?? cursor, cursor), Math.max(anchor ?? cursor, cursor)];

	function drawRange() {
		const [first, last] = anchor !== null ? pending() : [selection.first, selection.end - 1];
		const isShown = anchor !== null || (address.get("time") && first <= last);

		for (const { range, cursor: mark, label, cgroup } of charts) {
			range.setAttribute("d", isShown ? box(points[first], points[last], 0, 1) : "");
			mark.setAttribute("d", box(points[cursor], points[cursor], 0, 1));
			label.ariaPressed = page.cgroups[cgroup].path === address.get("cgroup");
		}
	}

	function selectRange() {
		const time = timeOfPoints(...pending());

		anchor = null;
		address.set({ time });
		drawRange();
	}

	function describe(chart, i) {
		const { values, estimated } = seriesOf(chart);

		return i < 0 ? [chart.name, "not recorded"] : [
			chart.name, describeTime(points[i], points[i]),
			`${tracks[chosen("show", tracks)]}: ` +
				(values[i] === null ? "not counted" : precise.format(values[i])),
			estimated.includes(i) && "an estimate: it was counted for part of the time",
			points[i].lost && "something was lost or unmeasured then",
		];
	}

	function followPointer(chart) {
		const { area } = chart;
		const secondsAt = ({ clientX }) => {
			const { left, width } = area.getBoundingClientRect();

			return from + (to - from) * (clientX - left) / width;
		};
		const nearest = event => {
			const seconds = secondsAt(event);

			return Math.max(0, points.findLastIndex(point => point.start <= seconds));
		};

		addTip(area, event => describe(chart, secondsAt(event) <= points[nearest(event)].end ?
							nearest(event) : -1));
		area.onpointerdown = event => {
			if (event.button)
				return;
			anchor = cursor = nearest(event);
			area.setPointerCapture(event.pointerId);
			drawRange();
		};
		area.onpointermove = event => {
			if (!area.hasPointerCapture(event.pointerId))
				return;
			cursor = nearest(event);
			drawRange();
		};
		area.onpointerup = () => anchor !== null && selectRange();
		area.onpointercancel = () => { anchor = null; drawRange(); };
	}

	function readOut(chart) {
		const { left, width, bottom } = chart.area.getBoundingClientRect();
		const lines = describe(chart, cursor);

		chart.area.ariaValueNow = cursor;
		chart.area.ariaValueText = lines.slice(1).filter(Boolean).join("; ");
		showTip(lines, left + width * across(points[cursor].start) / 1000, bottom - 12);
	}

	// Tab stops at one chart, and the arrows lead to the others.
	function followKeys(chart, index) {
		const move = by => event => {
			anchor = event.shiftKey ? anchor ?? cursor : null;
			cursor = Math.max(0, Math.min(cursor + by, points.length - 1));
			drawRange();
			readOut(chart);
		};

		chart.area.onfocus = () => {
			charts.forEach(other => other.area.tabIndex = other == chart ? 0 : -1);
			readOut(chart);
		};
		onKeys(chart.area, {
			ArrowLeft: move(-1), ArrowRight: move(1), PageUp: move(-20), PageDown: move(20),
			Home: move(-Infinity), End: move(Infinity),
			ArrowUp: () => charts[index - 1]?.area.focus(),
			ArrowDown: () => charts[index + 1]?.area.focus(),
			Enter: selectRange,
			Escape: () => { anchor = null; address.set({ time: "" }); drawRange(); },
		});
	}

	function rowOf(chart, index) {
		const { path, label, removed } = page.cgroups[chart.cgroup];

		chart.name = label + (removed ? " (removed)" : "");
		chart.label = make("button", { className: "path", disabled: path === null,
					       onclick: () => selectCgroup(path) }, longName(chart.name));
		chart.area = svg("svg", {
			viewBox: "0 0 1000 1", preserveAspectRatio: "none", tabindex: index ? -1 : 0,
			role: "slider", "aria-label": chart.name, "aria-valuenow": 0,
			"aria-valuemax": points.length - 1,
		});
		chart.range = svg("path", { class: "range" });
		chart.cursor = svg("path", { class: "cursor" });
		chart.peak = make("div", { className: "peak" });
		followPointer(chart);
		followKeys(chart, index);
		return [chart.label, chart.area, chart.peak];
	}

	const key = (className, text) => make("span", { className: `key ${className}` }, text);

	watcher.on(["show", "scale"], draw);
	watcher.on(["axis"], drawAxis);
	watcher.on(SELECTION, drawRange);
	return [
		toolbar(chooser(watcher, "show", tracks), chooser(watcher, "scale", scales),
			hasClock() ? chooser(watcher, "axis", AXES) : "",
			key("exact", "counted"), key("estimated", "estimated"),
			key("uncounted", "not counted"), key("lost", "something lost")),
		make("div", { className: "charts" }, ...charts.flatMap(rowOf), make("div"), axis),
		notes([...remarks, page.step > 1 && `each bar is the mean of up to ${page.step} intervals`,
		       leftOut && `${leftOut} more cgroups have no chart; -G and --sort choose others`,
		       "keys in a chart: arrows read the bars, Shift extends a range, Enter selects it, " +
		       "and Esc selects all times"]),
	];
};
