// Builds elements. Every string becomes a text node or an attribute's value: nothing here parses markup.

function fill(element, classes, parts) {
  element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false || part === "") continue;
    if (part instanceof Node || typeof part !== "object") element.append(part);
    else Object.entries(part).forEach(([name, value]) => setAttribute(element, name, value));
  }
  return element;
}

function classNames(value) {
  return value ? value.split(" ").filter(Boolean) : [];
}

function setAttribute(element, name, value) {
  if (name === "style") Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text));
  else if (name === "class") element.classList.add(...classNames(value));
  else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (value !== undefined && value !== null) element.setAttribute(name, value);
}

// h("a.big.quiet", {href: "#run"}, "text", child, [more]): objects are attributes; false, null and "" are skipped.
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

export function replaceContent(element, ...parts) {
  element.replaceChildren();
  return fill(element, [], parts);
}

export function percent(fraction) {
  return `${100 * fraction}%`;
}
