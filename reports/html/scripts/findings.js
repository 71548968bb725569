// The findings tab: the list, by level or by file, beside the chosen finding.

import { h, replaceContent } from "report/dom.js";
import { findingPage } from "report/finding.js";
import { fileOf, number } from "report/format.js";
import { findings, leftOut } from "report/result.js";
import { matchingFindings } from "report/search.js";
import { sourceLine } from "report/source.js";
import { button, fillGradually, notice, placeLabel, sign } from "report/widgets.js";

const GROUPINGS = {
  level: (finding) => finding.silenced || `${finding.level}s`,
  file: (finding) => fileOf(finding.location),
};
let grouping = "level";

function groups() {
  const byTitle = new Map();
  for (const finding of matchingFindings()) {
    const title = GROUPINGS[grouping](finding);
    if (!byTitle.has(title)) byTitle.set(title, []);
    byTitle.get(title).push(finding);
  }
  return byTitle;
}

export function listedFindings() {
  return [...groups().values()].flat();
}

export function findingLink(finding, current) {
  return h(
    "a.entry",
    { href: finding.address, "aria-current": current ? "true" : null, class: finding.silenced && "silenced" },
    sign(finding.level),
    h("span", h("span.unseen", `${finding.level} `), h("b", finding.rule), " ", placeLabel(finding.location)),
    finding.count > 1 && h("small", `×${number(finding.count)}`),
    sourceLine(finding.location),
  );
}

function drawList(sidebar, chosen) {
  const rows = [...groups()].flatMap(([title, members]) => [{ title, members }, ...members]);
  const list = h("div.entries");
  const render = (row) =>
    row.members
      ? h("h3", h("span", row.title), h("small", number(row.members.length)))
      : findingLink(row, row === chosen);
  const choose = (name) => {
    grouping = name;
    drawList(sidebar, chosen);
    sidebar.querySelector("[aria-pressed=true]").focus();
  };
  const switches = Object.keys(GROUPINGS).map((name) =>
    button(`By ${name}`, () => choose(name), { "aria-pressed": String(name === grouping) }),
  );
  replaceContent(
    sidebar,
    h("span.group", switches),
    list,
    fillGradually(list, rows, render, rows.indexOf(chosen) + 100),
    leftOut.findings > 0 &&
      notice(`${number(leftOut.findings)} more did not fit in this file. The JSON result has all.`),
  );
}

export function findingsTab(chosen) {
  if (!chosen) return h("p.empty", findings.length ? "No finding matches the search." : "There are no findings.");
  const sidebar = h("nav.sidebar", { "aria-label": "Findings" });
  drawList(sidebar, chosen);
  return h("div.split", sidebar, findingPage(chosen));
}
