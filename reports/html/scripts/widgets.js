// Small pieces that several pages use.

import { h, replaceContent } from "report/dom.js";
import { count, number, place } from "report/format.js";

const LEVEL_SIGNS = { error: "✕", warning: "!", note: "i", pass: "✓", unknown: "?" };

export function sign(level) {
  return h("span.sign", { class: `level-${level}`, "aria-hidden": "true" }, LEVEL_SIGNS[level] || "?");
}

export function card(title, hint, ...content) {
  return h("section.card", h("header", h("h3", title), hint && h("p.hint", hint)), content);
}

export function notice(...content) {
  return h("p.notice", content);
}

export function button(label, action, attributes = {}) {
  return h("button", { type: "button", onclick: action }, attributes, label);
}

export function placeLabel(frame) {
  return h("span.place", { title: frame && frame.file }, place(frame));
}

export function letterBadge(view) {
  return h("span.letter", { class: `role-${view.role}` }, view.letter);
}

// What the program does with a view, unless its title already says so.
export function useChip({ use, title }) {
  return use && !title.split(" ").includes(use) && h("span.chip", { class: use }, use);
}

// A sentence whose `backticks` mark code.
export function prose(text) {
  return String(text || "")
    .split(/`([^`]+)`/)
    .map((part, i) => (i % 2 ? h("code", part) : part));
}

export function facts(entries) {
  const known = entries.filter(([, value]) => value);
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function table(headings, rows) {
  const row = (tag, cells) => h("tr", ...cells.map((cell) => h(tag, cell)));
  const body = h("tbody");
  const more = fillGradually(body, rows, (cells) => row("td", cells));
  return h("div.scroller", h("table", h("thead", row("th", headings)), body), more);
}

// Renders a long list a page at a time, and returns the button that adds the next page.
export function fillGradually(container, items, render, first = 100) {
  const footer = h("div.more");
  let shown = 0;
  const show = (amount) => {
    container.append(...items.slice(shown, shown + amount).flatMap(render));
    shown += amount;
    const left = items.length - shown;
    const label = `Show ${number(Math.min(left, 500))} more of ${count(items.length, "row")}`;
    replaceContent(footer, left > 0 && button(label, () => show(500)));
  };
  show(first);
  return footer;
}
