// SPDX-License-Identifier: GPL-2.0
// A table of counts for the selection, with the columns of report/columns.c.

const newValues = () => new Float64Array(page.counters.nrValues);

// Adds the values that start at numbers[from] to those that start at sums[to]. The last ones are
// stats, each held as its value plus one, or as 0 if it was not counted.
function addValues(sums, to, numbers, from) {
	const { nrValues, combine } = page.counters, nrCounts = nrValues - combine.length;

	for (let i = 0; i < nrCounts; i++)
		sums[to + i] += numbers[from + i];
	for (let i = nrCounts; i < nrValues; i++) {
		const sum = sums[to + i], held = numbers[from + i];

		sums[to + i] = sum && held && combine[i - nrCounts] == "sum" ? sum + held - 1 : Math.max(sum, held);
	}
}

function statColumn(stat) {
	const cell = ({ values, label }) => {
		const value = readStat(stat, values);

		if ((label && !values[stat.stat]) || (isNaN(value) && stat.isSparse))
			return cellOf.absent;
		return isNaN(value) ? cellOf.real(NaN) : cellOf.amount(value, stat.isTime);
	};

	return { title: stat.title, type: "amount", ifUsed: stat.isSparse, cell };
}

function amountColumns({ title, isTime, sources, multiplexed }, isTree) {
	const count = values => {
		const { count } = estimate(sources, values);

		return isNaN(count) ? ["not counted", null] : cellOf.amount(Math.round(count), isTime);
	};
	const covered = ({ values, label }) => {
		const { coverage } = estimate(sources, values);

		return !label && coverage < 1 ? cellOf.percent(coverage) : cellOf.absent;
	};

	return [
		{ title, cell: row => row.label ? cellOf.amount(estimate(sources, row.values).raw, isTime) :
						  count(row.values) },
		multiplexed && { title: "covered", ifUsed: true, cell: covered },
		isTree && { title: "own", cell: row => row.label ? cellOf.absent : count(row.own) },
	].filter(Boolean).map(column => ({ type: "amount", ...column }));
}

function metricColumns(metric, duration) {
	const read = row => readMetric(metric, row.values, duration);
	const marks = row => !row.label && (metric.canBeEstimate || metric.threshold) && read(row).marks;

	return [
		{ title: metric.title, type: "amount",
		  cell: row => row.label ? cellOf.absent : cellOf.real(read(row).value) },
		{ title: " ", type: "text", ifUsed: true, cell: row => cellOf.text(marks(row) || null) },
	];
}

function cgroupLabel({ cgroup, depth }, keys) {
	const { label, removed } = page.cgroups[cgroup];

	return (depth ? label.slice(label.lastIndexOf("/") + 1) : label) +
	       (removed && keys.includes("cgroup") ? " (removed)" : "");
}

function nameColumns(keys, isTree) {
	const id = title => ({ title, type: "id",
			       cell: row => row.label ? cellOf.absent : cellOf.id(row[title]) });
	const cgroup = row => row.label ? isTree ? row.label : null :
			      row.cgroup < 0 ? null : cgroupLabel(row, keys);

	return [
		(keys.includes("thread") || keys.includes("process")) && id("pid"),
		keys.includes("thread") && id("tid"),
		!isTree && { title: "comm", type: "text", cell: row => cellOf.text(row.label ?? row.comm) },
		{ title: "cgroup", type: isTree ? "tree" : "text", ifUsed: !isTree,
		  cell: row => cellOf.text(cgroup(row)) },
	].filter(Boolean);
}

// Sums the cells by row, or by cgroup for a tree. A row's cgroup is SEVERAL if it ran in several.
const [NOWHERE, SEVERAL] = [-2, -1];

