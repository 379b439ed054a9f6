// Where two texts differ. An edit is a pair of spans, one in each, and a span is [start, end].

// Beyond MOST_CHANGES tokens that differ, or MOST_STEPS comparisons, all that lies between the first edit and the last is one.
const MOST_CHANGES = 1500;
const MOST_STEPS = 5e6;
// A differing part of up to WHOLE_EDIT characters is not taken apart, and edits with fewer than LEAST_KEPT between them are one.
const WHOLE_EDIT = 24;
const LEAST_KEPT = 8;

// sharedEnds measures what two texts have in common at each end, in whole characters or bytes.
function sharedEnds(a, b, hex) {
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a.charCodeAt(head) === b.charCodeAt(head)) head++;
  head -= hex ? head % 2 : splitsPair(a, head);
  while (tail < most - head && a.charCodeAt(a.length - 1 - tail) === b.charCodeAt(b.length - 1 - tail)) tail++;
  tail -= hex ? tail % 2 : splitsPair(a, a.length - tail);
  return {head, tail};
}

function textEdits(a, b) {
  const hex = HEX.test(a) && HEX.test(b);
  const {head, tail} = sharedEnds(a, b, hex);
  const whole = [[head, a.length - tail], [head, b.length - tail]];
  if (whole.some(([start, end]) => end - start <= WHOLE_EDIT)) return [whole];
  const token = hex ? /..?/g : /[\p{L}\p{N}]{1,24}|[^]/gu;
  const tokens = [a, b].map((text, side) => text.slice(...whole[side]).match(token));
  const edits = listEdits(...tokens);
  if (!edits) return [whole];
  const starts = tokens.map(list => {
    const offsets = [head];
    for (const each of list) offsets.push(offsets.at(-1) + each.length);
    return offsets;
  });
  return joined(edits.map(edit => edit.map((span, side) => span.map(index => starts[side][index]))), LEAST_KEPT);
}

// listEdits is Myers's algorithm over two arrays. It gives null if they differ too much.
function listEdits(a, b) {
  // After d changes, of which i took an item out of a, rounds[d][i] is how far into a the best path has come.
  const rounds = [];
  let steps = 0;
  for (let d = 0; d <= MOST_CHANGES && steps < MOST_STEPS; d++) {
    const reach = new Int32Array(d + 1);
    rounds.push(reach);
    for (let i = 0; i <= d; i++) {
      let x = 0;
      if (d > 0) x = endsInInsertion(rounds, d, i) ? rounds[d - 1][i] : rounds[d - 1][i - 1] + 1;
      let y = x - i + (d - i);
      for (; x < a.length && y < b.length && a[x] === b[y]; steps++) {
        x++;
        y++;
      }
      reach[i] = x;
      if (x >= a.length && y >= b.length) return joined(retraced(rounds, i), 1);
    }
  }
  return null;
}

function endsInInsertion(rounds, d, i) {
  return i === 0 || i < d && rounds[d - 1][i - 1] < rounds[d - 1][i];
}

// retraced follows the path back from its end, and gives an edit for each change.
function retraced(rounds, removals) {
  const edits = [];
  for (let d = rounds.length - 1, i = removals; d > 0; d--) {
    const inserts = endsInInsertion(rounds, d, i);
    if (!inserts) i--;
    const x = rounds[d - 1][i];
    const y = x - i + (d - 1 - i);
    edits.push(inserts ? [[x, x], [y, y + 1]] : [[x, x + 1], [y, y]]);
  }
  return edits.reverse();
}

// joined makes one edit of those that are less than a distance apart.
function joined(edits, distance) {
  const kept = [];
  for (const edit of edits) {
    const before = kept.at(-1);
    if (before && edit[0][0] - before[0][1] < distance) before.forEach((span, side) => { span[1] = edit[side][1]; });
    else kept.push(edit);
  }
  return kept;
}
