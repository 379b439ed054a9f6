// What a difference holds, and how it reads as one line of the list.

// MOST_ON_A_LINE is more values than a line has room for.
const MOST_ON_A_LINE = 6;

function kindName(kind, outline) {
  return kind === 'target_only' ? `${outline.target} only` : kind.replace('_', ' ');
}

function kindBadge(row, outline) {
  return element('span', `kind ${row.kind}`, kindName(row.kind, outline));
}

// keyNames are the names of a difference's key, which is the whole row if the table has none.
function keyNames(outline) {
  return outline.key ?? outline.columns;
}

function changedColumns(row) {
  return row.cells?.map(cell => cell.column) ?? row.columns ?? [];
}

// sidesOf gives the source's and the target's value in a column. A side without the row has undefined, and so does a cell that is equal.
function sidesOf(row, column, outline) {
  const cell = row.cells?.find(each => each.column === column);
  if (cell) return [cell.source, cell.target];
  if (!row.row) return undefined;
  const value = row.row[outline.columns.indexOf(column)];
  return row.kind === 'source_only' ? [value, undefined] : [undefined, value];
}

function transactionName({gtid, binlog_file: file, binlog_offset: offset, time}) {
  const place = `${file}:${offset}, ${time}`;
  return gtid ? `${gtid} (${place})` : place;
}

function assignment(name, ...value) {
  return element('span', 'assignment', element('span', 'label', plain(name) + ' '), ...value);
}

function spaced(nodes) {
  return nodes.flatMap(node => [node, ' ']);
}

function keyOf(row, outline, room) {
  if (!row.key) return [element('span', 'quiet', 'redacted')];
  const shown = outline.key ? row.key : row.key.slice(0, MOST_ON_A_LINE);
  return spaced(shown.map((value, i) => assignment(keyNames(outline)[i], alone(value, room))));
}

// copies says how many rows a difference stands for, if that is not plain.
function copies(row, outline) {
  if (row.source_rows !== undefined) return `${count(row.source_rows, 'row')} in the source, ${number(row.target_rows)} in the ${outline.target}`;
  return row.count > 1 ? count(row.count, 'time') : '';
}

// cellPreview shows a JSON document by its first edit.
function cellPreview(cell) {
  const edits = jsonEdits(cell);
  const [source, target] = edits.length ? contrastMembers(edits[0], LINE) : contrast(cell.source, cell.target, LINE).map(each => each.node);
  const name = edits.length ? cell.column + edits[0].path.slice(1) : cell.column;
  const more = edits.length > 1 && element('span', 'label', ` and ${count(edits.length - 1, 'more edit')}`);
  return assignment(name, element('span', 'source', source), ' → ', element('span', 'target', target), more);
}

function previewOf(row, outline) {
  if (row.cells) return row.cells.slice(0, MOST_ON_A_LINE).map(cellPreview);
  if (row.columns) return [row.columns.map(plain).join(', ')];
  return (row.row ?? []).map((value, i) => [outline.columns[i], value]).filter(([name]) => !outline.key.includes(name))
    .slice(0, MOST_ON_A_LINE).map(([name, value]) => assignment(name, alone(value, LINE)));
}

function lineOf(row, outline) {
  const times = copies(row, outline);
  const preview = [...times ? [element('span', 'assignment', `(${times})`)] : [], ...previewOf(row, outline)];
  return lineWith(row, outline, spaced(preview));
}

function lineWith(row, outline, preview) {
  const key = element('span', 'key', ...keyOf(row, outline, outline.key ? KEY : LINE));
  return [kindBadge(row, outline), element('span', 'words', key, element('span', 'preview', ...preview))];
}

// tallestLine is that of the row with the longest key, which wraps where a preview is cut.
function tallestLine(rows, outline) {
  const width = row => (row.key ?? []).reduce((sum, value) => sum + Math.min((value ?? 'NULL').length, KEY.differing + KEY.around), 0);
  const widest = rows.reduce((most, row) => width(row) > width(most) ? row : most);
  return lineWith(widest, outline, ['…']);
}
