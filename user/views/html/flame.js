// SPDX-License-Identifier: GPL-2.0
// A flame graph, with callers above. Stacks can be thousands deep, so nothing here recurses.

const [ROOT, CGROUP, PROGRAM, USER, KERNEL, UNNAMED] = Array(6).keys();
const FRAME_HEIGHT = 18, NARROWEST = 1 / 800;

// Merges the nodes into a tree without the kinds in skipped. Each frame comes after its parent.
// Without programs, or in a comparison, functions of one name merge across binaries.
function mergeFrames({ nodes, strings, isDifferential }, skipped) {
	const frames = [], merged = [], byName = isDifferential || skipped.includes(PROGRAM);

	for (const [parentIndex, kind, name, binary, now, old = 0] of nodes) {
		const parent = merged[parentIndex], key = `${kind} ${name} ${byName || binary}`;
		let frame = skipped.includes(kind) ? parent : parent?.children.get(key);

		if (!frame) {
			frame = { parent, kind, name: strings[name], binary: strings[binary], now: 0, old: 0,
				  depth: parent ? parent.depth + 1 : 0, children: new Map() };
			parent?.children.set(key, frame);
			frames.push(frame);
		}
		if (frame != parent) {
			if (frame.binary != strings[binary])
				frame.binary = kind == UNNAMED ? "no symbol, for several reasons" :
								 "several binaries";
			frame.now += now;
			frame.old += old;
		}
		merged.push(frame);
	}
	return frames;
}

function colourByKind({ kind, name }) {
	const shade = [...name].reduce((hash, c) => (hash * 31 + c.codePointAt(0)) % 997, 0) / 997;

	if (kind == USER)
		return `hsl(${18 + 30 * shade} 90% ${68 + 6 * shade}%)`;
	if (kind == KERNEL)
		return `hsl(${150 + 35 * shade} 45% ${66 + 6 * shade}%)`;
	return kind == UNNAMED ? "hsl(0 0% 80%)" : "hsl(215 45% 82%)";
}

function colourByChange({ now, old }, largest) {
	const strength = Math.sqrt(Math.abs(now - old) / (largest || 1));

	return `hsl(${now > old ? 4 : 215} ${90 * Math.min(1, 4 * strength)}% ${90 - 26 * strength}%)`;
}

views.flame = view => {
	const graph = make("div", { className: "flame" }), found = make("span", { className: "found" });
	const sizes = [frame => frame.now + frame.old, frame => frame.now, frame => frame.old];
	// Two builds of a program often have two names, so a comparison starts without them.
	const groupings = { ...view.isDifferential && { "nothing": null }, "program": [CGROUP],
			    "cgroup and program": [], "nothing": [CGROUP, PROGRAM] };
	const percent = part => `${(100 * part).toFixed(2)}%`;
	const amount = weight => view.isTime ? `${precise.format(weight / 1e6)} ms` :
					       `${precise.format(weight)} ${view.event}`;
	let frames, focus, largestChange, size = sizes[0], wanted = "";

	const matches = frame => wanted && frame.parent && frame.name.toLowerCase().includes(wanted);

	function box(frame, left, width) {
		const element = make("div", { frame }, width > 0.015 ? frame.name : "");

		element.classList.toggle("above", frame.depth < focus.depth);
		element.classList.toggle("match", Boolean(matches(frame)));
		Object.assign(element.style, {
			left: `${100 * left}%`, width: `${100 * width}%`, top: `${frame.depth * FRAME_HEIGHT}px`,
			backgroundColor: view.isDifferential ? colourByChange(frame, largestChange) :
							       colourByKind(frame),
		});
		graph.append(element);
	}

	function draw() {
		const pending = [[focus, 0]], whole = size(focus) || 1;
		let depth = 0;

		graph.replaceChildren();
		for (let frame = focus.parent; frame; frame = frame.parent)
			box(frame, 0, 1);
		while (pending.length) {
			let [frame, left] = pending.pop();

			box(frame, left, frame == focus ? 1 : size(frame) / whole);
			depth = Math.max(depth, frame.depth);
			frame.sorted ??= [...frame.children.values()].sort((a, b) => a.name < b.name ? -1 : 1);
			for (const child of frame.sorted) {
				if (size(child) / whole >= NARROWEST)
					pending.push([child, left]);
				left += size(child) / whole;
			}
		}
		graph.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
	}

	// A match below another match is not counted again.
	function search() {
		let sum = 0;

		for (const frame of frames) {
			frame.inMatch = frame.parent?.inMatch || matches(frame);
			if (frame.inMatch && !frame.parent.inMatch)
				sum += size(frame);
		}
		found.textContent = wanted && `${percent(sum / (size(frames[0]) || 1))} of all matches`;
		draw();
	}

	function group(i) {
		frames = mergeFrames(view, Object.values(groupings)[i]);
		focus = frames[0];
		largestChange = frames.reduce((most, { now, old }) => Math.max(most, Math.abs(now - old)), 0);
		search();
	}

	function zoom(frame) {
		focus = frame;
		draw();
	}

	function weights({ now, old, children }) {
		const own = [...children.values()].reduce((rest, child) => rest - child.now, now);
		const sign = now < old ? "-" : "+", change = Math.abs(now - old);

		if (!view.isDifferential)
			return [`${amount(now)}, ${percent(now / (frames[0].now || 1))} of all`,
				`${amount(Math.max(0, own))} in itself`];
		return [`old ${amount(old)}, new ${amount(now)}`,
			sign + amount(change) + (old ? ` (${sign}${percent(change / old)})` : "")];
	}

	group(0);
	graph.onclick = ({ target }) => target.frame && zoom(target.frame);
	addTip(graph, ({ target: { frame } }) => frame && [frame.name, frame.binary, ...weights(frame)]);
	addEventListener("keydown", event => event.key == "Escape" && zoom(frames[0]));
	return [
		toolbar(chooser("group by", Object.keys(groupings), group),
			view.isDifferential ? chooser("width", ["old + new", "new", "old"],
						      i => { size = sizes[i]; search(); }) : "",
			make("button", { onclick: () => zoom(frames[0]) }, "reset zoom"),
			searchBox("find functions", text => { wanted = text; search(); }), found),
		make("div", { className: "scroll" }, graph),
		notes([...view.notes, (view.isDifferential ? "red grew and blue shrank" :
			"orange is user code, green the kernel, and grey has no symbol") +
			"; click a frame to zoom"]),
	];
};
