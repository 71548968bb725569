// The alias graph of a storage: a tree of views, each edge named by its operation and line, with arcs between views
// that really share bytes. Choosing a view says of every other whether it shares bytes or only the storage.

import { h, replaceContent, svg } from "report/dom.js";
import { briefPlace, count, geometry, number, operation, shape, size } from "report/format.js";
import { storageById } from "report/result.js";
import { button, letterBadge, notice, placeLabel } from "report/widgets.js";

const ROW_HEIGHT = 34;
const INDENT = 16;
const DEEPEST_INDENT = 12;
const ARC_ROOM = 72;
const MOST_ARCS = 40;

// The views in depth-first order. Folding can make a view its own ancestor, so none is visited twice.
export function treeRows(storage) {
  const children = new Map(storage.views.map((view) => [view.id, []]));
  const roots = [];
  for (const view of storage.views) (children.get(view.parent) || roots).push(view);
  const rows = new Map();
  const visit = (view, parent) => {
    if (rows.has(view.id)) return;
    const row = { view, parent, index: rows.size + 1, depth: parent ? parent.depth + 1 : 1 };
    rows.set(view.id, row);
    children.get(view.id).forEach((child) => visit(child, row));
  };
  [...roots, ...storage.views].forEach((view) => visit(view, null));
  return [...rows.values()];
}

function descends(row, ancestor) {
  return row !== null && (row === ancestor || descends(row.parent, ancestor));
}

function related(a, b) {
  return descends(a, b) || descends(b, a);
}

const middleOf = (row) => ((row ? row.index : 0) + 0.5) * ROW_HEIGHT;
const indentOf = (row) => Math.min(row ? row.depth : 0, DEEPEST_INDENT) * INDENT + 8;

function branches(rows) {
  const branch = (row) => [
    svg("path", { d: `M${indentOf(row.parent)} ${middleOf(row.parent)}V${middleOf(row)}H${indentOf(row)}` }),
    svg("circle", { cx: indentOf(row), cy: middleOf(row), r: 3 }),
  ];
  const root = svg("rect", { x: 3, y: middleOf(null) - 5, width: 10, height: 10, rx: 2 });
  return svg("svg.branches", { "aria-hidden": "true" }, rows.map(branch), root);
}

function arc([a, b]) {
  const reach = Math.min(ARC_ROOM, 14 + 8 * Math.abs(a.index - b.index));
  const path = svg("path", { d: `M4 ${middleOf(a)}C${reach} ${middleOf(a)} ${reach} ${middleOf(b)} 4 ${middleOf(b)}` });
  return [path, [a, b].map((row) => svg("circle", { cx: 4, cy: middleOf(row), r: 3 }))];
}

function origin(item) {
  const inside = item.made_in && h("span.place", { title: item.made_in.file }, `in ${briefPlace(item.made_in)}`);
  return [h("code", operation(item.made_by) || "first seen"), placeLabel(item.made_at), inside];
}

function holders(view) {
  return (view.holders || []).map((name) => h("code.chip.holder", { title: `The program holds it as ${name}` }, name));
}

function folded(item) {
  return (
    item.count > 1 && h("span.chip", { title: `${number(item.count)} made at this place` }, `×${number(item.count)}`)
  );
}

function twinRows(storage) {
  return storage.twins.map(({ storage: id, start }) => {
    const twin = storageById.get(id);
    const name = twin
      ? h("a", { href: twin.address }, `${size(twin.bytes)} storage, `, origin(twin))
      : "a storage left out";
    const distance = start
      ? `${count(Math.abs(start), "byte")} ${start < 0 ? "earlier" : "later"}`
      : "at the same byte";
    return h("p.twin", h("b", "≡ Twin over the same memory"), name, h("span.hint", `begins ${distance}`));
  });
}

export class AliasGraph {
  // `selection` holds the views that the memory picture shows: `lane(view)`, `toggle(view)`, `isFull()`.
  constructor(storage, selection) {
    Object.assign(this, { storage, selection, rows: treeRows(storage), focus: null });
    const byId = new Map(this.rows.map((row) => [row.view.id, row]));
    this.links = storage.links.map((ids) => ids.map((id) => byId.get(id))).filter(([a, b]) => a && b && a !== b);
    this.unexpected = this.links.filter(([a, b]) => !related(a, b));
    this.element = h("div.flow");
    this.draw();
  }

