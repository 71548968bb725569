// Sets of bytes, and exact questions about them that never visit the bytes one by one.
//
// A set is a run of bytes repeated along steps: every `start + i0 * stride0 + i1 * stride1 + ... + (0 .. run - 1)`.
// The questions are hard in general, so each has a budget and may end UNDECIDED, which the page draws as such.

export const NO = 0;
export const UNDECIDED = 1;
export const YES = 2;

const DEFAULT_BUDGET = 4000;

export function gcd(a, b) {
  return b === 0 ? Math.abs(a) : gcd(b, a % b);
}

// The strongest answer that `question` gives for any item.
export function any(items, question) {
  let answer = NO;
  for (const item of items) {
    answer = Math.max(answer, question(item));
    if (answer === YES) break;
  }
  return answer;
}

// `steps` have positive strides. Those that only lengthen the run or another step are merged into it.
export function byteSet(start, run, steps = []) {
  const merged = [];
  for (const { stride, count } of steps.filter((step) => step.count > 1).sort((a, b) => a.stride - b.stride)) {
    const shorter = merged.find((step) => stride % step.stride === 0 && stride <= step.stride * step.count);
    if (stride <= run) run += stride * (count - 1);
    else if (shorter) shorter.count += (stride / shorter.stride) * (count - 1);
    else merged.push({ stride, count });
  }
  let extent = run;
  let divisor = 0;
  for (const step of merged) {
    step.innerExtent = extent;
    step.divisor = divisor = gcd(divisor, step.stride);
    extent += step.stride * (step.count - 1);
  }
  return { start, end: start + extent, run, steps: merged.reverse() };
}

export function isEmpty(set) {
  return set.run === 0;
}

// The repeats of a step that reach into [from, to), counted from the start of the first repeat.
function repeatsReaching({ stride, count, innerExtent }, from, to) {
  return [
    Math.max(0, Math.ceil((from - innerExtent + 1) / stride)),
    Math.min(count - 1, Math.floor((to - 1) / stride)),
  ];
}

function holds(set, level, offset, budget) {
  if (level === set.steps.length) return offset < set.run ? YES : NO;
  const step = set.steps[level];
  if (offset % step.divisor >= set.run) return NO;
  const [first, last] = repeatsReaching(step, offset, offset + 1);
  for (let i = first; i <= last; i++) {
    if (--budget.left < 0) return UNDECIDED;
    const answer = holds(set, level + 1, offset - i * step.stride, budget);
    if (answer !== NO) return answer;
  }
  return NO;
}

// Whether two sets have a byte in common. Counting b backwards turns that into one byte of the sum of both.
export function meets(a, b, budget = { left: DEFAULT_BUDGET }) {
  if (isEmpty(a) || isEmpty(b) || a.end <= b.start || b.end <= a.start) return NO;
  return holds(byteSet(0, a.run + b.run - 1, [...a.steps, ...b.steps]), 0, b.end - 1 - a.start, budget);
}

// Cuts the part of a set that lies in [from, to) into a few sets, and asks `question` of each.
function anyPiece(set, from, to, budget, question) {
  if (set.end <= from || set.start >= to) return NO;
  if (set.steps.length === 0) {
    const start = Math.max(set.start, from);
    return question(byteSet(start, Math.min(set.end, to) - start));
  }
  const [step, ...inner] = set.steps;
  const { stride, innerExtent } = step;
  const [first, last] = repeatsReaching(step, from - set.start, to - set.start);
  let answer = NO;
  for (let i = first; i <= last && answer !== YES; i++) {
    if (--budget.left < 0) return UNDECIDED;
    const start = set.start + i * stride;
    const inside = start < from ? 0 : Math.min(last - i, Math.floor((to - start - innerExtent) / stride)) + 1;
    if (inside > 0) {
      answer = Math.max(answer, question(byteSet(start, set.run, [{ stride, count: inside }, ...inner])));
      i += inside - 1;
    } else {
      answer = Math.max(answer, anyPiece(byteSet(start, set.run, inner), from, to, budget, question));
    }
  }
  return answer;
}

// Whether two sets have a byte in common within [from, to).
export function meetsWithin(a, b, from, to) {
  const budget = { left: DEFAULT_BUDGET };
  return anyPiece(a, from, to, budget, (piece) => meets(piece, b, budget));
}

// True only if one run of the set holds every byte of [from, to).
export function covers(set, from, to) {
  const starts = set.run - (to - from) + 1;
  return starts > 0 && meets(byteSet(set.start, starts, set.steps), byteSet(from, 1)) === YES;
}
