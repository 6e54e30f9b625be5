// SPDX-License-Identifier: GPL-2.0
// The frames of a flame graph and their weights. Stacks can be thousands deep, so nothing recurses.

// As enum call_kind.
const [ROOT, CGROUP, PROGRAM, USER, KERNEL, UNNAMED, INLINED, INCOMPLETE] = Array(8).keys();
const isFunction = ({ kind }) => kind >= USER && kind <= INLINED;

// Merges the nodes into a tree without the kinds in skipped. Each frame comes after its parent.
// Without programs, or in a comparison, functions of one name merge across binaries.
function mergeFrames({ nodes, strings, isDifferential }, skipped) {
	const byName = isDifferential || skipped.includes(PROGRAM), frames = [], ofNode = [];

	nodes.forEach(([parentNode, kind, nameAt, binaryAt], node) => {
		const parent = ofNode[parentNode], name = strings[nameAt], binary = strings[binaryAt];
		// Most frames have few children, for which a Map would cost more than it saves.
		const namesakes = parent?.byName ? parent.byName.get(name) : parent?.children;
		let frame = kind == ROOT || skipped.includes(kind) ? parent : namesakes?.find(
			other => other.name === name && other.kind == kind && (byName || other.binary === binary));

		if (!frame) {
			frame = { parent, node, kind, name, binary, depth: parent ? parent.depth + 1 : 0,
				  children: [], byName: null, isSorted: false, now: NaN, old: NaN, ownNow: NaN,
				  ownOld: NaN };
			frames.push(frame);
			if (parent)
				addChild(parent, frame);
		} else if (frame != parent && frame.binary !== binary) {
			frame.binary = kind == UNNAMED ? "no symbol, for several reasons" :
				       kind == INCOMPLETE ? "for several reasons" : "several binaries";
		}
		ofNode.push(frame);
	});
	return { frames, ofNode };
}

function addChild(parent, frame) {
	const index = child => parent.byName.get(child.name)?.push(child) ?? parent.byName.set(child.name, [child]);

	parent.children.push(frame);
	if (parent.byName) {
		index(frame);
	} else if (parent.children.length > 16) {
		parent.byName = new Map();
		parent.children.forEach(index);
	}
}

function sortedChildren(frame) {
	if (!frame.isSorted)
		frame.children.sort((a, b) => a.name < b.name ? -1 : a.name > b.name ? 1 : 0);
	frame.isSorted = true;
	return frame.children;
}

// What each node has beyond its children, from the weights in one of the nodes' columns.
function ownWeights(nodes, column) {
	const own = new Float64Array(nodes.length);

	nodes.forEach((node, i) => {
		own[i] = node[column];
		if (i)
			own[node[0]] -= node[column];
	});
	// The means of repeated runs leave rounding errors.
	return own.map((weight, i) => weight > 1e-9 * nodes[i][column] ? weight : 0);
}

// old may be null.
function weighFrames({ frames, ofNode }, now, old) {
	for (const frame of frames)
		frame.now = frame.old = frame.ownNow = frame.ownOld = 0;
	ofNode.forEach((frame, node) => {
		frame.ownNow += now[node];
		frame.ownOld += old ? old[node] : 0;
	});
	for (let i = frames.length - 1; i >= 0; i--) {
		const frame = frames[i];

		frame.now += frame.ownNow;
		frame.old += frame.ownOld;
		if (i) {
			frame.parent.now += frame.now;
			frame.parent.old += frame.old;
		}
	}
}

// Sums the frames from root down whose names match, by name and in all. A frame below another that
// is in the same sum adds only to its own weights, so no stack is counted twice.
function findFunctions(root, matches) {
	const newSum = name => ({ name, now: 0, old: 0, ownNow: 0, ownOld: 0, open: 0 });
	const all = newSum(), byName = new Map();
	const enter = (sum, frame) => {
		sum.ownNow += frame.ownNow;
		sum.ownOld += frame.ownOld;
		if (!sum.open++) {
			sum.now += frame.now;
			sum.old += frame.old;
		}
	};

	// A sum in the list marks the return from a frame that is in it.
	for (const pending = [root]; pending.length;) {
		const frame = pending.pop();

		if (!frame.children) {
			frame.open--;
			all.open--;
		} else if (frame.now + frame.old) {
			if (matches(frame)) {
				let sum = byName.get(frame.name);

				if (!sum)
					byName.set(frame.name, sum = newSum(frame.name));
				enter(sum, frame);
				enter(all, frame);
				pending.push(sum);
			}
			for (const child of frame.children)
				pending.push(child);
		}
	}
	return { all, functions: [...byName.values()] };
}
