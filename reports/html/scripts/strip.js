// Memory as a strip: a lane for each storage and view, and one for the bytes that they share.
// A column is one grain where that fits, else a range of bytes of which it says "all", "some" or "none", exactly.

import { NO, byteSet, meets } from "report/bytes.js";
import { h, percent, replaceContent } from "report/dom.js";
import { byteRange, offset, shape, size } from "report/format.js";
import { amountShared, amountTouched } from "report/scene.js";
import { button, letterBadge, useChip } from "report/widgets.js";

const MOST_COLUMNS = 256;
const MOST_RULED_COLUMNS = 128;
const FEWEST_COLUMNS = 8;
const CLICK_ZOOM = 8;

// A width that goes with the scene's blocks keeps columns from straddling the edges of a pattern, which would blur it.
function columnWidth({ block, grain }, length) {
  if (length <= grain * MOST_COLUMNS) return grain;
  let width = block;
  while (width % (2 * grain) === 0) width /= 2;
  if (width * MOST_RULED_COLUMNS > length) width = grain;
  while (length > width * MOST_COLUMNS) width *= 2;
  return width;
}

function columnsOf(scene, [from, to]) {
  const width = columnWidth(scene, to - from);
  const columns = [];
  for (let start = from; start < to; start += width) columns.push([start, Math.min(to, start + width)]);
  return columns;
}

function fitted(scene, from, length) {
  const grains = Math.max(FEWEST_COLUMNS, Math.ceil(length / scene.grain));
  const span = Math.min(scene.to - scene.from, grains * scene.grain);
  const aligned = scene.from + Math.floor((from - scene.from) / scene.grain) * scene.grain;
  const start = Math.max(scene.from, Math.min(scene.to - span, aligned));
  return [start, start + span];
}

export function isSummarised(scene) {
  return scene.to - scene.from > scene.grain * MOST_COLUMNS;
}

export class Strip {
  // `point(bytes, words)` is told what the reader points at, and `point(null)` when that ends.
  constructor(scene, title, [from, to], point) {
    Object.assign(this, { scene, point, home: fitted(scene, from, to - from), lit: null, dragFrom: null });
    this.caption = h("span.hint");
    this.lanes = h("div.lanes", { tabindex: 0, role: "group", onkeydown: (event) => this.press(event) });
    this.lanes.setAttribute("aria-label", `${title}. Plus and minus zoom, the arrow keys move, 0 resets.`);
    const controls = [
      button("←", () => this.pan(-1), { "aria-label": "Move left" }),
      button("→", () => this.pan(1), { "aria-label": "Move right" }),
      button("−", () => this.zoom(1 / 4), { "aria-label": "Zoom out" }),
      button("+", () => this.zoom(4), { "aria-label": "Zoom in" }),
      button("Reset", () => this.show(this.home)),
    ];
    this.element = h(
      "div.strip",
      h("div.toolbar", h("h4", title), this.caption, h("span.group", controls)),
      this.lanes,
    );
    this.show(this.home);
  }

  zoom(factor, centre = (this.window[0] + this.window[1]) / 2) {
    const length = (this.window[1] - this.window[0]) / factor;
    this.show(fitted(this.scene, centre - length / 2, length));
  }

  pan(direction) {
    const length = this.window[1] - this.window[0];
    this.show(fitted(this.scene, this.window[0] + (direction * length) / 2, length));
  }

