// One finding: what happened, where, in which bytes, in what order, and the fix.

import { h } from "report/dom.js";
import { count, letter, number, operation, size } from "report/format.js";
import { lanesCard } from "report/lanes.js";
import { memoryPicture } from "report/picture.js";
import { storageById } from "report/result.js";
import { MOST_VIEWS } from "report/scene.js";
import { sourceExcerpt, sourceLine } from "report/source.js";
import { foldedStack, stackList } from "report/stack.js";
import { card, facts, notice, placeLabel, prose, sign } from "report/widgets.js";

const ROLE_WORDS = { write: "written", read: "read" };

// Storages whose bytes overlap belong in one picture. Others are unrelated memory and get their own.
function clustersOf(storages) {
  const clusters = [];
  for (const storage of [...storages].sort((a, b) => a.start - b.start)) {
    const end = storage.start + storage.bytes;
    const cluster = clusters.find(
      (c) => c.device === storage.device && (storage.start < c.end || storage.start === c.start),
    );
    if (cluster) Object.assign(cluster, { end: Math.max(cluster.end, end), members: [...cluster.members, storage] });
    else clusters.push({ device: storage.device, start: storage.start, end, members: [storage] });
  }
  return clusters.sort((a, b) => storages.indexOf(a.members[0]) - storages.indexOf(b.members[0]));
}

function storageTitle({ storages }, storage) {
  return storages.length > 1 ? `storage ${storages.indexOf(storage) + 1}` : "the storage";
}

function pictureOf(finding, { members, start }) {
  const witnessed = new Set(((finding.witness && finding.witness.elements) || []).map((e) => finding.views[e.view]));
  const here = finding.views.filter((view) => members.includes(finding.storages[view.storage]));
  const chosen = new Set([...here.filter((view) => witnessed.has(view)), ...here]);
  const kept = [...chosen].slice(0, MOST_VIEWS);
  const shown = here.filter((view) => kept.includes(view));
  if (shown.length === 0) return null;
  const views = shown.map((view, i) => ({
    layout: view,
    start: finding.storages[view.storage].start - start,
    home: finding.storages.length > 1 && storageTitle(finding, finding.storages[view.storage]),
    letter: letter(i),
    role: view.role,
    title: view.label || view.variable || view.name,
    use: ROLE_WORDS[view.role],
    madeBy: view.made_by,
    madeAt: view.made_at,
  }));
  const storages = members.slice(0, MOST_VIEWS).map((storage) => ({
    start: storage.start - start,
    bytes: storage.bytes,
    title: storageTitle(finding, storage),
  }));
  const hasWitness = finding.witness && (witnessed.size ? here.some((view) => witnessed.has(view)) : start === 0);
  return [
    members.length > 1 && notice(`${members.length} separate storages lie over the same memory.`),
    shown.length < here.length && notice(`Showing ${shown.length} of ${count(here.length, "view")}.`),
    memoryPicture(storages, views, hasWitness ? finding.witness.byte - start : undefined),
  ];
}

function memoryCard(finding) {
  const pictures = clustersOf(finding.storages)
    .map((cluster) => pictureOf(finding, cluster))
    .filter(Boolean);
  if (pictures.length === 0) return null;
  const apart =
    pictures.length > 1 && notice(`These are ${pictures.length} separate pieces of memory, with no byte in common.`);
  const link = (storage) =>
    h(
      "a",
      { href: storageById.get(storage.node).address },
      `Alias graph and timeline of ${storageTitle(finding, storage)} →`,
    );
  const links = finding.storages
    .filter((storage) => storageById.has(storage.node))
    .slice(0, MOST_VIEWS)
    .map(link);
  return card("The memory", finding.witness && prose(finding.witness.text), apart, pictures, h("p.links", links));
}

// A finding that one operation shows has no story of its own: its views' origins tell it.
function storyOf(finding) {
  if (finding.story.length > 0) return finding.story;
  const made = (item, text) => ({ text, operation: item.made_by, location: item.made_at });
  const origins = [
    ...finding.storages.map((s) =>
      made(s, `${storageTitle(finding, s)} (${size(s.bytes)}) was ${s.made_by ? "made" : "first seen"}`),
    ),
    ...finding.views.map((view) =>
      made(view, `${view.label || view.variable || view.name} was ${view.made_by ? "made" : "first seen"}`),
    ),
  ].filter((step) => step.location && step.location.file);
  const last = { text: "the operation wrote", operation: finding.operation, location: finding.location };
  return origins.length ? [...origins.slice(0, 2 * MOST_VIEWS), last] : [];
}

function storyCard(finding) {
  const step = ({ text, operation: name, location, stack, thread }, i, steps) =>
    h(
      "li",
      h(
        "div",
        h("b", prose(text)),
        name && h("code.chip", operation(name)),
        thread !== undefined && h("span.chip", `thread ${thread}`),
        placeLabel(location),
      ),
      (i === 0 || steps[i - 1].location !== location) && sourceLine(location),
      foldedStack(stack),
    );
  const story = storyOf(finding);
  const hint = finding.story.length ? "In order of time." : "Where the operation's arguments came from.";
  return story.length > 0 && card("How it came about", hint, h("ol.story", story.map(step)));
}

function silencedNotice({ silenced, suppressed }) {
  const reason = suppressed && suppressed.reason;
  return silenced && notice(`This finding is ${silenced} and does not fail the gate.`, reason && ` Reason: ${reason}`);
}

export function findingPage(finding) {
  const { level, rule, location, tests, pids = [], ranks = [] } = finding;
  const cards = [memoryCard(finding), storyCard(finding)];
  return h(
    "article.finding",
    { class: `level-${level}` },
    h(
      "header",
      h(
        "p.kicker",
        sign(level),
        h("b", level),
        h("code.chip", rule),
        placeLabel(location),
        location && location.function && h("span.hint", `in ${location.function}`),
        finding.count > 1 && h("span.chip", `${number(finding.count)} times`),
        h("a.permalink", { href: finding.address }, "Link"),
      ),
      h("h2", prose(finding.message)),
    ),
    silencedNotice(finding),
    finding.ignore_hint && notice(prose(finding.ignore_hint)),
    sourceExcerpt(location),
    finding.inside && [
      h(
        "p.hint",
        `Inside the dependency ${finding.dependency}: ${finding.inside.function || ""} `,
        placeLabel(finding.inside),
      ),
      sourceExcerpt(finding.inside),
    ],
    finding.fix && h("p.fix", h("b", "Fix"), h("span", prose(finding.fix))),
    lanesCard(finding.story),
    // Without a witness the bug lies in the order of events more than in the bytes.
    finding.witness || finding.story.length === 0 ? cards : cards.reverse(),
    card(
      "Details",
      null,
      facts([
        ["Operation", finding.operation],
        ["Seen", count(finding.count, "time")],
        ["Processes", pids.join(", ")],
        ["Ranks", ranks.join(", ")],
        ["Fingerprint", finding.fingerprint],
      ]),
      tests.length > 0 && [
        h("h4", "Tests"),
        h(
          "ul.plain",
          tests.map((test) => h("li", h("code", test))),
        ),
      ],
      finding.stack.length > 0 && [h("h4", "Call stack, innermost first"), stackList(finding.stack)],
    ),
  );
}
