// Two values that differ must never look the same.

// BARE and HEX values need no quotes: numbers, dates, times and binary.
const BARE = /^(?:-?\d[\d:.e+-]*|\d{4}-\d\d-\d\d \d[\d:.]*)$/;
const HEX = /^0x[0-9a-f]*$/;
// UNSEEN is whatever has no glyph or reorders its neighbours, but for the plain space; and a mark with no letter before it.
const UNSEEN = /(^\p{M}+|(?:(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+)/u;
const ESCAPES = {'\n': '\\n', '\r': '\\r', '\t': '\\t', '\0': '\\0'};

// A room is how many UTF-16 units are shown of a part that differs, around it, and around each of several; and how many such edits are.
const LINE = {differing: 36, around: 12, between: 12, edits: 1};
const PANE = {differing: 600, around: 160, between: 32, edits: 12};
const WIDE = {differing: 20000, around: 10000, between: 400, edits: 500};
// KEY has room for a UUID with a prefix, or a SHA-256.
const KEY = {differing: 56, around: 16};

function codePoint(character) {
  return 'U+' + character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0');
}

function splitsPair(text, at) {
  return at > 0 && text.codePointAt(at - 1) > 0xffff;
}

function characters(text) {
  let n = text.length;
  for (let at = 1; at < text.length; at++) if (splitsPair(text, at)) n--;
  return n;
}

function lengthOf(value) {
  return HEX.test(value) ? count(Math.ceil(value.length / 2) - 1, 'byte') : count(characters(value), 'character');
}

// plain gives a name as a string, for places that take no element.
function plain(name) {
  return name.split(UNSEEN).map((part, i) => i % 2 ? [...part].map(c => `‹${codePoint(c)}›`).join('') : part).join('');
}

// visible spells out unseen characters, and dots the spaces that could be missed or miscounted.
function visible(text) {
  const out = document.createDocumentFragment();
  text.split(UNSEEN).forEach((part, i) => {
    if (i % 2) {
      out.append(element('span', 'unseen', [...part].map(c => ESCAPES[c] ?? codePoint(c)).join(' ')));
      return;
    }
    part.split(/(^ +| {2,}| $)/).forEach((piece, j) => out.append(j % 2 ? element('span', 'spaces', piece) : piece));
  });
  return out;
}

// clipped keeps so much of a text's start and of its end.
function clipped(text, head, tail) {
  if (text.length <= head + tail + 1) return [visible(text)];
  const end = head - splitsPair(text, head);
  const start = text.length - tail + splitsPair(text, text.length - tail);
  return [visible(text.slice(0, end)), element('span', 'gap', '…'), visible(text.slice(start))];
}

function quoted(value, parts) {
  if (BARE.test(value) || HEX.test(value)) return element('span', 'value bare', ...parts);
  return element('span', 'value', element('span', 'quote', '"'), ...parts, element('span', 'quote', '"'));
}

function nullValue() {
  return element('span', 'null', 'NULL');
}

// alone shows a long value's end as well as its start: keys often differ only there.
function alone(value, room) {
  return value === null ? element('span', 'value', nullValue()) : quoted(value, clipped(value, room.differing, room.around));
}

// contrast shows two values with each edit marked. Of each it also gives the first part
// that differs, whether some of the value is left out, and how many edits are.
function contrast(a, b, room, wrap = quoted) {
  const edits = a === null || b === null ? [[[0, a?.length], [0, b?.length]]] : textEdits(a, b);
  return [a, b].map((value, side) => {
    if (value === null) return {node: element('span', 'value', element('mark', '', nullValue())), part: '', cut: false};
    const spans = edits.map(edit => edit[side]);
    const shown = value.length > room.differing ? Math.min(spans.length, room.edits) : spans.length;
    const node = wrap(value, marked(value, spans, shown, room));
    return {node, part: value.slice(...spans[0]), cut: node.querySelector('.gap') !== null, unshown: spans.length - shown};
  });
}

// marked gives the parts of a value, with so many of its spans marked and the text between them cut short.
function marked(value, spans, shown, room) {
  let around = spans.length > 1 ? room.between : room.around;
  if (value.length <= room.differing) around = value.length;
  const parts = [];
  let at = 0;
  for (const [start, end] of spans.slice(0, shown)) {
    parts.push(...clipped(value.slice(at, start), parts.length ? around : 0, around));
    parts.push(element('mark', start < end ? '' : 'absent', ...clipped(value.slice(start, end), room.differing, room.around)));
    at = end;
  }
  if (shown === spans.length) return [...parts, ...clipped(value.slice(at), around, 0)];
  // What follows stops short of the next edit, which would pass for equal text.
  const end = Math.min(at + around, spans[shown][0]);
  return [...parts, visible(value.slice(at, end - splitsPair(value, end))), element('span', 'gap', '…')];
}
