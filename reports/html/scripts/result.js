// The result that the page shows, read back from the form in which pack.c wrote it.

const packed = JSON.parse(document.getElementById("result").textContent);
const { pool } = packed;
const LOCATION_KEYS = ["location", "made_at", "made_in", "inside", "victim"];
const stacks = new Map();

function unpackStack(index) {
  if (!stacks.has(index))
    stacks.set(
      index,
      pool[index].map((frame) => pool[frame]),
    );
  return stacks.get(index);
}

function unpack(value) {
  for (const key of Object.keys(value)) {
    const member = value[key];
    if (LOCATION_KEYS.includes(key)) value[key] = pool[member];
    else if (key === "stack") value[key] = unpackStack(member);
    else if (member && typeof member === "object") unpack(member);
  }
  return value;
}

export const { about, summary, left_out: leftOut } = packed;
export const processes = unpack(packed.processes).map((process) => ({ hosts: [], ...process }));
export const unchecked = unpack(packed.unchecked);
export const gone = unpack(packed.gone);
export const unusedSuppressions = packed.unused_suppressions;
export const findings = unpack(packed.findings).map((finding, index) => ({
  story: [],
  stack: [],
  tests: [],
  ...finding,
  views: finding.views.map((view) => ({ storage: 0, name: "a view", ...view })),
  storages: (finding.storages || []).map((storage) => ({ start: 0, ...storage })),
  address: `#finding/${encodeURI(finding.fingerprint || index)}`,
  silenced: (finding.suppressed && "suppressed") || (finding.baselined && "in the baseline") || "",
}));
export const storages = unpack(packed.storages).map((storage) => ({
  count: 1,
  stack: [],
  twins: [],
  links: [],
  ...storage,
  views: (storage.views || []).map((view) => ({ count: 1, writes: [], ...view })),
  address: `#storage/${encodeURIComponent(storage.id)}`,
  findings: [],
}));
export const storageById = new Map(storages.map((storage) => [storage.id, storage]));

const addresses = new Set();
findings.forEach((finding, index) => {
  if (addresses.has(finding.address)) finding.address += `-${index}`;
  addresses.add(finding.address);
  const nodes = new Set(finding.storages.map((storage) => storageById.get(storage.node)));
  nodes.forEach((storage) => storage && storage.findings.push(finding));
});

// The lines around a location, as [{line, text}].
export function excerptOf(location) {
  return ((location && location.excerpt) || []).map(([line, text]) => ({ line, text: pool[text] }));
}

export function sourceLineOf(location) {
  const found = excerptOf(location).find(({ line }) => line === location.line);
  return found ? found.text.trim() : "";
}
