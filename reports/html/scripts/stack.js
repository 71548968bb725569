// A call stack, innermost first, with each stretch of framework frames folded.

import { h } from "report/dom.js";
import { count } from "report/format.js";
import { placeLabel } from "report/widgets.js";

function frameRow(frame) {
  if (frame.frames_left_out) return h("div.frame", `… ${count(frame.frames_left_out, "frame")} left out`);
  return h("div.frame", { class: frame.own && "own" }, h("code", frame.function || "?"), placeLabel(frame));
}

export function stackList(stack) {
  const stretches = [];
  for (const frame of stack) {
    const last = stretches[stretches.length - 1];
    const folds = !frame.own && !frame.frames_left_out;
    if (last && last.folds && folds) last.frames.push(frame);
    else stretches.push({ folds, frames: [frame] });
  }
  const render = ({ folds, frames }) =>
    folds
      ? h("details.folded", h("summary", count(frames.length, "framework frame")), frames.map(frameRow))
      : frames.map(frameRow);
  return h("div.stack", stretches.map(render));
}

// A stack of one frame says no more than its location.
export function foldedStack(stack) {
  return stack && stack.length > 1 && h("details", h("summary", "Call stack"), stackList(stack));
}
