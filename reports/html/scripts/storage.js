// One storage: who shares it, how its views descend from each other, and who wrote to it when.

import { h, replaceContent } from "report/dom.js";
import { findingLink } from "report/findings.js";
import { briefPlace, count, nameOf, number, operation, size, sum } from "report/format.js";
import { AliasGraph } from "report/graph.js";
import { storages } from "report/result.js";
import { Selection } from "report/selection.js";
import { sourceExcerpt } from "report/source.js";
import { foldedStack } from "report/stack.js";
import { timeline, writesTable } from "report/timeline.js";
import { card, facts, placeLabel } from "report/widgets.js";

const TELLING_FRAMES = 2;
const MOST_FINDINGS = 20;

export function storageName(storage) {
  const labelled = storage.views.find(nameOf);
  return labelled ? nameOf(labelled) : operation(storage.made_by) || "storage";
}

const frameUses = new Map();
for (const frame of storages.flatMap((storage) => [...new Set(storage.stack)])) {
  frameUses.set(frame, (frameUses.get(frame) || 0) + 1);
}

// One line of the user's may run a whole model. The frames below it that fewest other storages have say which part.
export function tellingFrames(storage) {
  const ownAt = storage.stack.findIndex((frame) => frame.own);
  const below = [...new Set(storage.stack.slice(0, Math.max(0, ownAt)))].filter((frame) => !frame.frames_left_out);
  const rarest = [...below].sort((a, b) => frameUses.get(a) - frameUses.get(b)).slice(0, TELLING_FRAMES);
  const label = (frame) => h("span.place", { title: frame.file }, ` › ${briefPlace(frame)} ${frame.function || ""}`);
  return below
    .filter((frame) => rarest.includes(frame))
    .reverse()
    .map(label);
}

export function viewCount(storage) {
  return sum(storage.views, (view) => view.count) + (storage.views_left_out || 0);
}

export function writeCount(storage) {
  return sum(storage.views, (view) => sum(view.writes, (write) => write.count));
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
      h("p", tellingFrames(storage)),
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
      [storage, ...storage.views].some((node) => node.count > 1)
        ? "Events are in order, not to scale. What was made many times shows its first life, and the writes of all."
        : "Events are in order, not to scale.",
      life,
    ),
    card("Who wrote to it", null, writes),
  );
}
