// The memory picture: strips and grids of one scene, joined so that pointing at bytes in one lights them in all.

import { byteSet } from "report/bytes.js";
import { h, replaceContent } from "report/dom.js";
import { boxName, byteRange } from "report/format.js";
import { Grid } from "report/grid.js";
import { elementCount, elementMeeting, isDrawable } from "report/layout.js";
import { makeScene } from "report/scene.js";
import { Strip, isSummarised } from "report/strip.js";
import { button, notice } from "report/widgets.js";

const CLOSE_UP_GRAINS = 64;
const CLOSE_UP_PERIODS = 4;

// Where a summarised strip hides most: round the witness, else a few periods of a view that has gaps.
function closeUp(scene, witnessByte) {
  if (witnessByte !== undefined) {
    const half = (CLOSE_UP_GRAINS / 2) * scene.grain;
    return { title: "Close-up of the marked byte", window: [witnessByte - half, witnessByte + half] };
  }
  const gapped = scene.views.map((view) => view.bytes).find((set) => set.steps.length > 0);
  if (!gapped) return null;
  const length = CLOSE_UP_PERIODS * gapped.steps[gapped.steps.length - 1].stride;
  if (4 * length > scene.to - scene.from) return null;
  const start = gapped.start - scene.from < length / CLOSE_UP_PERIODS ? scene.from : gapped.start;
  return { title: "Close-up of the pattern", window: [start, start + length] };
}

function elementsAt(view, bytes, pointed) {
  const name = (box) => boxName(view, box);
  const first = elementMeeting(view.layout, bytes);
  if (!first) return [];
  const last = elementMeeting(view.layout, bytes, true) || first;
  if (name(first) !== name(last)) return [`${name(first)} … ${name(last)}`];
  return pointed && pointed.view === view ? [] : [name(first)];
}

function readout(scene, bytes, words, pointed) {
  const single = pointed && elementCount(pointed.box) === 1;
  const views = scene.views.filter((view) => !pointed || single || view !== pointed.view);
  const elements = views.flatMap((view) => elementsAt(view, bytes, pointed)).map((name) => [" ", h("code", name)]);
  const subject = pointed
    ? [h("code", words), ` ${bytes.steps.length ? "lies within" : "is"} ${byteRange(bytes.start, bytes.end)}`]
    : h("b", words);
  if (elements.length === 0) return [subject, pointed ? "; no other view here reaches that." : ": no view here."];
  return [subject, pointed ? ", also reached by" : ": reached by", elements];
}

function legend(scene, marked) {
  const entry = (classes, text) => h("li", h("span.swatch", h("i", { class: classes })), text);
  const backdrops = scene.views.filter((view) => view.backdrop).map((view) => view.letter);
  const striped = scene.views.some((view) => view.mayOverlapItself) ? "reached twice or more" : "shared";
  return h(
    "ul.legend",
    entry("touched all", "bytes of the view"),
    scene.pairs.length > 0 && entry("shared all", scene.folded ? "layouts meet" : striped),
    h(
      "li.when-some",
      h("span.swatch", h("i.touched.some")),
      scene.pairs.length > 0 && h("span.swatch", h("i.shared.some")),
      "in at least one of the bytes there",
    ),
    h("li.when-undecided", h("span.swatch", h("i.undecided")), "too hard to decide at this zoom"),
    entry("beam", marked ? "the marked byte, or what you point at" : "what you point at"),
    backdrops.length > 0 &&
      h("li", `Not marked: every view also lies within ${backdrops.join(" and ")}, the whole storage.`),
  );
}

// `storages` and `views` are those of makeScene. `witnessByte` is lit while the reader points at nothing.
export function memoryPicture(storages, views, witnessByte) {
  const asLayout = ({ start, bytes }) => ({ offset: start, itemsize: bytes, sizes: [], strides: [] });
  if (![...storages.map(asLayout), ...views.map((view) => view.layout)].every(isDrawable)) {
    return notice("No picture: a layout is malformed or reaches beyond a pebibyte.");
  }
  const scene = makeScene(storages, views);
  const status = h("p", { "aria-live": "polite" });
  const parts = [];
  const point = (bytes, words, pointed) => {
    if (!bytes && witnessByte !== undefined) {
      [bytes, words] = [byteSet(witnessByte, 1), `Marked ${byteRange(witnessByte, witnessByte + 1)}`];
    }
    parts.forEach((part) => part.light(bytes));
    replaceContent(
      status,
      bytes ? readout(scene, bytes, words, pointed) : "Point at the picture to see which elements lie there.",
    );
  };
  const detail = isSummarised(scene) && closeUp(scene, witnessByte);
  const strips = [new Strip(scene, "In memory", [scene.from, scene.to], point)];
  if (detail) strips.push(new Strip(scene, detail.title, detail.window, point));
  const grids = scene.views.map((view) => new Grid(view, point));
  parts.push(...strips, ...grids);
  point(null);
  const canZoom = witnessByte !== undefined && grids.some((grid) => grid.isSummarised());
  const zoomGrids = () => grids.forEach((grid) => grid.zoomTo(byteSet(witnessByte, 1)));
  return h(
    "div.picture",
    strips.map((strip) => strip.element),
    legend(scene, witnessByte !== undefined),
    h("div.readout", status, canZoom && button("Zoom the grids to the marked byte", zoomGrids)),
    h(
      "div.grids",
      grids.map((grid) => grid.element),
    ),
  );
}
