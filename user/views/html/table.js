// SPDX-License-Identifier: GPL-2.0
// A table that sorts and filters. The rows of a tree sort among their siblings.

// Rows are laid out this many at a time, as the reader scrolls to them.
const ROWS_AT_ONCE = 50;
const collator = new Intl.Collator("en", { numeric: true });

function forest(rows) {
	const roots = [], latest = [];

	for (const row of rows) {
		row.children = [];
		row.parent = latest[row.depth - 1];
		(row.parent?.children ?? roots).push(row);
		latest.length = row.depth;
		latest.push(row);
	}
	return roots;
}

// A tree shows only the last part of a cgroup's path.
function findPaths({ columns, rows }) {
	const column = columns.findIndex(({ title }) => title == "cgroup");

	for (const row of column < 0 ? [] : rows) {
		const name = row.texts[column]?.replace(/ \(removed\)$/, "");

		row.path ??= name?.startsWith("/") ? name : name && !name.startsWith("[") &&
			     row.parent?.path && `${row.parent.path.replace(/\/$/, "")}/${name}`;
	}
}

// What was not counted goes last, in either direction.
function rowComparer(column, isText, direction) {
	return (a, b) => {
		const x = (isText ? a.texts : a.values)[column], y = (isText ? b.texts : b.values)[column];

		if (x === null || y === null)
			return (x === null) - (y === null);
		return direction * (isText ? collator.compare(x, y) : x - y);
	};
}

// A row that matches brings its ancestors and its descendants.
function visibleRows(siblings, compare, matches, inMatch) {
	return [...siblings].sort(compare).flatMap(row => {
		const match = inMatch || matches(row);
		const below = visibleRows(row.children, compare, matches, match);

		return match || below.length ? [row, ...below] : [];
	});
}

// The ids and two names come first, or all up to the symbol. More would hide the amounts.
function columnOrder({ columns, firstName }, isText) {
	const all = [...columns.keys()], tree = columns.findIndex(column => column.type == "tree");
	const names = all.slice(firstName).filter(isText), rest = Math.max(names[2] ?? all.length, tree + 1);

	return { order: [...all.slice(firstName, rest), ...all.slice(0, firstName), ...all.slice(rest)],
		 mainName: tree < 0 ? names[0] : tree };
}

// A column's name in the address. "own" and "covered" are named after the amount before them.
function columnKey(columns, i) {
	const isAttached = ({ title }) => ["own", "covered", " "].includes(title);

	return isAttached(columns[i]) ?
	       `${columns.slice(0, i).findLast(column => !isAttached(column))?.title} ${columns[i].title}` :
	       columns[i].title;
}

// Returns the table's element, and a function that fills it as the address says.
function tableElement(table, sortKey, filterKey) {
	const { columns } = table, isText = i => columns[i].type == "text" || columns[i].type == "tree";
	const { order, mainName } = columnOrder(table, isText), roots = forest(table.rows);
	const className = i => columns[i].type + (i == mainName ? " name" : "");
	const headings = columns.map((column, i) => make("th", { className: className(i) },
		make("button", { onclick: () => sortBy(i) }, column.title)));
	const body = make("tbody"), more = make("button", { className: "more", onclick: showMore });
	const empty = make("p", { className: "empty" });
	let rows = [];

	function cell(row, i) {
		const text = row.texts[i] ?? "", name = isText(i) ? longName(text) : text;
		const isLink = columns[i].title == "cgroup" && row.path && page.points?.length;
		const td = make("td", { className: className(i) },
				isLink ? make("button", { onclick: () => selectCgroup(row.path) }, name) : name);

		if (!isText(i) && row.values[i] === null)
			td.classList.add("null");
		if (columns[i].type == "tree")
			td.style.setProperty("--depth", row.depth);
		return td;
	}

	const line = row => row.element ??= make("tr", {}, ...order.map(i => cell(row, i)));

	function showMore() {
		body.append(...rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(line));
		more.hidden = body.rows.length == rows.length;
		more.textContent = `show more of the other ${rows.length - body.rows.length} rows`;
	}

	function sortBy(i) {
		const { ariaSort } = headings[i];
		const ascending = ariaSort ? ariaSort == "descending" : columns[i].type != "amount";

		address.set({ [sortKey]: (ascending ? "" : "-") + columnKey(columns, i) });
	}

	function fill() {
		const sort = address.get(sortKey), descending = sort.startsWith("-");
		const sorted = columns.findIndex((_, i) => columnKey(columns, i) == sort.slice(descending));
		const typed = address.get(filterKey).trim(), wanted = typed.toLowerCase();
		const has = text => text && text.toLowerCase().includes(wanted);
		const matches = row => has(row.path && `${row.path}/`) ||
				       row.texts.some((text, i) => columns[i].type != "amount" && has(text));

		headings.forEach((heading, i) =>
			heading.ariaSort = i != sorted ? null : descending ? "descending" : "ascending");
		rows = visibleRows(roots, sorted < 0 ? () => 0 :
				   rowComparer(sorted, isText(sorted), descending ? -1 : 1), matches, !wanted);
		empty.textContent = rows.length ? "" : wanted ? `no row matches '${typed}'` : "no rows";
		body.replaceChildren();
		showMore();
	}

	const element = make("div", { className: "scroll" }, make("table", {},
		make("thead", {}, make("tr", {}, ...order.map(i => headings[i]))), body,
		make("tfoot", {}, ...table.footer.map(line))), empty, more);

	element.onscroll = () => element.scrollTop + 1.5 * element.clientHeight > element.scrollHeight &&
				 showMore();
	findPaths(table);
	return { element, fill };
}

function selectedTable(view) {
	const table = (view.counts ? selectedCounts : selectedSamples)(view.counts ?? view.samples, view.limit);
	const has = title => ["covered", " ", "cgroup"].includes(title) ||
			     table.columns.some(column => column.title == title);
	const missing = view.columns.map(({ title }) => title).filter(title => !has(title));

	table.notes.push(missing.length && `a selection has no column for: ${missing.join(", ")}`);
	return table;
}

views.table = (view, watcher) => {
	const [sortKey, filterKey] = ["sort", "filter"].map(key => `${view.heading.toLowerCase()}-${key}`);
	const content = make("div"), follows = view.counts || view.samples;
	let whole, shown;

	watcher.on(SELECTION, () => {
		const table = selection.isWhole || !follows ? view : selectedTable(view);
		const hadFocus = content.contains(document.activeElement);

		shown = table == view ? whole ??= tableElement(view, sortKey, filterKey) :
					tableElement(table, sortKey, filterKey);
		content.replaceChildren(follows ? "" : notFollowing(), shown.element, notes([
			table.leftOut && `${table.leftOut} more rows are not in this page; --limit all has them`,
			...table.notes]));
		if (hadFocus)
			content.querySelector("th button").focus({ preventScroll: true });
	});
	watcher.on([...SELECTION, sortKey, filterKey], () => shown.fill());
	return [toolbar(searchBox(watcher, filterKey, "filter rows")), content];
};
