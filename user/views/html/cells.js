// SPDX-License-Identifier: GPL-2.0
// The cells of a table that the page sums itself, as [text, value], in the formats of output/table.c.

// As toFixed(), but a tie goes to the even digit, as with printf().
function fixed(value, digits) {
	const long = value.toFixed(digits + 20);

	return /[02468]\.?50{19}$/.test(long) ? long.slice(0, digits ? -20 : -21) : value.toFixed(digits);
}

const grouped = text => text.replace(/^-?\d{4,}/, whole => whole.replace(/\B(?=(\d{3})+$)/g, ","));

function realText(value) {
	const size = Math.abs(value), short = +value.toPrecision(3);

	if (size >= 1e15 || (size && size < 1e-4))
		return short.toExponential().replace(/e-(\d)$/, "e-0$1");
	return size && size < 0.1 ? String(short) : grouped(fixed(value, size >= 1000 ? 0 : 2));
}

const cellOf = {
	absent: [null, null],
	text: text => [text, null],
	id: id => id ? [String(id), id] : ["?", null],
	amount: (value, isTime) => [grouped(isTime ? fixed(value / 1e6, 2) : fixed(value, 0)), value],
	percent: part => isFinite(part) ? [`${fixed(100 * part, 1)}%`, part] : ["-", null],
	real: value => isFinite(value) ? [realText(value), value] : ["-", null],
};

// Makes what views.table shows. A column has a title, a type, and a function from a row to its
// cell. It is left out if it has ifUsed and no row has a value there.
function tableOf(columns, rows, footer) {
	const cells = [...rows, ...footer].map(row => columns.map(column => column.cell(row)));
	const kept = [...columns.keys()].filter(
		i => !columns[i].ifUsed || cells.some(row => row[i][0] !== null));
	const lines = cells.map((row, at) => ({
		depth: rows[at]?.depth ?? 0, path: rows[at]?.path,
		texts: kept.map(i => row[i][0]), values: kept.map(i => row[i][1]),
	}));

	return {
		columns: kept.map(i => columns[i]),
		firstName: kept.findLastIndex(i => columns[i].type == "amount" || columns[i].title == " ") + 1,
		rows: lines.slice(0, rows.length), footer: lines.slice(rows.length),
	};
}

// The indexes of up to limit of the largest sizes that are not negative, largest first.
function largest(sizes, limit) {
	const least = Math.max(0, sizes.length > limit ? sizes.slice().sort().at(-limit) : 0), found = [];

	sizes.forEach((size, i) => size >= least && found.push(i));
	return found.sort((a, b) => sizes[b] - sizes[a]).slice(0, limit);
}
