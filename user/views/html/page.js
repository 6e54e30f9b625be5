// SPDX-License-Identifier: GPL-2.0
// The frame of the page. Names reach the document only as text nodes and attribute values.
"use strict";

const page = JSON.parse(document.getElementById("data").textContent);

// For each kind of view, a function from its data and a Watcher to its elements.
const views = {};

// All that the reader has chosen is in the address. Controls only write it, and views only read it.
const address = {
	values: new URLSearchParams(location.hash.slice(1)),
	get: key => address.values.get(key) ?? "",

	// An empty value removes its key. With replace, Back skips the state that this leaves.
	set(changes, replace) {
		const before = String(address.values);

		for (const [key, value] of Object.entries(changes))
			address.values[value ? "set" : "delete"](key, ...value ? [value] : []);
		if (String(address.values) == before)
			return;
		history[replace ? "replaceState" : "pushState"](
			null, "", `#${address.values}`.replace(/%2[CF]/g, decodeURIComponent));
		pageWatcher.update();
	},
};

// Calls each of its functions, in order, when one of that function's keys has changed.
class Watcher {
	entries = [];

	on(keys, run) {
		this.entries.push({ keys, run });
	}

	update() {
		for (const entry of this.entries) {
			const values = JSON.stringify(entry.keys?.map(address.get));

			if (!entry.keys || values != entry.values)
				entry.run();
			entry.values = values;
		}
	}
}

const pageWatcher = new Watcher();

function make(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag), properties);

	element.append(...children);
	return element;
}

const paragraphs = lines => lines.filter(Boolean).map(line => make("p", {}, line));
const notes = lines => make("div", { className: "notes" }, ...paragraphs(lines));
const toolbar = (...controls) => make("div", { className: "toolbar" }, ...controls);

// Text that loses its middle if it is too long, since the end tells most paths apart.
function longName(text) {
	const letters = [...text];

	return letters.length <= 32 ? text : make("span", { className: "long", title: text },
		make("span", {}, letters.slice(0, -20).join("")),
		make("span", {}, letters.slice(-20).join("")));
}

// The index of the choice that the address has for key. The first is the default.
const chosen = (key, choices) => Math.max(0, choices.indexOf(address.get(key)));

function chooser(watcher, key, choices) {
	const select = make("select", { name: key }, ...choices.map(choice => make("option", {}, choice)));

	select.onchange = () => address.set({ [key]: select.selectedIndex && choices[select.selectedIndex] });
	watcher.on([key], () => select.selectedIndex = chosen(key, choices));
	return make("label", {}, key, select);
}

// Back undoes what was typed at once, and not letter by letter.
function searchBox(watcher, key, label) {
	const input = make("input", { type: "search", placeholder: label, ariaLabel: label });

	input.oninput = () => address.set({ [key]: input.value }, address.get(key) && input.value);
	watcher.on([key], () => input.value = address.get(key));
	return input;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 5 });
const plural = (count, noun) => `${count} ${noun}${count == 1 ? "" : "s"}`;

const tip = make("div", { id: "tip", hidden: true });

// Shows lines beside a place in the window, or hides the tip if there are none.
function showTip(lines, x, y) {
	tip.hidden = !lines;
	if (!lines)
		return;
	tip.replaceChildren(...lines.filter(Boolean).map(line => make("div", {}, line)));
	const room = document.documentElement.clientWidth - tip.offsetWidth;
	const below = y + 16 + tip.offsetHeight < innerHeight;

	tip.style.left = `${Math.max(0, Math.min(x + 12, room))}px`;
	tip.style.top = `${y + (below ? 16 : -8 - tip.offsetHeight)}px`;
}

// Shows the lines that describe() gives for the pointer's place in area, if it gives any.
function addTip(area, describe) {
	for (const type of ["pointerleave", "blur"])
		area.addEventListener(type, () => showTip());
	area.addEventListener("pointermove", event => showTip(describe(event), event.clientX, event.clientY));
}

// Calls the function that actions has for a key. The browser keeps its own, such as Alt+Left.
function onKeys(element, actions) {
	element.addEventListener("keydown", event => {
		if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		actions[event.key](event);
	});
}

// A view is made when it is first shown, and follows the address only while it is shown.
function section(heading, members) {
	const key = heading.toLowerCase(), names = members.map(view => view.tab);
	const body = make("div"), made = [];
	const tabs = names.map((name, i) =>
		make("button", { onclick: () => address.set({ [key]: i && name }) }, name));
	let shown;

	pageWatcher.on([key], () => {
		const i = chosen(key, names);

		if (!made[i]) {
			const watcher = new Watcher();

			made[i] = { watcher, elements: views[members[i].kind](members[i], watcher) };
		}
		shown = made[i];
		body.replaceChildren(...shown.elements);
		tabs.forEach((tab, at) => tab.ariaPressed = at == i);
	});
	pageWatcher.on(null, () => shown.watcher.update());
	return make("section", {},
		    make("header", {}, make("h2", {}, heading), ...names[0] ? tabs : []), body);
}

function factLine(facts) {
	return make("p", { className: "facts" }, ...Object.entries(facts).map(
		([name, value]) => make("span", {}, `${name} `, make("b", {}, value))));
}

addEventListener("DOMContentLoaded", () => {
	document.title = `perfledger: ${page.title}`;
	document.body.append(make("h1", {}, document.title), ...page.facts.map(factLine), tip);
	if (page.warnings.length)
		document.body.append(Object.assign(notes(page.warnings), { id: "warnings" }));
	if (page.points?.length)
		document.body.append(selectionBar());
	for (const heading of new Set(page.views.map(view => view.heading)))
		document.body.append(section(heading,
					     page.views.filter(view => view.heading == heading)));
	pageWatcher.update();
});

addEventListener("popstate", () => {
	address.values = new URLSearchParams(location.hash.slice(1));
	showTip();
	pageWatcher.update();
});
