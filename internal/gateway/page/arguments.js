// Reads JSON without changing it, and shows it so that nothing in it can hide.

// Literal is a number, true, false or null, as it was written.
class Literal {
  constructor(text) { this.text = text; }
  toString() { return this.text; }
}

// parse reads the gateway's own valid JSON. JSON.parse would round long numbers and reorder
// keys that look like numbers. Objects become Maps, each with the source text that it came from.
export function parse(source) {
  const token = /[\s,:]*([[\]{}"]|[^\s,:\]}]+)/y;
  const next = () => token.exec(source)[1];
  const value = (first) => {
    const start = token.lastIndex - 1;
    if (first === '"') {
      let end = start + 1;
      while (end < source.length && source[end] !== '"') end += source[end] === "\\" ? 2 : 1;
      token.lastIndex = end + 1;
      return JSON.parse(source.slice(start, end + 1));
    }
    if (first === "[") {
      const items = [];
      for (let t = next(); t !== "]"; t = next()) items.push(value(t));
      return items;
    }
    if (first === "{") {
      const members = new Map();
      for (let t = next(); t !== "}"; t = next()) members.set(value(t), value(next()));
      return Object.assign(members, { source: source.slice(start, token.lastIndex) });
    }
    return new Literal(first);
  };
  return value(next());
}

// Controls, formatting and direction marks, unassigned code points, every space but the plain one, and glyphs that are blank.
const unseen = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\u{1D159}])/gu;
// Words that run right to left. Unless they are set apart, they also reverse the numbers beside them.
const rightToLeft = /([\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC\u{10800}-\u{10FFF}\u{1E800}-\u{1EFFF}][ \u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC\u{10800}-\u{10FFF}\u{1E800}-\u{1EFFF}]*(?<! ))/u;
const everyday = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

const hex = (code) => code.toString(16).toUpperCase().padStart(4, "0");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// visible returns a text with a mark in place of each character that would not be seen.
export function visible(text) {
  const shown = document.createDocumentFragment();
  text.split(unseen).forEach((part, i) => {
    if (i % 2 === 0) part.split(rightToLeft).forEach((words, j) => shown.append(j % 2 ? element("bdi", "", words) : words));
    else if (part in everyday) shown.append(element("mark", "plain", everyday[part]), part === "\n" ? "\n" : "");
    else shown.append(element("mark", "unseen", "U+" + hex(part.codePointAt(0))));
  });
  return shown;
}

function tree(value) {
  if (typeof value === "string") return element("span", "string", visible(value));
  if (value instanceof Literal) return element("span", "literal", value.text);
  const isList = Array.isArray(value);
  const rows = element("dl", "");
  value.forEach((member, key) => {
    const shown = tree(member);
    rows.append(element("div", shown.tagName === "DL" ? "member nested" : "member",
      element("dt", "", isList ? `[${key}]` : visible(/^[\w.-]+$/.test(key) ? key : `"${key}"`)), element("dd", "", shown)));
  });
  return rows.hasChildNodes() ? rows : element("span", "literal", isList ? "[]" : "{}");
}

// Past this many characters, an element for each value and mark would stall the page.
const mostForTree = 50_000;

// showArguments puts all of a call's arguments in a box, and reports whether any character of them needed a mark.
export function showArguments(box, parameters) {
  if (parameters.source.length <= mostForTree) {
    box.append(tree(parameters));
    return box.querySelector(".unseen") !== null;
  }
  const escaped = parameters.source.replace(unseen, (found) => found.split("").map((unit) => "\\u" + hex(unit.charCodeAt(0))).join(""));
  box.append(element("pre", "", escaped));
  return escaped !== parameters.source;
}
