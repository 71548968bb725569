// Source text, coloured by a tokenizer that knows just enough Python, C and C++ to read one line at a time.

import { h } from "report/dom.js";
import { excerptOf, sourceLineOf } from "report/result.js";

const PYTHON = {
  comment: /#.*/,
  keywords: `and as assert async await break class continue def del elif else except False finally for from global if
    import in is lambda None nonlocal not or pass raise return True try while with yield`,
};
const C = {
  comment: /\/\/.*|\/\*.*?(?:\*\/|$)/,
  keywords: `auto bool break case char class const continue default do double else enum extern false float for goto if
    inline int long NULL nullptr return short signed sizeof static struct switch template true typedef union unsigned
    void volatile while`,
};
const KINDS = ["comment", "string", "keyword", "number"];

function tokenizer({ comment, keywords }) {
  const string = /"""(?:.*?"""|.*)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/;
  const patterns = [comment.source, string.source, `\\b(?:${keywords.split(/\s+/).join("|")})\\b`, "\\b\\d[\\w.]*"];
  return new RegExp(patterns.map((pattern) => `(${pattern})`).join("|"), "g");
}

const PYTHON_TOKENS = tokenizer(PYTHON);
const C_TOKENS = tokenizer(C);

function highlight(text, file) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(/\.(c|cc|cpp|cxx|cu|h|hh|hpp)$/i.test(file) ? C_TOKENS : PYTHON_TOKENS)) {
    const kind = KINDS[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(end, match.index), h("span", { class: `token-${kind}` }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

export function sourceLine(location) {
  const text = sourceLineOf(location);
  return text && h("code.source-line", highlight(text, location.file));
}

// The lines that follow on from the location's without a gap, less blank ones at either end.
function linesRound(location) {
  const known = excerptOf(location);
  const middle = known.findIndex(({ line }) => line === location.line);
  const lines = known.filter(({ line }, i) => middle >= 0 && line - location.line === i - middle);
  const filled = lines.map(({ line, text }) => line === location.line || text.trim() !== "");
  return lines.slice(filled.indexOf(true), filled.lastIndexOf(true) + 1);
}

export function sourceExcerpt(location) {
  const lines = linesRound(location);
  if (location && location.changed) return h("p.hint", "The file has changed since the run, so it is not quoted.");
  if (lines.length === 0) return h("p.hint", "The source text is not available.");
  const row = ({ line, text }) =>
    h(
      "div",
      { class: line === location.line && "current" },
      h("span.line-number", line),
      h("code", highlight(text, location.file)),
    );
  return h("div.source", { tabindex: 0 }, lines.map(row));
}
