// One view in its own shape. The last two dimensions are rows and columns, and the others make panels.
// Where there are too many elements a cell stands for a box of them, and choosing it zooms into that box.

import { NO, UNDECIDED, YES, meets } from "report/bytes.js";
import { h, replaceContent } from "report/dom.js";
import { count, geometry, operation, range, shape, subscript } from "report/format.js";
import { bytesOf, elementCount, slice, wholeBox, withRange } from "report/layout.js";
import { boxShared } from "report/scene.js";
import { button, letterBadge, placeLabel } from "report/widgets.js";

const MOST_PANELS = 4;
const LONGEST_NUMBERED_OFFSET = 9999;

function split([from, to], most) {
  const step = Math.ceil((to - from) / most);
  const parts = [];
  for (let start = from; start < to; start += step) parts.push([start, Math.min(to, start + step)]);
  return parts;
}

// Which dimensions become columns, rows and panels. Those that have one index left need no room.
function arrange(box) {
  const open = box.map((_, d) => d).filter((d) => box[d][1] - box[d][0] > 1);
  const [column, row] = [open.pop(), open.pop()];
  let panels = [box];
  for (const d of open) {
    const parts = split(box[d], Math.floor(MOST_PANELS / panels.length));
    panels = panels.flatMap((panel) => parts.map((part) => withRange(panel, d, part)));
  }
  const most = panels.length > 1 ? 8 : 12;
  const along = (d) => (d === undefined ? [null] : split(box[d], most));
  return { panels, column, row, columns: along(column), rows: along(row) };
}

export class Grid {
  constructor(view, point) {
    Object.assign(this, { view, point, trail: [wholeBox(view.layout)], cells: [], cursor: 0, lit: null });
    this.panels = h("div.panels", {
      tabindex: 0,
      role: "group",
      "aria-label": `Elements of ${view.letter}. The arrow keys move, Enter zooms in, Escape zooms out.`,
      onkeydown: (event) => this.press(event),
      onpointerleave: () => point(null),
      onblur: () => point(null),
    });
    this.footer = h("div.hint");
    const origin =
      view.madeAt &&
      h("small", view.madeBy ? `made by ${operation(view.madeBy)} at ` : "first seen at ", placeLabel(view.madeAt));
    const caption = h(
      "figcaption",
      h("div", letterBadge(view), h("b", view.title), h("code", shape(view.layout))),
      h("small", geometry(view.layout)),
      origin,
    );
    this.element = h("figure.grid", { class: `role-${view.role}` }, caption, this.panels, this.footer);
    this.draw();
  }

  draw() {
    const { layout, letter } = this.view;
    const box = this.trail[this.trail.length - 1];
    this.cells = [];
    this.cursor = 0;
    if (elementCount(box) === 0) {
      replaceContent(this.panels, h("p.hint", "No elements, so no bytes."));
      return;
    }
    const plan = arrange(box);
    this.width = plan.columns.length;
    this.summarised = plan.panels.length * plan.rows.length * plan.columns.length < elementCount(box);
    this.numbered = !this.summarised && bytesOf(slice(layout, box)).end <= LONGEST_NUMBERED_OFFSET;
    replaceContent(
      this.panels,
      plan.panels.map((panel) => this.drawPanel(panel, plan)),
    );
    replaceContent(
      this.footer,
      this.trail.length > 1 && [
        button("Zoom out", () => this.zoomOut()),
        ` ${letter}${subscript(box, layout.sizes)}. `,
      ],
      this.summarised && `A cell holds up to ${count(elementCount(this.cells[0].box), "element")}. Click to zoom.`,
      this.numbered && "Each element shows its first byte.",
    );
    this.light(this.lit);
  }

  drawPanel(panel, { panels, column, row, columns, rows }) {
    const narrowed = (box, dimension, part) => (part ? withRange(box, dimension, part) : box);
    // Long indices do not fit above every column.
    const every = columns[0] && columns[columns.length - 1][0] > 999 ? 4 : 1;
    const heads = columns.map((part, i) => h("span.column-head", part && i % every === 0 && `${part[0]}`));
    const lines = rows.map((rowPart) => [
      h("span.row-head", rowPart && range(rowPart)),
      columns.map((part) => this.drawCell(narrowed(narrowed(panel, row, rowPart), column, part))),
    ]);
    const title = panels.length > 1 && h("code", this.view.letter + subscript(panel, this.view.layout.sizes));
    const cells = h("div.cells", { class: this.numbered && "numbered", style: { "--columns": columns.length } });
    return h("div.panel", title, replaceContent(cells, h("span"), heads, lines));
  }

  drawCell(box) {
    const part = slice(this.view.layout, box);
    const certain = elementCount(box) === 1 ? "shared all" : "shared some";
    const sharing = { [NO]: "", [UNDECIDED]: "shared undecided", [YES]: certain }[boxShared(this.view, box)];
    const index = this.cells.length;
    const element = h("span.cell", this.numbered && h("span", part.offset), {
      class: sharing,
      "data-box": box.map(range).join(","),
      onpointerenter: () => this.moveTo(index),
      onclick: () => this.zoomIn(box),
    });
    this.cells.push({ box, element, bytes: bytesOf(part) });
    return element;
  }

  moveTo(index) {
    this.cursor = Math.max(0, Math.min(this.cells.length - 1, index));
    const { box, bytes } = this.cells[this.cursor];
    this.point(bytes, this.view.letter + subscript(box, this.view.layout.sizes), { view: this.view, box });
  }

  zoomIn(box) {
    if (elementCount(box) === 1) return;
    this.trail.push(box);
    this.draw();
  }

  zoomOut() {
    if (this.trail.length === 1) return;
    this.trail.pop();
    this.draw();
    this.panels.focus({ preventScroll: true });
  }

  press(event) {
    if (this.cells.length === 0 || event.altKey) return;
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.width, ArrowDown: this.width }[event.key];
    if (event.key === "Enter") this.zoomIn(this.cells[this.cursor].box);
    else if (event.key === "Escape") this.zoomOut();
    else if (!move) return;
    event.preventDefault();
    this.moveTo(this.cursor + (move || 0));
  }

  light(bytes) {
    this.lit = bytes;
    for (const cell of this.cells) {
      const answer = bytes ? meets(cell.bytes, bytes) : NO;
      cell.element.classList.toggle("lit", answer === YES);
      cell.element.classList.toggle("perhaps-lit", answer === UNDECIDED);
    }
  }
}