  press(event) {
    const action = {
      ArrowLeft: () => this.pan(-1),
      ArrowRight: () => this.pan(1),
      "+": () => this.zoom(4),
      "=": () => this.zoom(4),
      "-": () => this.zoom(1 / 4),
      0: () => this.show(this.home),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  position(from, to) {
    const length = this.window[1] - this.window[0];
    return { left: percent((from - this.window[0]) / length), width: percent((to - from) / length) };
  }

  // One element for each stretch of neighbouring columns with the same amount.
  stretches(kind, amounts) {
    const elements = [];
    for (let first = 0, next = 1; first < amounts.length; first = next++) {
      while (amounts[next] === amounts[first]) next++;
      if (amounts[first] === "none") continue;
      const [from, to] = [this.columns[first][0], this.columns[next - 1][1]];
      const data = { "data-from": from, "data-to": to, style: this.position(from, to) };
      elements.push(h("i", { class: `${kind} ${amounts[first]}` }, data));
    }
    return elements;
  }

  touched(set) {
    return this.stretches(
      "touched",
      this.columns.map(([from, to]) => amountTouched(set, from, to)),
    );
  }

  show(window) {
    const { scene } = this;
    this.window = window;
    this.columns = columnsOf(scene, window);
    const shared = this.columns.map(([from, to]) => amountShared(scene, from, to));
    const lane = (classes, label, ...marks) => [h("div.lane-name", label), h("div.track", { class: classes }, marks)];
    const viewLane = (view, i) =>
      lane(
        `role-${view.backdrop ? "storage" : view.role}`,
        [
          letterBadge(view),
          h("span", h("b", view.title), h("small", shape(view.layout)), { title: view.title }),
          useChip(view),
        ],
        this.touched(view.bytes),
        this.stretches(
          "shared",
          shared.map((column) => column.byView[i]),
        ),
      );
    const total = this.stretches(
      "shared",
      shared.map((column) => column.total),
    );
    this.overlay = this.makeOverlay();
    replaceContent(
      this.lanes,
      scene.storages.map(({ title, bytes }) =>
        lane("thin role-storage", h("span", title, h("small", ` · ${size(bytes.run)}`)), this.touched(bytes)),
      ),
      scene.views.map(viewLane),
      (scene.views.length > 1 || scene.pairs.length > 0) &&
        lane(
          "thin total",
          h("b", scene.folded ? "layouts meet" : "shared bytes"),
          total.length
            ? total
            : h("small", scene.views.some((view) => view.backdrop) ? "none between the parts" : "none here"),
        ),
      h("div.lane-name", h("small", "byte")),
      this.axis(),
      this.overlay,
    );
    this.lanes.style.setProperty("--column", this.position(...this.columns[0]).width);
    Object.assign(this.lanes.dataset, { from: window[0], to: window[1], column: this.columns[0][1] - window[0] });
    this.lanes.classList.toggle("ruled", this.columns.length <= MOST_RULED_COLUMNS);
    this.caption.textContent = this.describe();
    this.light(this.lit);
  }

  describe() {
    const [from, to] = this.window;
    const width = this.columns[0][1] - from;
    const whole = this.scene.to - this.scene.from;
    const part = to - from === whole ? size(whole) : `${size(to - from)} of ${size(whole)}`;
    if (width === this.scene.grain) return `${part}, exact: a column is ${size(width)}`;
    return `${part}, a column is ${size(width)}. Click or drag to zoom.`;
  }

  axis() {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(this.columns.length / (this.window[1] < 1e6 ? 12 : 8))));
    const starts = this.columns.filter((_, i) => i % every === 0 && i + every / 2 < this.columns.length);
    return h(
      "div.axis",
      starts.map(([from]) => h("span", { style: this.position(from, from) }, offset(from))),
    );
  }

  columnAt(event) {
    const { left, width } = this.overlay.getBoundingClientRect();
    const byte = this.window[0] + ((event.clientX - left) / width) * (this.window[1] - this.window[0]);
    return this.columns.find(([, to]) => byte < to) || this.columns[this.columns.length - 1];
  }

  // From the column where a drag began, if one did, to the column under the pointer.
  rangeAt(event) {
    const column = this.columnAt(event);
    const other = this.dragFrom || column;
    return [Math.min(column[0], other[0]), Math.max(column[1], other[1])];
  }

  makeOverlay() {
    return h("div.overlay", {
      onpointermove: (event) => {
        const [from, to] = this.rangeAt(event);
        this.point(byteSet(from, to - from), byteRange(from, to));
      },
      onpointerleave: () => this.point(null),
      onpointercancel: () => (this.dragFrom = null),
      onpointerdown: (event) => {
        if (event.button !== 0) return;
        this.dragFrom = this.columnAt(event);
        this.overlay.setPointerCapture(event.pointerId);
      },
      onpointerup: (event) => {
        if (!this.dragFrom) return;
        const [from, to] = this.rangeAt(event);
        const clicked = this.dragFrom === this.columnAt(event);
        this.dragFrom = null;
        if (!clicked) this.show(fitted(this.scene, from, to - from));
        else if (to - from > this.scene.grain) this.zoom(CLICK_ZOOM, (from + to) / 2);
      },
    });
  }

  light(bytes) {
    this.lit = bytes;
    const reached = ([from, to]) => bytes && meets(bytes, byteSet(from, to - from)) !== NO;
    replaceContent(
      this.overlay,
      this.stretches(
        "beam",
        this.columns.map((column) => (reached(column) ? "lit" : "none")),
      ),
    );
  }
}
