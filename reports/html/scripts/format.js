// Numbers, shapes and places as words.

const GROUPED = new Intl.NumberFormat("en-US");
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

export function number(value) {
  return GROUPED.format(value || 0);
}

export function count(value, noun, plural = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

export function size(bytes) {
  const power = bytes < 1024 ? 0 : Math.min(UNITS.length - 1, Math.floor(Math.log2(bytes) / 10));
  const value = bytes / 1024 ** power;
  return `${Number(value.toFixed(value < 100 ? 1 : 0))} ${UNITS[power]}`;
}

// Short where that is exact.
export function offset(bytes) {
  const power = [3, 2, 1].find((p) => bytes >= 1024 && bytes % 1024 ** p === 0 && bytes / 1024 ** p < 10000);
  return power ? `${bytes / 1024 ** power} ${UNITS[power]}` : number(bytes);
}

export function byteRange(from, to) {
  return to - from === 1 ? `byte ${number(from)}` : `bytes ${number(from)}–${number(to - 1)}`;
}

export function letter(index) {
  return String.fromCharCode(65 + index);
}

export function shape({ dtype, itemsize, sizes }) {
  return `${dtype || `${itemsize}-byte`}[${sizes.join(", ")}]`;
}

export function geometry(layout) {
  return `offset ${layout.offset}, strides (${layout.strides.join(", ")}) bytes`;
}

export function range([from, to]) {
  return to - from === 1 ? `${from}` : `${from}:${to}`;
}

// A box of a view's indices as Python would slice it: "A[:, 2:4]".
export function boxName(view, box) {
  const { sizes } = view.layout;
  const ranges = box.map(([from, to], d) => (to - from === sizes[d] && to > 1 ? ":" : range([from, to])));
  return `${view.letter}[${ranges.join(", ")}]`;
}

export function fileOf(frame) {
  return (frame && (frame.file || frame.module)) || "unknown place";
}

// Files outside the project are long and absolute: their last folders tell them apart.
export function place(frame) {
  const parts = fileOf(frame).split("/");
  const file = parts[0] === "" && parts.length > 4 ? `…/${parts.slice(-3).join("/")}` : parts.join("/");
  if (frame && frame.line) return `${file}:${frame.line}`;
  return frame && frame.address ? `${file}+${frame.address}` : file;
}

export function briefPlace(frame) {
  return place(frame).split("/").pop();
}

export function operation(name) {
  return String(name || "").replace(/^aten::/, "");
}

export function sum(items, valueOf) {
  return items.reduce((total, item) => total + (valueOf(item) || 0), 0);
}

// What the user calls a view of the graph: its label, or else the first variable that held it.
export function nameOf(view) {
  return view.label || (view.holders || [])[0];
}
