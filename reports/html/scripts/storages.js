// The storages tab: the run in figures, its most shared storage, and a sortable table of all.

import { h, percent, replaceContent } from "report/dom.js";
import { count, number, shape, size, sum } from "report/format.js";
import { leftOut, storages, summary } from "report/result.js";
import { isSearching, matchingStorages } from "report/search.js";
import { Selection, footprint } from "report/selection.js";
import { sourceLine } from "report/source.js";
import { storageName, tellingFrames, viewCount, writeCount } from "report/storage.js";
import { button, card, fillGradually, notice, placeLabel, sign } from "report/widgets.js";

const reachable = (storage) => (storage.reachable_bytes === undefined ? storage.bytes : storage.reachable_bytes);

function reachableCell(storage) {
  const fraction = storage.bytes ? reachable(storage) / storage.bytes : 1;
  const meter = h("span.meter", h("i", { style: { width: percent(fraction) } }));
  return [fraction < 1 ? h("b", size(reachable(storage))) : h("span.hint", "all"), meter];
}

const COLUMNS = [
  { title: "Size", key: (storage) => storage.bytes, cell: (s) => `${s.bytes_vary ? "≤ " : ""}${size(s.bytes)}` },
  {
    title: "Reachable",
    help: "Bytes that live views still covered, at the worst moment. Sorts by the bytes held for nothing.",
    key: (storage) => storage.bytes - reachable(storage),
    cell: reachableCell,
  },
  { title: "Views", help: "Of all the storages that this place made", key: viewCount },
  { title: "Writes", key: writeCount },
  { title: "Times made", help: "How many storages this place made", key: (storage) => storage.count },
];
let sortedBy = COLUMNS[0];

function storageRow(storage) {
  const [worst] = storage.findings;
  const inside = tellingFrames(storage);
  const [first] = storage.views;
  const link = h("a", { href: storage.address }, h("b", storageName(storage)), " ", first && h("code", shape(first)));
  return h(
    "tr",
    h(
      "td",
      link,
      worst && h("span.chip", sign(worst.level), count(storage.findings.length, "finding")),
      storage.twins.length > 0 && h("span.chip", "≡ same memory as another"),
      storage.device && storage.device !== "cpu" && h("span.chip", storage.device),
      h("div.origin", placeLabel(storage.made_at), inside.length ? inside : [" ", sourceLine(storage.made_at)]),
    ),
    COLUMNS.map(({ key, cell }) => h("td.numeric", cell ? cell(storage) : number(key(storage)))),
  );
}

function drawTable(container) {
  const sortBy = (column) => {
    sortedBy = column;
    drawTable(container);
    container.querySelector("[aria-sort] button").focus();
  };
  const heading = (column) =>
    h(
      "th.numeric",
      { "aria-sort": column === sortedBy ? "descending" : null },
      button(column.title, () => sortBy(column), { title: column.help }),
    );
  const rows = matchingStorages().sort((a, b) => sortedBy.key(b) - sortedBy.key(a) || b.bytes - a.bytes);
  const body = h("tbody");
  const table = h("table.storages", h("thead", h("tr", h("th", "Made by"), COLUMNS.map(heading))), body);
  if (rows.length) return replaceContent(container, table, fillGradually(body, rows, storageRow, 50));
  return replaceContent(
    container,
    h("p.hint", storages.length ? "No storage matches the search." : "None was recorded."),
  );
}

// The storage that is cut into the most different parts, and of those the one written through most views.
function mostShared() {
  const rank = (storage) => {
    const parts = new Set(storage.views.map(footprint)).size;
    return parts < 2
      ? 0
      : parts + storage.views.filter((view) => view.writes.length).length / (1 + storage.views.length);
  };
  const [best] = storages.map((storage) => ({ storage, rank: rank(storage) })).sort((a, b) => b.rank - a.rank);
  if (!best || best.rank === 0) return null;
  const { storage } = best;
  const selection = new Selection(storage);
  const hint = [
    `${size(storage.bytes)} made at `,
    placeLabel(storage.made_at),
    tellingFrames(storage),
    storage.count > 1 && `, ${count(storage.count, "time")}`,
    `, with ${count(viewCount(storage), "view")}`,
    viewCount(storage) > storage.views.length && ` in ${count(storage.views.length, "group")}`,
    ` (${selection.views.size} drawn). `,
    h("a", { href: storage.address }, "Alias graph and timeline →"),
  ];
  const title = storage.count > 1 ? "The storages with the most parts" : "The most shared storage";
  return card(title, hint, h("div.preview", selection.picture()));
}

function tiles() {
  const rows = storages.length > 0 && storages.length < summary.storages && `, in ${count(storages.length, "row")}`;
  const tile = (name) => h("div.tile", h("b", number(summary[name])), name, name === "storages" && rows);
  return h("div.tiles", ["operations", "storages", "views", "writes"].map(tile));
}

function rowsHint() {
  const rows = matchingStorages();
  const total = sum(rows, (storage) => storage.count);
  return [
    "A storage is one block of memory, and every tensor is a view of one. Those made by the same calls are one row",
    total > rows.length ? `: ${count(total, "storage")} in ${count(rows.length, "row")}.` : ".",
  ];
}

export function storagesTab() {
  return h(
    "div.page",
    !isSearching() && [tiles(), mostShared()],
    card(
      "Storages",
      rowsHint(),
      drawTable(h("div.scroller")),
      leftOut.storages > 0 && notice(`Left out: ${count(leftOut.storages, "less interesting storage")}.`),
    ),
  );
}