function sumCounts(cells, nrRows, isTree) {
	const { nrValues } = page.counters, sums = new Float64Array(nrRows * nrValues);
	const cgroups = new Int32Array(nrRows).fill(NOWHERE), all = newValues(), rest = newValues();

	eachCell(cells, (task, cgroup, at) => {
		const row = isTree ? cgroup : task, passes = selection.passes[cgroup];

		addValues(passes ? all : rest, 0, cells.numbers, at);
		if (!passes)
			return;
		addValues(sums, row * nrValues, cells.numbers, at);
		cgroups[row] = cgroups[row] == NOWHERE || cgroups[row] == cgroup ? cgroup : SEVERAL;
	});
	return { sums, cgroups, all, rest };
}

const valuesOf = (sums, row) => sums.subarray(row * page.counters.nrValues, (row + 1) * page.counters.nrValues);
const timesOf = (sums, cgroups) =>
	Float64Array.from(cgroups).map((cgroup, row) => cgroup == NOWHERE ? -1 : sums[row * page.counters.nrValues]);

function taskRows({ sums, cgroups }, { tasks, strings }, limit) {
	return largest(timesOf(sums, cgroups), limit).map(row => ({
		pid: tasks[3 * row], tid: tasks[3 * row + 1], comm: strings[tasks[3 * row + 2]],
		cgroup: cgroups[row], path: page.cgroups[cgroups[row]]?.path, values: valuesOf(sums, row),
	}));
}

// No cgroup is larger than its parent, which also comes first. So the largest ones are a tree.
function cgroupRows({ sums, cgroups }, limit) {
	const subtrees = sums.slice(), { nrValues } = page.counters, children = new Map(), rows = [];

	for (let i = cgroups.length - 1; i >= 0; i--) {
		const { parent } = page.cgroups[i];

		if (cgroups[i] != NOWHERE && parent !== null) {
			addValues(subtrees, parent * nrValues, subtrees, i * nrValues);
			cgroups[parent] = parent;
		}
	}
	children.set(null, []);
	for (const i of largest(timesOf(subtrees, cgroups), limit)) {
		children.get(page.cgroups[i].parent).push(i);
		children.set(i, []);
	}
	const below = (i, depth) => children.get(i).map(cgroup => ({ cgroup, depth })).reverse();

	for (const pending = below(null, 0); pending.length;) {
		const { cgroup, depth } = pending.pop();

		rows.push({ cgroup, depth, path: page.cgroups[cgroup].path,
			    values: valuesOf(subtrees, cgroup), own: valuesOf(sums, cgroup) });
		below(cgroup, depth + 1).forEach(child => pending.push(child));
	}
	return rows;
}

function balanceRows({ all, rest }) {
	const { balance, balanceLines } = page.counters;
	const lines = balanceLines.map((line, i) => ({ ...line, values: i ? newValues() : rest }));

	eachCell(balance, (line, cgroup, at) => addValues(lines[line].values, 0, balance.numbers, at));
	return [{ label: "[all rows]", values: all },
		...lines.filter(line => line.evenIfZero || line.values.some(Boolean))];
}

function selectedCounts(source, limit) {
	const { cells } = source, keys = source.keys.split(","), isTree = source.keys == "cgroup";
	const summed = sumCounts(cells, isTree ? page.cgroups.length : source.tasks.length / 3, isTree);
	const rows = isTree ? cgroupRows(summed, limit) : taskRows(summed, source, limit);
	const duration = page.points.slice(selection.first, selection.end).reduce(
		(sum, point) => sum + point.duration, 0);
	const table = tableOf([...page.counters.amounts.flatMap(amount => amountColumns(amount, isTree)),
			       ...page.counters.stats.map(statColumn),
			       ...page.counters.metrics.flatMap(metric => metricColumns(metric, duration)),
			       ...nameColumns(keys, isTree)], rows, balanceRows(summed));
	const has = title => table.columns.some(column => column.title == title);

	return {
		...table, leftOut: summed.cgroups.filter(cgroup => cgroup != NOWHERE).length - rows.length,
		notes: [isTree && "counts include a cgroup's descendants, unless 'own'",
			has("covered") && "each row is scaled by its coverage; the balance is raw",
			has(" ") && "~ marks an estimate, and ! a metric that is past its threshold",
			...new Set(page.counters.metrics.map(metric => metric.legend))],
	};
}
