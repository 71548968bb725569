// A storage's life: its allocation, its views, the writes through them, and its release.
// Events are spaced evenly in their order, since a million operations may lie between two of them.

import { h, percent } from "report/dom.js";
import { count, nameOf, number, operation, place, shape } from "report/format.js";
import { treeRows } from "report/graph.js";
import { sourceLine } from "report/source.js";
import { fillGradually, letterBadge, placeLabel, table } from "report/widgets.js";

const MOST_TICKS = 10;

function timesOf(storage) {
  const writes = storage.views.flatMap((view) => view.writes.flatMap((write) => [write.first, write.last]));
  const lives = [storage, ...storage.views].flatMap((item) => [item.born, item.died]);
  return [...new Set([...lives, ...writes].filter(Number.isFinite))].sort((a, b) => a - b);
}

function viewName(view, lane) {
  return [
    lane && letterBadge(lane),
    h("span", h("b", nameOf(view) || operation(view.made_by) || "view"), " ", h("small", shape(view))),
  ];
}

export function timeline(storage, selection) {
  const times = timesOf(storage);
  const ranks = new Map(times.map((time, rank) => [time, rank]));
  const at = (time) => (ranks.has(time) ? (ranks.get(time) + 0.5) / (times.length + 0.5) : 1);
  const span = (from, to) => ({ left: percent(at(from)), width: percent(Math.max(0, at(to) - at(from))) });
  const mark = (kind, time, title) => h("i", { class: `event ${kind}`, title, style: { left: percent(at(time)) } });
  const writeMarks = (write) => {
    const title = `${operation(write.operation)} at ${place(write.location)}, ${count(write.count, "time")}`;
    const ends = [...new Set([write.first, write.last])];
    return [h("i.repeats", { style: span(write.first, write.last) }), ends.map((time) => mark("write", time, title))];
  };
  const lane = (item, name, role) => [
    h("div.lane-name", name),
    h(
      "div.life",
      { class: `role-${role}` },
      h("i.alive", { style: span(item.born, item.died) }),
      mark("birth", item.born, `made at ${place(item.made_at)}, operation ${number(item.born)}`),
      ranks.has(item.died) && mark("death", item.died, `released at operation ${number(item.died)}`),
      (item.writes || []).map(writeMarks),
    ),
  ];
  const lanes = h("div.lanes.timeline", lane(storage, h("b", "storage"), "storage"));
  const viewLane = ({ view }) =>
    lane(view, viewName(view, selection.lane(view)), view.writes.length ? "write" : "read");
  const more = fillGradually(lanes, treeRows(storage), viewLane, 24);
  const ticks = times.filter((_, i) => i % Math.ceil(times.length / MOST_TICKS) === 0);
  const axis = h(
    "div.axis",
    ticks.map((time) => h("span", { style: span(time, time) }, number(time))),
  );
  const key = (kind, text) => h("li", h("span.key", h("i", { class: `event ${kind}` })), text);
  return [
    lanes,
    h("div.lanes.timeline", h("div.lane-name", h("small", "operation number")), axis),
    more,
    h(
      "ul.legend",
      key("birth", "made"),
      key("write", "written (first and last time)"),
      key("death", "released"),
      h("li", "A bar that reaches the right edge was not seen to end."),
    ),
  ];
}

export function writesTable(storage, selection) {
  const writes = storage.views.flatMap((view) => view.writes.map((write) => ({ ...write, view })));
  if (writes.length === 0) return h("p.hint", "No write through the views shown here was recorded.");
  const row = (write) => [
    h("code", operation(write.operation)),
    [placeLabel(write.location), sourceLine(write.location)],
    h("span.lane-name", viewName(write.view, selection.lane(write.view))),
    number(write.count),
  ];
  return table(["Operation", "Where", "Through", "Times"], writes.sort((a, b) => a.first - b.first).map(row));
}
