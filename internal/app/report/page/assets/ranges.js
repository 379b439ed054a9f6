// Ranges of buckets. A range has the indexes of its first and its last.

const KINDS = ['changed', 'source_only', 'target_only', 'ambiguous'];
// NOISE_LEVEL is the darkest shade that can be a table's background. It has a twentieth of the densest bucket's share.
const NOISE_LEVEL = 2;

function differing(bucket) {
  return KINDS.reduce((sum, kind) => sum + (bucket[kind] ?? 0), 0);
}

// totalOf gives a range as if it were one bucket.
function totalOf(heatmap, {first, last}) {
  const buckets = heatmap.buckets.slice(first, last + 1);
  const total = {first: buckets[0].first, last: buckets.findLast(bucket => bucket.last)?.last};
  for (const field of [...KINDS, 'source_rows', 'target_rows']) {
    total[field] = buckets.reduce((sum, bucket) => sum + (bucket[field] ?? 0), 0);
  }
  return total;
}

function rangeName(heatmap, range) {
  if (!heatmap.column) return range.first === range.last ? `bucket ${range.first + 1}` : `buckets ${range.first + 1} to ${range.last + 1}`;
  const {first, last} = totalOf(heatmap, range);
  if (first === undefined) return `${plain(heatmap.column)} in no range`;
  return `${plain(heatmap.column)} ${first}${first === last ? '' : ` to ${last}`}`;
}

function rangeWords(outline, range) {
  const {heatmap, target} = outline;
  const total = totalOf(heatmap, range);
  const kinds = KINDS.filter(kind => total[kind]).map(kind => `${number(total[kind])} ${kindName(kind, outline)}`);
  const rows = heatmap.counted ? ` (${count(total.source_rows, 'row')} in the source, ${number(total.target_rows)} in the ${target})` : '';
  return `${rangeName(heatmap, range)}: ${kinds.join(', ') || 'no difference'}${rows}`;
}

// runsAbove gives each run of buckets that are darker than a level. One lighter bucket does not end a run.
function runsAbove({heatmap, levels}, floor) {
  const runs = [];
  levels.forEach((level, i) => {
    // A bucket by hash, and the one for keys in no range, has no neighbours.
    if (level <= floor || heatmap.buckets[i].first === undefined) return;
    const run = runs.at(-1);
    if (run && i - run.last <= 2) run.last = i;
    else runs.push({first: i, last: i});
  });
  return runs;
}

// hotRanges are the runs that stand out. Where most buckets have a few differences, those are the background.
function hotRanges(outline) {
  const median = [...outline.levels].sort()[outline.levels.length >> 1];
  return runsAbove(outline, median <= NOISE_LEVEL ? median : 0);
}

function holds(range, index) {
  return range !== undefined && index >= range.first && index <= range.last;
}

function sameRange(a, b) {
  return a?.first === b?.first && a?.last === b?.last;
}

// rangeAround gives the hot range that a bucket is in, or else the bucket alone.
function rangeAround(outline, index) {
  return hotRanges(outline).find(range => holds(range, index)) ?? {first: index, last: index};
}
