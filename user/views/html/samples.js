// SPDX-License-Identifier: GPL-2.0
// A table of functions or binaries for the selection, from the data of a flame graph.

// The weight that each node of the graph has by itself in the selection.
function selectedWeights(flame) {
	return sumCells(flame.cells, flame.nodes.length, 0);
}

// For each row, the weight of the stacks that have it, once each. rowOf() gives a node's row, or -1.
function inclusiveWeights(flame, nrRows, rowOf) {
	const { nodes } = flame, weights = selectedWeights(flame), totals = new Float64Array(nrRows);
	const firstChild = new Int32Array(nodes.length), sibling = new Int32Array(nodes.length);
	const open = new Int32Array(nrRows);

	for (let i = nodes.length - 1; i > 0; i--) {
		const parent = nodes[i][0];

		if (!weights[i])
			continue;
		weights[parent] += weights[i];
		sibling[i] = firstChild[parent];
		firstChild[parent] = i;
	}
	// ~i marks the return from node i.
	for (const pending = [0]; pending.length;) {
		const i = pending.pop(), row = rowOf(nodes[i < 0 ? ~i : i]);

		if (i < 0) {
			open[row]--;
			continue;
		}
		if (row >= 0) {
			totals[row] += open[row]++ ? 0 : weights[i];
			pending.push(~i);
		}
		for (let child = firstChild[i]; child; child = sibling[child])
			pending.push(child);
	}
	return totals;
}

// A function is two places in the strings, its name and its binary's. A binary is its place.
function selectedSamples({ profile, byBinary, byTotal }, limit) {
	const flame = page.views.find(view => view.profile === profile);
	const { functions, cells, strings, hasTotals, countTitle, periodTitle } = flame.table;
	const nrRows = byBinary ? strings.length : functions.length / 2;
	const rowOf = index => index >= 0 && byBinary ? functions[2 * index + 1] : index;
	const counts = new Float64Array(nrRows), periods = new Float64Array(nrRows);
	const totals = hasTotals && inclusiveWeights(flame, nrRows, node => rowOf(node[5]));
	let samples = 0, whole = 0;

	// A cell without a function has the samples that a filter on code left out.
	eachCell(cells, (index, cgroup, at) => {
		if (!selection.passes[cgroup])
			return;
		samples += cells.numbers[at];
		whole += cells.numbers[at + 1];
		if (index >= 0) {
			counts[rowOf(index)] += cells.numbers[at];
			periods[rowOf(index)] += cells.numbers[at + 1];
		}
	});
	const sizes = periods.map((period, row) => counts[row] ? period : byTotal && totals?.[row] ? 0 : -1);
	const rows = largest(byTotal && totals ? sizes.map((size, row) => size < 0 ? size : totals[row]) : sizes,
			     limit).map(row => ({ row }));
	const total = ({ row }) => {
		const [text, value] = cellOf.percent(Math.max(totals[row], periods[row]) / whole);

		return [flame.isPruned ? `≥ ${text}` : text, value];
	};
	const name = place => ({ row }) => cellOf.text(strings[byBinary ? row : functions[2 * row + place]]);
	const columns = [
		{ title: "share", cell: ({ row }) => cellOf.percent(periods[row] / whole) },
		totals && { title: "total", cell: total },
		{ title: countTitle, cell: ({ row }) => cellOf.amount(counts[row]) },
		{ title: periodTitle, cell: ({ row }) => cellOf.amount(periods[row], flame.isTime) },
		{ title: "binary", type: byBinary ? "tree" : "text", cell: name(1) },
		!byBinary && { title: "symbol", type: "tree", cell: name(0) },
	].filter(Boolean).map(column => ({ type: "amount", ...column }));

	return {
		...tableOf(columns, rows, []), leftOut: sizes.filter(size => size >= 0).length - rows.length,
		notes: [`${samples} ${countTitle} in the selection`,
			totals && flame.isPruned && "totals lack the callers that were too narrow for this page"],
	};
}
