// The run tab: what could not be checked, what this file leaves out, and the processes that were traced.

import { h } from "report/dom.js";
import { count, number } from "report/format.js";
import { about, gone, leftOut, processes, unchecked, unusedSuppressions } from "report/result.js";
import { sourceLine } from "report/source.js";
import { card, facts, placeLabel, prose, sign, table } from "report/widgets.js";

const LEFT_OUT_NOUNS = {
  findings: ["finding"],
  storages: ["storage"],
  views: ["view"],
  processes: ["process", "processes"],
  unchecked: ["unchecked place"],
  gone: ["finding gone from the baseline", "findings gone from the baseline"],
  unused_suppressions: ["unused suppression"],
  texts: ["end of a very long text", "ends of very long texts"],
};

export function leftOutPhrases() {
  const kinds = Object.keys(LEFT_OUT_NOUNS).filter((kind) => leftOut[kind] > 0);
  return kinds.map((kind) => count(leftOut[kind], ...LEFT_OUT_NOUNS[kind]));
}

function uncheckedRow(entry) {
  return [
    [h("code", entry.kind), h("div", entry.blocks_verdict ? h("b", "prevents a verdict") : "accepted")],
    [prose(entry.message), h("div.hint", prose(entry.suppressed ? entry.suppressed.reason : entry.advice))],
    [placeLabel(entry.location), sourceLine(entry.location)],
    number(entry.count),
  ];
}

function processRow(process) {
  const host = ({ name, version, operations, problem }) =>
    h(
      "div",
      `${name} ${version || ""}: ${count(operations, "operation")}`,
      problem && h("b", ` Not hooked: ${problem}`),
    );
  return [
    [
      `${process.pid}`,
      process.rank !== undefined && h("span.chip", `rank ${process.rank}`),
      h("div.hint", process.machine),
    ],
    h("code.wrapped", process.command),
    process.hosts.length ? process.hosts.map(host) : h("span.hint", "none"),
    process.complete ? [sign("pass"), " complete"] : [sign("unknown"), " incomplete", h("div.hint", process.problem)],
  ];
}

function goneRow({ rule, location, message }) {
  return [h("code", rule), placeLabel(location), prose(message)];
}

function unusedRow(suppression) {
  const { text, hint } = suppression;
  return [placeLabel(suppression), [h("code.wrapped", text), hint && h("p.hint", hint)]];
}

export function runTab() {
  const omissions = leftOutPhrases();
  return h(
    "div.page",
    unchecked.length > 0 &&
      card(
        "Not checked",
        "A bug in these places would not have been found.",
        table(["Kind", "Why", "Where", "Times"], unchecked.map(uncheckedRow)),
      ),
    omissions.length > 0 &&
      card(
        "Left out of this file",
        "To stay small, the report keeps the gravest findings and the most telling storages.",
        h(
          "ul",
          omissions.map((phrase) => h("li", phrase)),
        ),
      ),
    gone.length > 0 && card("Gone since the baseline", null, table(["Rule", "Where", "What"], gone.map(goneRow))),
    unusedSuppressions.length > 0 &&
      card("Unused suppressions", null, table(["Where", "Text"], unusedSuppressions.map(unusedRow))),
    card("Processes", null, table(["Process", "Command", "Hosts", "Trace"], processes.map(processRow))),
    card(
      "About",
      null,
      facts([
        ["Project folder", about.root],
        ["Exit status of the command", about.exit_status !== undefined && `${about.exit_status}`],
        ["Made by", about.tool && `${about.tool.name} ${about.tool.version}`],
      ]),
    ),
    card(
      "Keys",
      null,
      facts([
        ["Search", h("kbd", "/")],
        ["Next and previous finding", [h("kbd", "j"), h("kbd", "k")]],
        ["In a grid", ["arrows, ", h("kbd", "Enter"), " zooms in, ", h("kbd", "Esc"), " out"]],
        ["In a strip", ["arrows, ", h("kbd", "+"), h("kbd", "-"), h("kbd", "0")]],
      ]),
    ),
  );
}
