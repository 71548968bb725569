// The banner. Its figures count the whole result, including what this file leaves out.

import { h } from "report/dom.js";
import { count, number } from "report/format.js";
import { about, processes, summary } from "report/result.js";
import { leftOutPhrases } from "report/run.js";
import { sign } from "report/widgets.js";

const LEVELS = ["error", "warning", "note"];

function headline() {
  const levels = LEVELS.filter((level) => summary[level] > 0);
  if (levels.length) return [levels[0], levels.map((level) => count(summary[level], level)).join(", ")];
  if (summary.gaps) return ["unknown", "No verdict"];
  if (summary.unchecked) return ["unknown", "No findings in what could be checked"];
  return ["pass", summary.silenced ? "No new findings" : "No aliasing bugs found"];
}

function gateChip() {
  if (summary.failing) return h("span.chip", "fails the gate");
  if (summary.gaps) return h("span.chip", "the gate does not pass");
  return !about.exit_status && h("span.chip", "passes the gate");
}

export function verdictBanner() {
  const [level, title] = headline();
  const command = about.command ? about.command.join(" ") : processes.length > 0 && processes[0].command;
  const omissions = leftOutPhrases();
  const caveats = [
    summary.gaps > 0 &&
      `Not all was seen: ${summary.first_gap}${summary.gaps > 1 ? `, and ${summary.gaps - 1} more` : ""}`,
    summary.unchecked > 0 && `${count(summary.unchecked, "place")} could not be checked`,
    Boolean(about.exit_status) &&
      (about.halted ? "--halt stopped the command" : `The command failed with status ${about.exit_status}`),
    omissions.length > 0 && `Left out of this file: ${omissions.join(", ")}`,
  ].filter(Boolean);
  document.title = `${title} · stridescope`;
  return h(
    "div.verdict",
    { class: `level-${level}` },
    sign(level),
    h("h1", title),
    gateChip(),
    h(
      "span.hint",
      `${count(summary.operations, "operation")} traced`,
      summary.silenced > 0 && `, ${number(summary.silenced)} suppressed or in the baseline`,
    ),
    command && h("code.command", { title: command }, command),
    caveats.length > 0 &&
      h(
        "p.caveats",
        caveats.map((text) => h("a", { href: "#run" }, text)),
      ),
  );
}
