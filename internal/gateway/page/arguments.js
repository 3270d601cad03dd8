// Reads JSON without changing it, and shows it so that nothing in it can hide.

// Literal is a number, true, false or null, as it was written.
class Literal {
  constructor(text) { this.text = text; }
  toString() { return this.text; }
}

// parse reads the gateway's own valid JSON. JSON.parse would round long numbers and reorder
// keys that look like numbers. Objects become Maps. They and lists keep the source text that they came from.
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
      return Object.assign(items, { source: source.slice(start, token.lastIndex) });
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

// Invisible characters that are part of ordinary writing: inside an emoji, and the joiners of Persian and Indian words.
const ordinary = String.raw`\p{RGI_Emoji}|\p{Extended_Pictographic}[\uFE0E\uFE0F]|(?<=[\u0620-\u06D3\u0900-\u0DFF])[\u200C\u200D](?=[\u0620-\u06D3\u0900-\u0DFF])`;
// Controls, formatting and direction marks, unassigned code points, and glyphs that are blank.
const invisible = String.raw`[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\u{1D159}]`;
const unseen = new RegExp(`${ordinary}|(${invisible})`, "gv");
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
  let from = 0;
  for (const { 1: character, index } of text.matchAll(unseen)) {
    if (!character) continue;
    shown.append(text.slice(from, index));
    if (character in everyday) shown.append(element("mark", "plain", everyday[character]), character === "\n" ? "\n" : "");
    else shown.append(element("mark", "unseen", "U+" + hex(character.codePointAt(0))));
    from = index + character.length;
  }
  shown.append(text.slice(from));
  return shown;
}

function tree(value, show = (member) => tree(member)) {
  if (typeof value === "string") return element("span", "string", visible(value));
  if (value instanceof Literal) return element("span", "literal", value.text);
  const isList = Array.isArray(value);
  const rows = element("dl", "");
  value.forEach((member, key) => {
    const shown = show(member);
    rows.append(element("div", shown.tagName === "DL" ? "member nested" : "member",
      element("dt", "", isList ? `[${key}]` : visible(/^[\w.-]+$/.test(key) ? key : `"${key}"`)), element("dd", "", shown)));
  });
  return rows.hasChildNodes() ? rows : element("span", "literal", isList ? "[]" : "{}");
}

// asText shows JSON with escapes for marks. A string that may run right to left is set apart, so that it cannot reorder its neighbours.
function asText(json) {
  const escaped = json.replace(unseen, (found, character) => character?.split("").map((unit) => "\\u" + hex(unit.charCodeAt(0))).join("") ?? found);
  const shown = element("pre", escaped === json ? "" : "unseen");
  let from = 0;
  for (const { 0: string, index } of escaped.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"/g)) {
    if (/^[ -~]*$/.test(string)) continue;
    shown.append(escaped.slice(from, index), element("bdi", "", string));
    from = index + string.length;
  }
  shown.append(escaped.slice(from));
  return shown;
}

const most = {
  characters: 300, lines: 8, arguments: 30,
  // Past this many characters, an element for each value and mark would stall the page.
  forTree: 50_000,
};

const linesIn = (value) => typeof value === "string" ? value.split("\n").length
  : value instanceof Literal ? 1 : [...value.values()].reduce((sum, member) => sum + linesIn(member), 0);

// folded puts a long value behind its start and its size.
function folded(value) {
  const isText = typeof value === "string";
  const text = value.source ?? String(value);
  if (text.length <= most.characters && linesIn(value) <= most.lines) return tree(value);
  const start = [...text.slice(0, 120)].slice(0, 60).join("");
  const summary = element("summary", "", element("span", "start", visible(start), start === text ? "" : "…"),
    element("span", "size", `${text.length.toLocaleString("en")} characters`));
  return element("details", "", summary, text.length > most.forTree ? asText(isText ? JSON.stringify(value) : text) : tree(value));
}

// showArguments puts all of a call's arguments in a box, and reports whether any character of them needed a mark.
// Each folds by itself, so that a long one cannot push another out of sight.
export function showArguments(box, parameters) {
  box.append(parameters.size > most.arguments ? folded(parameters) : tree(parameters, folded));
  return box.querySelector(".unseen:not(summary *)") !== null;
}
