// SPDX-License-Identifier: GPL-2.0
// A flame graph, with callers above. Only the frames near the visible rows are elements.

const FRAME_HEIGHT = 18, NARROWEST = 1 / 800, BOXES_MAX = 1200, ROWS_BEYOND = 8, MATCHES_SHOWN = 8;

function colourByKind({ kind, name }) {
	let hash = 0;

	for (let i = 0; i < Math.min(name.length, 64); i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 997;
	const shade = hash / 997;

	return {
		[USER]: `hsl(${14 + 20 * shade} 90% ${68 + 6 * shade}%)`,
		[KERNEL]: `hsl(${150 + 35 * shade} 45% ${66 + 6 * shade}%)`,
		[INLINED]: `hsl(${48 + 8 * shade} 85% ${78 + 4 * shade}%)`,
		[UNNAMED]: "hsl(0 0% 80%)",
		[INCOMPLETE]: "hsl(0 75% 84%)",
	}[kind] ?? "hsl(215 45% 82%)";
}

function colourByChange({ now, old }, largest) {
	const strength = Math.sqrt(Math.abs(now - old) / (largest || 1));

	return `hsl(${now > old ? 4 : 215} ${90 * Math.min(1, 4 * strength)}% ${90 - 26 * strength}%)`;
}

function colourByWaiting({ now, old }) {
	const mix = (running, waiting) => running + (waiting - running) * old / (now || 1);

	return `rgb(${mix(250, 130)} ${mix(170, 180)} ${mix(105, 245)})`;
}

// Returns, for each depth, the frames that are wide enough to draw, with their places.
function layOutFrames(focus, size) {
	const rows = [], whole = size(focus) || 1;

	for (let frame = focus; frame; frame = frame.parent)
		rows[frame.depth] = [{ frame, left: 0, width: 1 }];
	for (let row = rows[focus.depth]; row.length; rows.push(row)) {
		const above = row;

		row = [];
		for (let { frame, left } of above) {
			for (const child of sortedChildren(frame)) {
				const width = size(child) / whole;

				if (width >= NARROWEST)
					row.push({ frame: child, left, width });
				left += width;
			}
		}
	}
	return rows.slice(0, -1);
}

views.flame = (view, watcher) => {
	const graph = make("div", { className: "flame" }), found = make("div", { className: "found" });
	const scroller = make("div", { className: "scroll", tabIndex: 0, role: "tree",
				       ariaLabel: "flame graph" }, graph);
	const sizes = { "old + new": frame => frame.now + frame.old, "new": frame => frame.now,
			"old": frame => frame.old };
	// Two builds of a program often have two names, so a comparison starts without them.
	const groupings = { ...view.isDifferential && { "nothing": null }, "program": [CGROUP],
			    "cgroup and program": [], "nothing": [CGROUP, PROGRAM] };
	const matchings = ["part of a name", "the whole name"], stale = make("div"), trees = [];
	const zoomKey = ["zoom", view.tab].filter(Boolean).join("-");
	const percent = part => `${(100 * part).toFixed(2)}%`;
	const amount = weight => view.isTime ? `${precise.format(weight / 1e6)} ms` :
					       `${precise.format(weight)} ${view.event}`;
	const itself = view.isPruned ? "in itself and in callees too narrow to keep" : "in itself";
	// current is the keyboard's frame.
	let tree, root, focus, current, rows, size, largestChange, matches, drawnTop;

	function change(old, now) {
		const sign = now < old ? "-" : "+", by = Math.abs(now - old);

		return `old ${amount(old)}, new ${amount(now)}, ${sign}${amount(by)}` +
		       (old ? ` (${sign}${percent(by / old)})` : "");
	}

	function weights({ now, old, ownNow, ownOld }) {
		if (view.isDifferential)
			return [`with its callees: ${change(old, now)}`, `${itself}: ${change(ownOld, ownNow)}`];
		return [`${amount(now)}, ${percent(now / (root.now || 1))} of ` +
			(selection.isWhole || !view.cells ? "all" : "the selection"),
			`${amount(ownNow)} ${itself}`,
			view.hasWaits && `${amount(Math.max(0, now - old))} on a CPU, ${amount(old)} waiting`];
	}

	const describe = frame => [frame.name, frame.binary, frame.kind == INLINED && "inlined into its caller",
				   ...weights(frame)];

	function box({ frame, left, width }) {
		const element = make("div", { frame, role: "treeitem" }, width > 0.015 ? frame.name : "");

		element.className = [frame.depth < focus.depth && "above", frame.kind == INLINED && "inlined",
				     frame.kind == INCOMPLETE && "incomplete",
				     frame.depth >= focus.depth && matches(frame) && "match"].filter(Boolean).join(" ");
		element.style.cssText = `left:${100 * left}%;width:${100 * width}%;` +
			`top:${frame.depth * FRAME_HEIGHT}px;background-color:` +
			(view.isDifferential ? colourByChange(frame, largestChange) :
			 view.hasWaits ? colourByWaiting(frame) : colourByKind(frame));
		return element;
	}

	// A frame that is too narrow to be laid out gets a sliver at its place.
	function placeOf(frame) {
		let left = 0;

		for (let at = frame; at.depth > focus.depth; at = at.parent) {
			const siblings = sortedChildren(at.parent);

			for (let i = 0; siblings[i] != at; i++)
				left += size(siblings[i]);
		}
		return frame.depth <= focus.depth ? { frame, left, width: 1 } :
		       { frame, left: left / size(focus), width: Math.max(NARROWEST, size(frame) / size(focus)) };
	}

	function markCurrent() {
		const element = Object.assign(box(placeOf(current)), {
			id: `frame-${current.node}`, ariaLabel: describe(current).filter(Boolean).join("; "),
			ariaLevel: current.depth + 1,
		});

		graph.querySelector(".current")?.remove();
		element.classList.add("current");
		graph.append(element);
		scroller.setAttribute("aria-activedescendant", element.id);
		return element;
	}

	function draw() {
		const top = Math.floor(scroller.scrollTop / FRAME_HEIGHT);
		const near = rows.slice(Math.max(0, top - ROWS_BEYOND),
					top + Math.ceil(innerHeight / FRAME_HEIGHT) + ROWS_BEYOND).flat();

		// A frame is no wider than its caller, which comes first. So the widest have no gaps.
		graph.replaceChildren(...near.sort((a, b) => b.width - a.width).slice(0, BOXES_MAX).map(box));
		drawnTop = top;
		if (scroller.matches(":focus-visible"))
			markCurrent();
	}

	function moveTo(frame) {
		current = frame ?? current;
		const element = markCurrent();

		element.scrollIntoView({ block: "nearest" });
		const { left, bottom } = element.getBoundingClientRect();

		showTip(describe(current), left, bottom - 12);
	}

	function moveAcross(by) {
		const siblings = current.depth > focus.depth ? sortedChildren(current.parent).filter(size) : [];

		moveTo(siblings[siblings.indexOf(current) + by]);
	}

	function moveDown() {
		const below = current.depth < focus.depth ? [rows[current.depth + 1][0].frame] :
							    current.children.filter(size);

		moveTo(below.reduce((widest, frame) => size(frame) > size(widest) ? frame : widest, below[0]));
	}

	function listMatches() {
		const { all, functions } = findFunctions(focus, matches), whole = size(focus) || 1;
		const own = sum => size({ now: sum.ownNow, old: sum.ownOld });
		const shares = sum => view.isDifferential ? weights(sum).join("; ") :
			`${percent(size(sum) / whole)} with callees, ${percent(own(sum) / whole)} ${itself}`;
		const where = focus == root ? "" : ` within ${focus.name}`;
		const only = name => address.set({ find: name, match: matchings[1] });

		functions.sort((a, b) => size(b) - size(a));
		if (!functions.length)
			return paragraphs([`no function${where} matches`]);
		return [make("p", {}, `${plural(functions.length, "function")}${where}: ${shares(all)}`),
			...functions.slice(0, MATCHES_SHOWN).map(sum => make("p", {},
				make("button", { onclick: () => only(sum.name) }, longName(sum.name)),
				` ${shares(sum)}`))];
	}

	function weigh() {
		const grouping = chosen("group by", Object.keys(groupings));
		const follows = view.cells && !selection.isWhole;

		tree = trees[grouping] ??= mergeFrames(view, Object.values(groupings)[grouping]);
		root = tree.frames[0];
		weighFrames(tree, ...view.weights?.(!follows) ?? [
			follows ? selectedWeights(view) : ownWeights(view.nodes, 4),
			view.isDifferential ? ownWeights(view.nodes, 5) : null]);
		largestChange = tree.frames.reduce((most, { now, old }) => Math.max(most, Math.abs(now - old)), 0);
		stale.replaceChildren(follows ? "" : notFollowing());
	}

	// A zoomed frame that has no weight in the selection gives way to a caller that has.
	function show() {
		const typed = address.get("find").trim(), wanted = typed.toLowerCase(), verdicts = new Map();
		const isWhole = chosen("match", matchings);

		size = view.isDifferential ? Object.values(sizes)[chosen("width", Object.keys(sizes))] : sizes.new;
		focus = tree.ofNode[Number(address.get(zoomKey))] ?? root;
		while (focus != root && !size(focus))
			focus = focus.parent;
		current = focus;
		matches = frame => {
			if (!typed || !isFunction(frame))
				return false;
			if (!verdicts.has(frame.name))
				verdicts.set(frame.name, isWhole ? frame.name == typed :
								   frame.name.toLowerCase().includes(wanted));
			return verdicts.get(frame.name);
		};
		found.replaceChildren(...typed ? listMatches() : []);
		rows = layOutFrames(focus, size);
		graph.style.height = `${rows.length * FRAME_HEIGHT}px`;
		draw();
	}

	const zoom = frame => address.set({ [zoomKey]: frame.node });

	graph.onclick = ({ target }) => target.frame && zoom(target.frame);
	addTip(scroller, ({ target: { frame } }) => frame && describe(frame));
	scroller.onscroll = () => Math.abs(scroller.scrollTop / FRAME_HEIGHT - drawnTop) > ROWS_BEYOND / 2 && draw();
	scroller.onfocus = () => scroller.matches(":focus-visible") && moveTo();
	scroller.onblur = () => graph.querySelector(".current")?.remove();
	onKeys(scroller, {
		ArrowUp: () => moveTo(current.parent), ArrowDown: moveDown,
		ArrowLeft: () => moveAcross(-1), ArrowRight: () => moveAcross(1),
		Enter: () => { zoom(current); moveTo(); }, Escape: () => { zoom(root); moveTo(root); },
	});
	watcher.on([...SELECTION, "group by"], weigh);
	watcher.on([...SELECTION, "group by", "width", zoomKey, "find", "match"], show);
	// The browser forgets how far a view was scrolled while another tab is shown.
	watcher.on(null, scroller.onscroll);
	return [
		toolbar(chooser(watcher, "group by", Object.keys(groupings)),
			view.isDifferential ? chooser(watcher, "width", Object.keys(sizes)) : "",
			make("button", { onclick: () => zoom(root) }, "reset zoom"),
			searchBox(watcher, "find", "find functions"), chooser(watcher, "match", matchings)),
		stale, found, scroller,
		notes([...view.notes, view.isDifferential ? "red grew and blue shrank" :
			view.hasWaits ? "orange ran and blue waited" :
			"orange is user code, green the kernel, yellow is inlined, and grey has no symbol",
			"inlined functions are in italics, and stripes mark the stacks that lack callers",
			"click a frame to zoom; keys: arrows move between frames, Enter zooms, and Esc zooms out"]),
	];
};
