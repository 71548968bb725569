// One storage: who shares it, how its views descend from each other, and who wrote to it when.

import { h, replaceContent } from "report/dom.js";
import { findingLink } from "report/findings.js";
import { count, number, operation, size, sum } from "report/format.js";
import { AliasGraph, treeRows } from "report/graph.js";
import { bytesOf, isDrawable } from "report/layout.js";
import { memoryPicture } from "report/picture.js";
import { MOST_VIEWS } from "report/scene.js";
import { sourceExcerpt } from "report/source.js";
import { foldedStack } from "report/stack.js";
import { timeline, writesTable } from "report/timeline.js";
import { card, facts, notice, placeLabel } from "report/widgets.js";

const VIEWS_AT_FIRST = 5;
const MOST_FINDINGS = 20;

export function storageName(storage) {
  const labelled = storage.views.find((view) => view.label);
  return labelled ? labelled.label : operation(storage.made_by) || "storage";
}

export function viewCount(storage) {
  return sum(storage.views, (view) => view.count) + (storage.views_left_out || 0);
}

export function writeCount(storage) {
  return sum(storage.views, (view) => sum(view.writes, (write) => write.count));
}

// Views that only reshape one another have the same footprint.
export function footprint(view) {
  if (!isDrawable(view)) return "";
  const { start, run, steps } = bytesOf(view);
  return [start, run, ...steps.map(({ stride, count: repeats }) => `${stride}x${repeats}`)].join();
}

// The views that tell most: those in findings, then written ones, and one for each footprint before any repeats one.
function tellingViews(storage) {
  const accused = new Set(storage.findings.flatMap((finding) => finding.views.map((view) => view.node)));
  const weight = (view) => 4 * accused.has(view.id) + 2 * Boolean(view.label) + (view.writes.length > 0);
  const ranked = [...storage.views].sort((a, b) => weight(b) - weight(a));
  const footprints = ranked.map(footprint);
  const distinct = ranked.filter((view, i) => accused.has(view.id) || footprints.indexOf(footprints[i]) === i);
  return (distinct.length > 1 ? distinct : ranked.slice(0, 3)).slice(0, VIEWS_AT_FIRST);
}

// The views that the memory picture shows.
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
    const lane = (view, i) => ({
      layout: view,
      letter: String.fromCharCode(65 + i),
      role: view.writes.length ? "write" : "read",
      title: `${view.writes.length ? "written: " : ""}${view.label || operation(view.made_by) || "view"}`,
      madeBy: view.made_by,
      madeAt: view.made_at,
      backdrop: parts > 1 && fills(view),
    });
    this.lanes = new Map(views.map((view, i) => [view, lane(view, i)]));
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
    const varies = storage.bytes_vary || [...this.views].some((view) => view.layouts_vary);
    return [
      varies && notice("Sizes or layouts changed from one time to the next. This is the first of each."),
      memoryPicture([whole], [...this.lanes.values()]),
    ];
  }
}

function storageFacts(storage) {
  const several = storage.count > 1;
  return facts([
    [storage.bytes_vary ? "Largest size" : "Size", size(storage.bytes)],
    ["Still reachable, at worst", storage.reachable_bytes < storage.bytes && size(storage.reachable_bytes)],
    ["Device", storage.device],
    ["Owner", storage.borrowed && "borrowed from another library"],
    ["Made", several && count(storage.count, "time")],
    ["Alive at once", several && number(storage.peak_live)],
    ["Released", several ? count(storage.released || 0, "time") : storage.released ? "yes" : "not before the end"],
    ["Views", number(viewCount(storage))],
    ["Writes", number(writeCount(storage))],
    ["Process", storage.pid],
  ]);
}

export function storagePage(storage) {
  const [picture, life, writes] = [h("div.flow"), h("div.flow"), h("div.flow")];
  const draw = () => {
    replaceContent(picture, selection.picture());
    replaceContent(life, timeline(storage, selection));
    replaceContent(writes, writesTable(storage, selection));
  };
  const selection = new Selection(storage, draw);
  draw();
  return h(
    "article.page",
    h(
      "header",
      h("p.kicker", h("a", { href: "#storages" }, "← All storages")),
      h("h2", `${size(storage.bytes)} storage: `, h("code", storageName(storage)), " at ", placeLabel(storage.made_at)),
    ),
    h("section.card", storageFacts(storage), sourceExcerpt(storage.made_at), foldedStack(storage.stack)),
    storage.findings.length > 0 &&
      card(
        count(storage.findings.length, "finding"),
        null,
        storage.findings.slice(0, MOST_FINDINGS).map((f) => findingLink(f)),
      ),
    card(
      "Alias graph",
      "Each view hangs under the one it was made from. Tick a view to draw it in the picture below.",
      new AliasGraph(storage, selection).element,
    ),
    card("The memory", "Which bytes each ticked view reaches.", picture),
    card(
      "Timeline",
      storage.count > 1
        ? "Lifetimes are those of the first instance. Events are in order, not to scale."
        : "Events are in order, not to scale.",
      life,
    ),
    card("Who wrote to it", null, writes),
  );
}
