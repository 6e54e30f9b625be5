// SPDX-License-Identifier: GPL-2.0
// The frame of the page. Names reach the document only as text nodes and attribute values.
"use strict";

// For each kind of view, a function from its data to its elements.
const views = {};

function make(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag), properties);

	element.append(...children);
	return element;
}

function notes(lines) {
	return make("div", { className: "notes" },
		    ...lines.filter(Boolean).map(line => make("p", {}, line)));
}

function chooser(label, choices, onchange) {
	const select = make("select", { name: label, onchange: () => onchange(select.selectedIndex) },
			    ...choices.map(choice => make("option", {}, choice)));

	return make("label", {}, label, select);
}

function searchBox(label, oninput) {
	const input = make("input", { type: "search", placeholder: label, ariaLabel: label });

	input.oninput = () => oninput(input.value.toLowerCase());
	return input;
}

function toolbar(...controls) {
	return make("div", { className: "toolbar" }, ...controls);
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 5 });

const tip = make("div", { id: "tip", hidden: true });

// Shows the lines that describe() gives for the pointer's place in area, if it gives any.
function addTip(area, describe) {
	area.onpointerleave = () => tip.hidden = true;
	area.onpointermove = event => {
		const lines = describe(event)?.filter(Boolean);

		tip.hidden = !lines;
		if (!lines)
			return;
		tip.replaceChildren(...lines.map(line => make("div", {}, line)));
		const room = document.documentElement.clientWidth - tip.offsetWidth;
		const below = event.clientY + 16 + tip.offsetHeight < innerHeight;

		tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, room))}px`;
		tip.style.top = `${event.clientY + (below ? 16 : -8 - tip.offsetHeight)}px`;
	};
}

// A view is made when it is first shown.
function section(heading, members) {
	const body = make("div"), made = [];
	const tabs = members.map((view, i) => make("button", { onclick: () => show(i) }, view.tab));

	function show(chosen) {
		made[chosen] ??= views[members[chosen].kind](members[chosen]);
		body.replaceChildren(...made[chosen]);
		tabs.forEach((tab, i) => tab.ariaPressed = i == chosen);
	}

	show(0);
	return make("section", {},
		    make("header", {}, make("h2", {}, heading), ...members[0].tab ? tabs : []), body);
}

function factLine(facts) {
	return make("p", { className: "facts" }, ...Object.entries(facts).map(
		([name, value]) => make("span", {}, `${name} `, make("b", {}, value))));
}

addEventListener("DOMContentLoaded", () => {
	const page = JSON.parse(document.getElementById("data").textContent);

	document.title = `perfledger: ${page.title}`;
	document.body.append(make("h1", {}, document.title), ...page.facts.map(factLine), tip);
	if (page.warnings.length)
		document.body.append(Object.assign(notes(page.warnings), { id: "warnings" }));
	for (const heading of new Set(page.views.map(view => view.heading)))
		document.body.append(section(heading,
					     page.views.filter(view => view.heading == heading)));
});
