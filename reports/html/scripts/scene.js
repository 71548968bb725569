// What one memory picture shows: storages and views that lie in the same memory, and which of the views meet.
// Every position counts from the lowest of the scene's storages.

import { NO, UNDECIDED, YES, any, byteSet, covers, gcd, isEmpty, meets, meetsWithin } from "report/bytes.js";
import { bytesOf, elementCount, mayMeet, overlapsOwnView, selfOverlapPairs, slice } from "report/layout.js";

export const MOST_VIEWS = 8;

// `storages`: [{start, bytes, title, folded?}]. `views`: [{layout, start, letter, role, title, use?, backdrop?, ...}],
// where `start` is that of the view's storage. A backdrop fills the whole storage, so it shares with everything and is
// left out of the marks, which would otherwise say nothing. A folded storage stands for several, so views that meet
// in it need not have shared bytes.
export function makeScene(storages, views) {
  views = views.map((view) => {
    const layout = { ...view.layout, offset: view.start + view.layout.offset };
    return { ...view, layout, ownLayout: view.layout, bytes: bytesOf(layout), partners: [] };
  });
  const pairs = [];
  views.forEach((view, i) => {
    const own = selfOverlapPairs(view.layout);
    view.mayOverlapItself = own.length > 0;
    pairs.push(...own.map((sets) => ({ sets, views: [view] })));
    for (const other of views.slice(0, i)) {
      if (view.backdrop || other.backdrop || !mayMeet(view.bytes, other.bytes)) continue;
      pairs.push({ sets: [view.bytes, other.bytes], views: [view, other] });
      view.partners.push(other);
      other.partners.push(view);
    }
  });
  storages = storages.map((storage) => ({ ...storage, bytes: byteSet(storage.start, storage.bytes) }));
  const sets = [...storages, ...views].map((item) => item.bytes).filter((set) => !isEmpty(set));
  const from = sets.length ? Math.min(...sets.map((set) => set.start)) : 0;
  const to = Math.max(from + 1, ...sets.map((set) => set.end));
  // No set begins or ends inside a block, and no element inside a grain.
  const edges = sets.flatMap((set) => [set.start - from, set.run, ...set.steps.map((step) => step.stride)]);
  const elements = views.flatMap(({ layout }) => [layout.itemsize, ...movingStrides(layout)]);
  const block = edges.reduce(gcd, 0) || 1;
  const folded = storages.some((storage) => storage.folded);
  return { storages, views, pairs, from, to, block, folded, grain: elements.reduce(gcd, block) };
}

function movingStrides({ sizes, strides }) {
  return strides.filter((_, d) => sizes[d] > 1);
}

// "all" and "some" are proven. "some" says that at least one byte counts, and nothing about the others.
function amount(answer, isAll) {
  if (answer === YES) return isAll() ? "all" : "some";
  return answer === UNDECIDED ? "undecided" : "none";
}

export function amountTouched(set, from, to) {
  return amount(meets(set, byteSet(from, to - from)), () => covers(set, from, to));
}

// How much of [from, to) is shared: `total` by anything, and `byView[i]` by the scene's view i.
export function amountShared(scene, from, to) {
  const answers = new Map();
  const ask = (pair) => {
    if (!answers.has(pair)) answers.set(pair, meetsWithin(...pair.sets, from, to));
    return answers.get(pair);
  };
  const among = (pairs) =>
    amount(any(pairs, ask), () => pairs.some(({ sets }) => sets.every((set) => covers(set, from, to))));
  const byView = scene.views.map((view) => among(scene.pairs.filter((pair) => pair.views.includes(view))));
  return { total: among(scene.pairs), byView };
}

// How many elements in a box of the view share a byte with another view or with another of its own elements.
export function amountOfBoxShared(view, box) {
  const bytes = bytesOf(slice(view.layout, box));
  const others = any(view.partners, (other) => meets(bytes, other.bytes));
  const own = others !== YES && view.mayOverlapItself ? overlapsOwnView(view.layout, box) : NO;
  const isAll = () =>
    elementCount(box) === 1 || view.partners.some((other) => covers(other.bytes, bytes.start, bytes.end));
  return amount(Math.max(others, own), isAll);
}
