// SPDX-License-Identifier: GPL-2.0
// The selection is a range of the page's points and a subtree of its cgroups. It means what
// --time and -G mean in a report. See breakdown.h for the data.

const SELECTION = ["time", "cgroup"];
const selection = { isWhole: true };

function readTime(text) {
	const ends = text.split(",").map(end => end.trim());
	const from = ends[0] ? Number(ends[0]) : -Infinity, to = ends[1] ? Number(ends[1]) : Infinity;
	const first = page.points.findIndex(point => point.end > from);
	const end = page.points.findLastIndex(point => point.start < to) + 1;

	if (text && (ends.length != 2 || !(from < to)))
		return { first: 0, end: 0, problem: "a time is two numbers of seconds, such as 2,5.5" };
	return first >= 0 && first < end ? { first, end } :
					   { first: 0, end: 0, problem: "nothing was recorded then" };
}

// Rounds inward, since a report takes every interval that its range overlaps.
function timeOfPoints(first, last) {
	const inward = (point, seconds, round) => {
		const scale = 10 ** Math.max(3, Math.ceil(Math.log10(4 / (point.end - point.start || 1))));

		return round(+(seconds * scale).toPrecision(15)) / scale;
	};
	const [a, b] = [page.points[first], page.points[last]];

	return `${Math.max(0, inward(a, a.start, Math.ceil))},${inward(b, b.end, Math.floor)}`;
}

// A cgroup whose name was lost belongs where its parent does. Parents come first.
function readCgroup(text) {
	const path = `/${text.replace(/^\/+|\/+$/g, "")}`, passes = new Uint8Array(page.cgroups.length);

	page.cgroups.forEach((cgroup, i) => {
		passes[i] = path == "/" || (cgroup.path === null ? passes[cgroup.parent] :
					    cgroup.path == path || cgroup.path.startsWith(`${path}/`));
	});
	return passes;
}

function selectCgroup(path) {
	address.set({ cgroup: path != address.get("cgroup") && path != "/" && path });
}

// Calls add(row, cgroup, at) for each cell in the selected time. Its amounts start at numbers[at].
function eachCell({ numbers, starts, width }, add) {
	for (let at = starts[selection.first], end = starts[selection.end]; at < end; at += width)
		add(numbers[at], numbers[at + 1], at + 2);
}

// The sum of one amount of the selected cells, for each row.
function sumCells(cells, nrRows, amount) {
	const sums = new Float64Array(nrRows), { passes } = selection, { numbers } = cells;

	eachCell(cells, (row, cgroup, at) => sums[row] += passes[cgroup] * numbers[at + amount]);
	return sums;
}

function selectionOptions() {
	const quote = word => /^[\w/.,@:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

	return [["--time", "time"], ["-G", "cgroup"]].filter(([, key]) => address.get(key)).map(
		([option, key]) => `${option} ${quote(address.get(key))}`).join(" ");
}

// For a view that has no cells: a line that says that it shows everything.
function notFollowing() {
	return selection.isWhole ? "" : make("p", { className: "stale" },
		"This is not narrowed to the selection: the page lacks the data. " +
		`Run the report again with ${selectionOptions()}`);
}

function describeSelection() {
	const points = page.points.slice(selection.first, selection.end);

	if (selection.problem)
		return selection.problem;
	if (!selection.passes.includes(1))
		return "nothing ran in such a cgroup";
	if (selection.isWhole)
		return "drag over a chart or click a cgroup, and the rest of the page follows";
	return `${describeTime(points[0], points.at(-1))}, as with ${selectionOptions()}` +
	       (points.some(point => point.lost) ? "; something was lost or unmeasured then" : "");
}

function selectionBar() {
	const summary = make("span", { role: "status" }), paths = make("datalist", { id: "paths" });
	const clear = make("button", { onclick: () => address.set({ time: "", cgroup: "" }) }, "select all");
	const field = (key, placeholder) => {
		const input = make("input", { name: key, placeholder });

		input.onchange = () => address.set({ [key]: input.value.trim() });
		pageWatcher.on([key], () => input.value = address.get(key));
		return input;
	};
	const time = field("time", "from,to in seconds"), cgroup = field("cgroup", "/");

	for (const path of new Set(page.cgroups.map(({ path }) => path ?? "/")))
		paths.append(make("option", { value: path }));
	cgroup.setAttribute("list", paths.id);
	pageWatcher.on(SELECTION, () => {
		Object.assign(selection, { problem: null }, readTime(address.get("time")), {
			passes: readCgroup(address.get("cgroup")),
			isWhole: !SELECTION.some(address.get),
		});
		clear.disabled = selection.isWhole;
	});
	pageWatcher.on([...SELECTION, "axis"], () => summary.textContent = describeSelection());
	return make("div", { id: "selection", className: "toolbar" }, make("label", {}, "time", time),
		    make("label", {}, "cgroup", cgroup), paths, clear, summary);
}
