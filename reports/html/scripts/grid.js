// One view in its own shape. The last two dimensions are rows and columns, and the others make panels.
// Where there are too many elements a cell stands for a box of them, and choosing it zooms into that box.

import { NO, UNDECIDED, YES, meets } from "report/bytes.js";
import { h, replaceContent } from "report/dom.js";
import { boxName, count, geometry, operation, range, shape } from "report/format.js";
import { bytesOf, elementCount, slice, wholeBox, withRange } from "report/layout.js";
import { amountOfBoxShared } from "report/scene.js";
import { button, letterBadge, placeLabel, useChip } from "report/widgets.js";

const MOST_PANELS = 4;
const PANEL_CELLS = 8;
const LINE_CELLS = 12;
const MOST_WRAPPED_CELLS = LINE_CELLS * LINE_CELLS;
const LONGEST_NUMBERED_OFFSET = 9999;

function split([from, to], most) {
  const step = Math.ceil((to - from) / most);
  const parts = [];
  for (let start = from; start < to; start += step) parts.push([start, Math.min(to, start + step)]);
  return parts;
}

// A single dimension wraps like text.
function wrapped(box, dimension) {
  const parts = split(box[dimension], MOST_WRAPPED_CELLS);
  const lines = split([0, parts.length], Math.ceil(parts.length / LINE_CELLS)).map((line) => parts.slice(...line));
  const heads = lines[0].map(([from]) => (lines.length > 1 ? `+${from - parts[0][0]}` : `${from}`));
  const row = (line) => ({
    head: lines.length > 1 && `${line[0][0]}`,
    boxes: line.map((part) => withRange(box, dimension, part)),
  });
  return { box, heads, rows: lines.map(row) };
}

function tabulated(box, rowDimension, columnDimension, most) {
  const columns = split(box[columnDimension], most);
  const row = (part) => ({
    head: range(part),
    boxes: columns.map((column) => withRange(withRange(box, rowDimension, part), columnDimension, column)),
  });
  return { box, heads: columns.map(([from]) => `${from}`), rows: split(box[rowDimension], most).map(row) };
}

// The panels of a box: [{box, heads, rows: [{head, boxes}]}]. Dimensions with one index left need no room.
function arrange(box) {
  const open = box.map((_, d) => d).filter((d) => box[d][1] - box[d][0] > 1);
  if (open.length === 0) return [{ box, heads: [""], rows: [{ boxes: [box] }] }];
  if (open.length === 1) return [wrapped(box, open[0])];
  let panels = [box];
  for (const d of open.slice(0, -2)) {
    const parts = split(box[d], Math.floor(MOST_PANELS / panels.length));
    panels = panels.flatMap((panel) => parts.map((part) => withRange(panel, d, part)));
  }
  return panels.map((panel) => tabulated(panel, ...open.slice(-2), panels.length > 1 ? PANEL_CELLS : LINE_CELLS));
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
    this.footer = h("div.hint.grid-footer");
    const origin =
      view.madeAt &&
      h(
        "small",
        view.madeBy ? ["made by ", h("code", operation(view.madeBy)), " at "] : "first seen at ",
        placeLabel(view.madeAt),
      );
    const caption = h(
      "figcaption",
      h("div", letterBadge(view), h("b", view.title), useChip(view)),
      h("code", shape(view.layout)),
      h("small", geometry(view.ownLayout), view.home && `, in ${view.home}`),
      origin,
    );
    this.element = h("figure.grid", { class: `role-${view.role}` }, caption, this.panels, this.footer);
    this.draw();
  }

  draw() {
    const { layout } = this.view;
    const box = this.trail[this.trail.length - 1];
    this.cells = [];
    this.cursor = 0;
    if (elementCount(box) === 0) {
      replaceContent(this.panels, h("p.hint", "No elements, so no bytes."));
      return;
    }
    const panels = arrange(box);
    const boxes = panels.flatMap((panel) => panel.rows.flatMap((row) => row.boxes));
    const summarised = boxes.length < elementCount(box);
    this.width = panels[0].heads.length;
    this.numbered = !summarised && bytesOf(slice(layout, box)).end <= LONGEST_NUMBERED_OFFSET;
    replaceContent(
      this.panels,
      panels.map((panel) => this.drawPanel(panel, panels.length > 1)),
    );
    replaceContent(
      this.footer,
      this.trail.length > 1 && [h("code", boxName(this.view, box)), button("Zoom out", () => this.zoomOut())],
      summarised && h("span", `${count(elementCount(boxes[0]), "element")} a cell: click to zoom.`),
      this.numbered && h("span", "Each element shows its first byte."),
    );
    this.light(this.lit);
  }

  drawPanel({ box, heads, rows }, titled) {
    // Long indices do not fit above every column.
    const every = Math.ceil(heads[heads.length - 1].length / (this.numbered ? 4 : 2));
    const cells = h(
      "div.cells",
      { class: this.numbered && "numbered", style: { "--columns": heads.length } },
      h("span"),
      heads.map((head, i) => h("span.column-head", i % every === 0 && head)),
      rows.map(({ head, boxes }) => [h("span.row-head", head), boxes.map((cell) => this.drawCell(cell))]),
    );
    return h("div.panel", titled && h("code", boxName(this.view, box)), cells);
  }

  drawCell(box) {
    const part = slice(this.view.layout, box);
    const shared = amountOfBoxShared(this.view, box);
    const index = this.cells.length;
    const element = h("span.cell", this.numbered && h("span", part.offset), {
      class: shared !== "none" && `shared ${shared}`,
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
    this.point(bytes, boxName(this.view, box), { view: this.view, box });
  }

  zoomIn(box) {
    if (elementCount(box) === 1) return;
    this.trail.push(box);
    this.draw();
  }

  isSummarised() {
    return this.cells.some(({ box }) => elementCount(box) > 1);
  }

  // Zooms until single elements show, the first one that reaches `bytes` among them.
  zoomTo(bytes) {
    this.trail.length = 1;
    this.draw();
    while (this.isSummarised()) {
      const cell = this.cells.find((candidate) => meets(candidate.bytes, bytes) === YES);
      if (!cell || elementCount(cell.box) === 1) return;
      this.zoomIn(cell.box);
    }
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
