// SPDX-License-Identifier: GPL-2.0
// Times as seconds from the start or as the wall clock, which may have stepped between two points.

const AXES = ["seconds", "local time", "UTC"], TICKS = 8;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

const hasClock = () => page.points.every(point => point.clock);
const showsClock = () => chosen("axis", AXES) > 0 && hasClock();

// Seconds since the epoch, moved so that their reading in UTC is that of the chosen zone.
function inZone(clock) {
	return clock - (address.get("axis") == "UTC" ? 0 : 60 * new Date(1000 * clock).getTimezoneOffset());
}

function dateAndTime(seconds) {
	return new Date(Math.round(1000 * seconds)).toISOString().slice(0, -1).split("T");
}

function describeTime(first, last) {
	if (!showsClock())
		return `${first.start.toFixed(3)} s to ${last.end.toFixed(3)} s`;
	const [from, to] = [first.clock[0], last.clock[1]].map(clock => dateAndTime(inZone(clock)));

	return `${from.join(" ")} to ${to.slice(from[0] == to[0]).join(" ")} ${address.get("axis")}`;
}

function roundStep(rough) {
	const power = 10 ** Math.floor(Math.log10(rough));

	return power * [1, 2, 5, 10].find(factor => factor * power >= rough);
}

function multiples(step, from, to) {
	const all = [];

	for (let i = Math.ceil(from / step); i * step <= to; i++)
		all.push(i * step);
	return all;
}

// Each point has the ticks of its own clock. One that a step brings too near the last is dropped.
function clockTicks(rough) {
	const step = rough < 1 ? roundStep(Math.max(rough, 0.001)) :
		     CLOCK_STEPS.find(step => step >= rough) ?? 86400 * Math.ceil(rough / 86400);
	const ticks = [];

	for (const { start, end, clock } of page.points) {
		const shown = inZone(clock[0]);

		for (const at of multiples(step, shown, shown + end - start)) {
			const [date, time] = dateAndTime(at), seconds = start + at - shown;

			if (!ticks.length || seconds - ticks.at(-1)[0] > 0.7 * step)
				ticks.push([seconds, step >= 86400 || (step >= 60 && at % 86400 == 0) ? date :
						     time.slice(0, step >= 60 ? 5 : step >= 1 ? 8 : 12)]);
		}
	}
	return ticks;
}

// Returns [seconds from the start, label] for each tick.
function axisTicks(from, to) {
	const rough = (to - from) / TICKS;

	return showsClock() ? clockTicks(rough) : multiples(roundStep(rough), from, to).map(
		seconds => [seconds, `${+seconds.toPrecision(9)} s`]);
}
