// Layouts ({offset, itemsize, sizes, strides}, in bytes) and their boxes: one range [from, to) of indices a dimension.

import { NO, YES, any, byteSet, meets } from "report/bytes.js";

// For questions that are asked once a picture, not once a cell.
const GENEROUS_BUDGET = 200000;

export function wholeBox(layout) {
  return layout.sizes.map((size) => [0, size]);
}

export function withRange(box, dimension, range) {
  return box.map((old, d) => (d === dimension ? range : old));
}

export function elementCount(box) {
  return box.reduce((count, [from, to]) => count * (to - from), 1);
}

export function slice(layout, box) {
  const offset = box.reduce((sum, [from], d) => sum + from * layout.strides[d], layout.offset);
  return { offset, itemsize: layout.itemsize, sizes: box.map(([from, to]) => to - from), strides: layout.strides };
}

// JavaScript counts exactly up to 2^53, and comparing two views adds their extents.
export function isDrawable({ offset, itemsize, sizes, strides }) {
  const reach = sizes.reduce((sum, size, d) => sum + (size > 1 ? Math.abs(strides[d]) * size : 0), Math.abs(offset));
  return sizes.length === strides.length && Math.max(reach + itemsize, ...sizes) < 2 ** 50;
}

export function bytesOf({ offset, itemsize, sizes, strides }) {
  if (sizes.includes(0)) return byteSet(offset, 0);
  const lowest = sizes.reduce((sum, size, d) => sum + Math.min(0, strides[d]) * (size - 1), offset);
  return byteSet(
    lowest,
    itemsize,
    sizes.map((count, d) => ({ stride: Math.abs(strides[d]), count })),
  );
}

// Each stride clears all that the smaller ones reach: the usual case, in which no two indices can meet.
function stridesNest({ itemsize, sizes, strides }) {
  const steps = sizes.map((count, d) => ({ stride: Math.abs(strides[d]), count })).filter((step) => step.count > 1);
  let extent = itemsize;
  for (const { stride, count } of steps.sort((a, b) => a.stride - b.stride)) {
    if (stride < extent) return false;
    extent += stride * (count - 1);
  }
  return true;
}

// The bytes of the even (`parity` 0) or odd (1) indices along one dimension.
function everyOther(layout, dimension, parity) {
  const { offset, itemsize, sizes, strides } = layout;
  return bytesOf({
    offset: offset + parity * strides[dimension],
    itemsize,
    sizes: sizes.map((size, d) => (d === dimension ? Math.ceil((size - parity) / 2) : size)),
    strides: strides.map((stride, d) => (d === dimension ? 2 * stride : stride)),
  });
}

export function mayMeet(a, b) {
  return meets(a, b, { left: GENEROUS_BUDGET }) !== NO;
}

// Pairs of byte sets whose common bytes are, taken together, exactly those that two indices of the layout reach.
// If two indices reach a byte, so does any index halfway between them. So some two that reach it differ in parity.
export function selfOverlapPairs(layout) {
  if (stridesNest(layout)) return [];
  const halves = layout.sizes.map((_, d) => [everyOther(layout, d, 0), everyOther(layout, d, 1)]);
  return halves.filter(([even, odd]) => meets(even, odd) !== NO);
}

function boxesOutside(layout, box) {
  return box.flatMap(([from, to], dimension) => {
    const rest = wholeBox(layout).map((range, d) => (d < dimension ? box[d] : range));
    return [withRange(rest, dimension, [0, from]), withRange(rest, dimension, [to, layout.sizes[dimension]])];
  });
}

// Whether an element in the box shares a byte with any other element of the layout.
export function overlapsOwnView(layout, box) {
  const part = slice(layout, box);
  const bytes = bytesOf(part);
  const outside = any(boxesOutside(layout, box), (other) => meets(bytes, bytesOf(slice(layout, other))));
  if (outside === YES) return YES;
  const inside = any(selfOverlapPairs(part), ([a, b]) => meets(a, b));
  return Math.max(outside, inside);
}

// The first (or last) element that certainly has a byte in `set`, as a box, or null.
export function elementMeeting(layout, set, last = false) {
  const hit = (box) => meets(bytesOf(slice(layout, box)), set) === YES;
  let box = wholeBox(layout);
  for (let d = 0; d < box.length; d++) {
    while (box[d][1] - box[d][0] > 1) {
      const middle = Math.floor((box[d][0] + box[d][1]) / 2);
      const halves = [withRange(box, d, [box[d][0], middle]), withRange(box, d, [middle, box[d][1]])];
      if (last) halves.reverse();
      box = hit(halves[0]) ? halves[0] : halves[1];
    }
  }
  return hit(box) ? box : null;
}
