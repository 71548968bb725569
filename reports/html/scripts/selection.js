// Which of a storage's views its memory picture shows.

import { h } from "report/dom.js";
import { letter, nameOf, number, operation } from "report/format.js";
import { treeRows } from "report/graph.js";
import { bytesOf, isDrawable } from "report/layout.js";
import { memoryPicture } from "report/picture.js";
import { storageById } from "report/result.js";
import { MOST_VIEWS } from "report/scene.js";
import { notice } from "report/widgets.js";

const VIEWS_AT_FIRST = 5;
const MOST_TWINS = 3;

// Views that only reshape one another have the same footprint.
export function footprint(view) {
  if (!isDrawable(view)) return "";
  const { start, run, steps } = bytesOf(view);
  return [start, run, ...steps.map(({ stride, count: repeats }) => `${stride}x${repeats}`)].join();
}

// The views that tell most: those in findings, then written ones, and one for each footprint before any repeats one.
function tellingViews(storage) {
  const accused = new Set(storage.findings.flatMap((finding) => finding.views.map((view) => view.node)));
  const weight = (view) => 4 * accused.has(view.id) + 2 * Boolean(nameOf(view)) + (view.writes.length > 0);
  const ranked = [...storage.views].sort((a, b) => weight(b) - weight(a));
  const footprints = ranked.map(footprint);
  const distinct = ranked.filter((view, i) => accused.has(view.id) || footprints.indexOf(footprints[i]) === i);
  return (distinct.length > 1 ? distinct : ranked.slice(0, 3)).slice(0, VIEWS_AT_FIRST);
}

function laneOf(view, index, start = 0, owner = "") {
  return {
    layout: view,
    start,
    letter: letter(index),
    role: view.writes.length ? "write" : "read",
    title: `${nameOf(view) || operation(view.made_by) || "view"}${owner}`,
    use: view.writes.length > 0 && "written",
    madeBy: view.made_by,
    madeAt: view.made_at,
  };
}

// Other storages over the same memory, each with its most telling view.
function twinsOf(storage) {
  const known = storage.twins.filter((twin) => storageById.has(twin.storage)).slice(0, MOST_TWINS);
  return known.map(({ storage: id, start }, i) => {
    const twin = storageById.get(id);
    return { start, bytes: twin.bytes, title: `twin ${i + 1}`, view: tellingViews(twin)[0] };
  });
}

export class Selection {
  constructor(storage, changed = () => {}) {
    Object.assign(this, { storage, changed, views: new Set(tellingViews(storage)) });
    this.assignLanes();
  }

  assignLanes() {
    const { storage } = this;
    const views = treeRows(storage)
      .map((row) => row.view)
      .filter((view) => this.views.has(view));
    const largest = Math.max(...views.filter(isDrawable).map((view) => bytesOf(view).end));
    // Instances of one node may differ in size, and the layouts are those of the first.
    const bytes = storage.bytes_vary ? Math.min(storage.bytes, largest) : storage.bytes;
    const fills = (view) => isDrawable(view) && bytesOf(view).start === 0 && bytesOf(view).run >= bytes;
    const parts = views.filter((view) => !fills(view)).length;
    const isBackdrop = (view) => parts > 1 && storage.twins.length === 0 && fills(view);
    this.lanes = new Map(views.map((view, i) => [view, { ...laneOf(view, i), backdrop: isBackdrop(view) }]));
  }

  lane(view) {
    return this.lanes.get(view);
  }

  isFull() {
    return this.views.size >= MOST_VIEWS;
  }

  toggle(view) {
    if (!this.views.delete(view)) this.views.add(view);
    this.assignLanes();
    this.changed();
  }

  picture() {
    const { storage } = this;
    if (this.views.size === 0) return h("p.hint", "No view to draw.");
    const whole = { start: 0, bytes: storage.bytes, title: "storage" };
    const twins = twinsOf(storage);
    const lanes = [...this.lanes.values()];
    for (const { view, start, title } of twins) if (view) lanes.push(laneOf(view, lanes.length, start, ` of ${title}`));
    const varies = storage.bytes_vary || [...this.views].some((view) => view.layouts_vary);
    return [
      storage.count > 1 &&
        lanes.length > 1 &&
        notice(
          `This place made ${number(storage.count)} storages, drawn here as one. The views may come from different ` +
            "ones: stripes show where their layouts meet, not that they shared bytes.",
        ),
      varies &&
        notice(
          "These varied from one time to the next: each view is drawn as it was first, the storage at its largest.",
        ),
      memoryPicture([{ ...whole, folded: storage.count > 1 }, ...twins], lanes),
    ];
  }
}
