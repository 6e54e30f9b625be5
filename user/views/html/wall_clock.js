// SPDX-License-Identifier: GPL-2.0
// The stacks on a CPU and those of waits in one flame graph, whose widths are elapsed time.

views.wallClock = ({ tab }, watcher) => {
	const [running, waiting] = [0, 1].map(profile => page.views.find(view => view.profile === profile));
	const nrNodes = running.nodes.length, nrStrings = running.strings.length;
	const moved = waiting.nodes.map(([parent, kind, name, binary], i) =>
		[i ? parent + nrNodes : 0, kind, name + nrStrings, binary + nrStrings]);

	if (!running.timeScale)
		return [notes([`samples of ${running.event} do not measure time; sample cpu-clock or cycles`])];

	// The second weight of a frame is the part of it that waited.
	function weights(isWhole) {
		const of = view => isWhole ? ownWeights(view.nodes, 4) : selectedWeights(view);
		const all = new Float64Array(nrNodes + moved.length), waits = all.slice();

		waits.set(of(waiting), nrNodes);
		all.set(waits);
		all.set(of(running).map(weight => weight * running.timeScale));
		return [all, waits];
	}

	return views.flame({
		tab, weights, isTime: true, hasWaits: true, isPruned: running.isPruned || waiting.isPruned,
		nodes: running.nodes.concat(moved), strings: running.strings.concat(waiting.strings),
		cells: running.cells && waiting.cells,
		notes: ["widths are the times of all threads, on a CPU or waiting; " +
			"the other two tabs say what each part lacks"],
	}, watcher);
};