  relation(row, partners) {
    const { links_complete: complete } = this.storage;
    if (row === this.focus) return h("span.relation", "chosen");
    if (partners.has(row) && this.storage.count > 1) return h("span.relation.sharing", "◐ layouts meet");
    if (partners.has(row))
      return h("span.relation.sharing", this.focus ? "● shares bytes" : "● overlaps another branch");
    if (!complete) return h("span.relation", this.focus && "? not known");
    const others = this.focus ? [this.focus] : this.rows.filter((other) => !related(row, other));
    if (others.length === 0) return h("span.relation");
    // Links compare the first instance of each node, and later ones may lie elsewhere.
    if ([row, ...others].some(({ view }) => view.layouts_vary))
      return h("span.relation", "? apart at first; layouts vary");
    const apart = this.storage.count > 1 ? "○ no shared byte" : "○ same storage, no shared byte";
    return h("span.relation", this.focus ? apart : "○ clear of other branches");
  }

  drawRow(row, partners) {
    const { view } = row;
    const lane = this.selection.lane(view);
    const change = (action, selector) => () => {
      const { scrollTop, scrollLeft } = this.element.firstChild;
      action();
      this.draw();
      this.element.firstChild.scrollTo(scrollLeft, scrollTop);
      this.element.querySelectorAll(selector)[row.index - 1].focus();
    };
    const choose = change(() => (this.focus = this.focus === row ? null : row), ".node");
    const box = h("input", { type: "checkbox", "aria-label": `Show ${shape(view)} in the memory picture` });
    Object.assign(box, { checked: Boolean(lane), disabled: !lane && this.selection.isFull() });
    box.addEventListener(
      "change",
      change(() => this.selection.toggle(view), "input"),
    );
    return h(
      "div.graph-row",
      h("span.edge", { style: { "padding-left": `${indentOf(row) + 10}px` } }, origin(view)),
      h("label", box, lane && letterBadge(lane)),
      h(
        "span.target",
        button([view.label && h("b", view.label, " "), shape(view)], choose, {
          class: "node",
          title: geometry(view) + (view.layouts_vary ? " (the first of several layouts)" : ""),
          "aria-pressed": String(row === this.focus),
        }),
        holders(view),
        folded(view),
        view.writes.length > 0 && h("span.chip.written", "written"),
      ),
      this.relation(row, partners),
    );
  }

  draw() {
    const { storage, rows, focus } = this;
    const links = focus ? this.links.filter((link) => link.includes(focus)) : this.unexpected;
    const partners = new Set(links.flat());
    const drawn = focus || links.length <= MOST_ARCS ? links : [];
    const root = h(
      "div.graph-row",
      h("span.edge", { style: { "padding-left": "22px" } }, origin(storage)),
      h("span"),
      h("span.target", h("b", `${size(storage.bytes)} storage`), folded(storage)),
    );
    const arcs = svg("svg.arcs", { "aria-hidden": "true" }, drawn.map(arc));
    const meet = storage.count > 1 ? "whose layouts meet" : "that share bytes";
    const style = { "--row": `${ROW_HEIGHT}px`, "--arcs": `${ARC_ROOM}px` };
    replaceContent(
      this.element,
      h(
        "div.graph-scroller",
        h(
          "div.graph",
          { style },
          root,
          rows.map((row) => this.drawRow(row, partners)),
          branches(rows),
          arcs,
        ),
      ),
      twinRows(storage),
      h(
        "p.hint",
        focus
          ? `Arcs join views ${meet}, starting from the chosen one.`
          : `Arcs join views ${meet} though neither was made from the other. Click a view for all its arcs.`,
        storage.count > 1 && ` The views may come from different ones of the ${number(storage.count)} storages.`,
      ),
      drawn.length < links.length &&
        notice(`${count(links.length, "arc")} are too many to draw at once: click a view.`),
      !storage.links_complete &&
        rows.length > 1 &&
        notice("Not every pair was tested, so a missing arc proves nothing."),
      storage.views_left_out > 0 && notice(`${count(storage.views_left_out, "more view")} left out.`),
    );
  }
}
