// SPDX-License-Identifier: GPL-2.0
// A table that sorts and filters. The rows of a tree sort among their siblings.

const collator = new Intl.Collator("en", { numeric: true });

function forest(rows) {
	const roots = [], latest = [];

	for (const row of rows) {
		row.children = [];
		(latest[row.depth - 1]?.children ?? roots).push(row);
		latest.length = row.depth;
		latest.push(row);
	}
	return roots;
}

// What was not counted goes last, in either direction.
function rowComparer(column, isText, direction) {
	return (a, b) => {
		const [x, y] = [a, b].map(row => (isText ? row.texts : row.values)[column]);

		if (x === null || y === null)
			return (x === null) - (y === null);
		return direction * (isText ? collator.compare(x, y) : x - y);
	};
}

views.table = ({ columns, rows, footer, firstName, notes: remarks, leftOut }) => {
	const isText = i => columns[i].type == "text" || columns[i].type == "tree";
	// The ids and two names come first, or all up to the symbol. More would hide the amounts.
	const all = [...columns.keys()];
	const rest = Math.max(all.slice(firstName).filter(isText)[2] ?? all.length,
			      columns.findIndex(column => column.type == "tree") + 1);
	const order = [...all.slice(firstName, rest), ...all.slice(0, firstName), ...all.slice(rest)];
	const roots = forest(rows), body = make("tbody");
	const headings = order.map(i => make("th", { className: columns[i].type },
		make("button", { onclick: () => sortBy(i) }, columns[i].title)));
	let compare = () => 0, wanted = "";

	function cell(row, i) {
		const td = make("td", { className: columns[i].type }, row.texts[i] ?? "");

		if (isText(i))
			td.title = td.textContent;
		else if (row.values[i] === null)
			td.classList.add("null");
		if (columns[i].type == "tree")
			td.style.setProperty("--depth", row.depth);
		return td;
	}

	const line = row => row.element ??= make("tr", {}, ...order.map(i => cell(row, i)));
	const matches = row => row.texts.some((text, i) => columns[i].type != "amount" &&
							   text?.toLowerCase().includes(wanted));

	// A row that matches brings its ancestors and its descendants.
	function visible(siblings, inMatch) {
		return [...siblings].sort(compare).flatMap(row => {
			const match = inMatch || matches(row), below = visible(row.children, match);

			return match || below.length ? [row, ...below] : [];
		});
	}

	function draw() {
		body.replaceChildren();
		for (const row of visible(roots, !wanted))
			body.append(line(row));
	}

	function sortBy(i) {
		const heading = headings[order.indexOf(i)];
		const ascending = heading.ariaSort ? heading.ariaSort == "descending" :
						     columns[i].type != "amount";

		headings.forEach(other => other.ariaSort = null);
		heading.ariaSort = ascending ? "ascending" : "descending";
		compare = rowComparer(i, isText(i), ascending ? 1 : -1);
		draw();
	}

	draw();
	return [
		toolbar(searchBox("filter rows", text => { wanted = text; draw(); })),
		make("div", { className: "scroll" },
		     make("table", {}, make("thead", {}, make("tr", {}, ...headings)), body,
			  make("tfoot", {}, ...footer.map(line)))),
		notes([leftOut && `${leftOut} more rows are not in this page; --limit all has them`,
		       ...remarks]),
	];
};
