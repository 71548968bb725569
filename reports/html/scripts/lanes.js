// The streams of a finding as lanes: each access on its stream, and each wait as an arrow into the stream that waits.

import { h } from "report/dom.js";
import { operation } from "report/format.js";
import { card, placeLabel } from "report/widgets.js";

function streamsOf(steps) {
  return [...new Set(steps.flatMap((step) => [step.stream, step.waits_for]).filter(Boolean))];
}

// A lane takes two rows of the grid, so that an arrow can run from the middle of one to the middle of another.
function arrow(streams, column, from, to, kind) {
  const [top, bottom] = [from, to].map((stream) => streams.indexOf(stream)).sort((a, b) => a - b);
  return h("div.wait-arrow", {
    class: `${kind} ${streams[top] === to ? "up" : "down"}`,
    title: `${to} ${kind === "missing" ? "does not wait" : "waits"} for ${from}`,
    style: { "grid-column": String(column), "grid-row": `${2 * top + 2} / ${2 * bottom + 2}` },
  });
}

export function lanesCard(story) {
  const steps = story.filter((step) => step.stream);
  const [earlier, later] = steps.filter((step) => step.action !== "wait");
  if (!later) return null;
  const streams = streamsOf(steps);
  const cell = (stream, column) => ({
    style: { "grid-column": String(column), "grid-row": `${2 * streams.indexOf(stream) + 1} / span 2` },
  });
  const columns = steps.flatMap((step) => (step === later ? [null, step] : [step]));
  const draw = (step, i) => {
    if (!step)
      return [
        arrow(streams, i + 2, earlier.stream, later.stream, "missing"),
        h("div.stream-step.missing", cell(later.stream, i + 2), h("b", "no wait")),
      ];
    const isWait = step.action === "wait";
    return [
      isWait && step.waits_for && arrow(streams, i + 2, step.waits_for, step.stream, "made"),
      h(
        "div.stream-step",
        { class: isWait ? "made" : `role-${step.action}`, title: step.text },
        cell(step.stream, i + 2),
        h("b", isWait ? "waits" : `${operation(step.operation)} ${step.action}s`),
        placeLabel(step.location),
      ),
    ];
  };
  const lanes = streams.map((stream) => [
    h("div.stream-name", cell(stream, 1), stream),
    h("div.stream-line", cell(stream, `2 / span ${columns.length}`)),
  ]);
  return card(
    "The streams",
    "From left to right in the order in which the program queued them. Only a wait orders two streams.",
    h("div.scroller", h("div.streams", lanes, columns.map(draw))),
  );
}
