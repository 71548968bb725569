// Search: every word of the query must occur in an item's files, lines, names, operations or tests.

import { findings, sourceLineOf, storages } from "report/result.js";

const texts = new Map();
let words = [];

export function setQuery(query) {
  words = query.toLowerCase().split(/\s+/).filter(Boolean);
}

export function isSearching() {
  return words.length > 0;
}

function frameText(frame) {
  return (
    frame && `${frame.file || frame.module || ""}:${frame.line || ""} ${frame.function || ""} ${sourceLineOf(frame)}`
  );
}

function originText(item) {
  const names = [item.label, item.variable, item.holders, item.name];
  return [names, item.dtype, item.device, item.made_by, frameText(item.made_at)];
}

function eventText(event) {
  return [event.operation, frameText(event.location)];
}

function findingText(finding) {
  const { rule, level, message, fingerprint, tests, stack, views, story } = finding;
  return [
    rule,
    level,
    message,
    fingerprint,
    tests,
    stack.map(frameText),
    views.map(originText),
    [finding, ...story].map(eventText),
  ];
}

function storageText(storage) {
  const views = storage.views.map((view) => [originText(view), view.writes.map(eventText)]);
  return [
    originText(storage),
    storage.stack.map(frameText),
    views,
    storage.findings.map(({ rule, tests }) => [rule, tests]),
  ];
}

// "train.py:1" asks for line 1, not for lines 10 to 19.
function holds(text, word) {
  return text.includes(/:\d+$/.test(word) ? `${word} ` : word);
}

function matching(items, textOf) {
  return items.filter((item) => {
    if (isSearching() && !texts.has(item)) texts.set(item, `${textOf(item).flat(Infinity).join(" ")} `.toLowerCase());
    return words.every((word) => holds(texts.get(item), word));
  });
}

export function matchingFindings() {
  return matching(findings, findingText);
}

export function matchingStorages() {
  return matching(storages, storageText);
}
