// The chosen difference in full: its cells side by side, and its repair.

// MOST_SPELLED is how many code points of a differing part are listed.
const MOST_SPELLED = 4;

function detailOf(row, outline) {
  const times = copies(row, outline);
  return [
    element('h4', '', kindBadge(row, outline), ' ', ...(outline.key ? keyOf(row, outline, PANE) : [])),
    times && element('p', '', row.count ? `That side has ${count(row.count, 'more row')} like this.` : `The key is on ${times}.`),
    row.transaction && element('p', '', element('b', 'cause', row.cause), ` ${rowCause(row)}`),
    row.columns && element('p', '', `The values are redacted. The row differs in ${row.columns.map(plain).join(', ')}.`),
    row.cells && sideBySide(outline, row.cells.flatMap(cell => [...editedPaths(cell, PANE), changedCell(cell, PANE)])),
    oneSided(row, outline),
    repairOf(row, outline),
  ].filter(Boolean);
}

function rowCause({cause, transaction}) {
  const named = plain(transactionName(transaction));
  if (cause === 'unlocked-dump') return `The row and the dump's position lie on opposite sides of the transaction ${named}.`;
  return `The row lacks the transaction ${named}.`;
}

function sideBySide(outline, lines) {
  const head = ['Column', 'Source', capitalized(outline.target)].map(name => withAttributes(element('th', '', name), {scope: 'col'}));
  return element('table', 'cells', element('thead', '', element('tr', '', ...head)), element('tbody', '', ...lines));
}

// editedPaths gives a line to each edit of a JSON document. The first so many are skipped.
function editedPaths(cell, room, skipped = 0) {
  const edits = jsonEdits(cell).slice(skipped);
  const lines = edits.slice(0, room.edits).map(edit => {
    const [source, target] = contrastMembers(edit, PANE);
    const head = columnHead(cell.column);
    head.append(element('code', 'path', plain(edit.path)));
    return element('tr', 'edit', head, element('td', 'source', source), element('td', 'target', target));
  });
  if (edits.length === lines.length) return lines;
  const rest = element('tr');
  const more = button('', () => widened(rest, ...editedPaths(cell, WIDE, skipped + room.edits)), 'Show more');
  rest.append(withAttributes(element('td', 'about', count(edits.length - lines.length, 'more path'), ' ', more), {colspan: 3}));
  return [...lines, rest];
}

function columnHead(name, cause) {
  return withAttributes(element('th', '', plain(name), cause && element('span', 'cause', cause)), {scope: 'row'});
}

function changedCell(cell, room) {
  const line = element('tr', '', columnHead(cell.column, cell.cause));
  const widen = () => widened(line, changedCell(cell, WIDE));
  const both = contrast(cell.source, cell.target, room);
  // Letters of other scripts, and accents composed in two ways, can look alike.
  const spell = both.some(({part}) => /[^\0-\x7f]/.test(part.slice(0, MOST_SPELLED)));
  ['source', 'target'].forEach((side, i) => {
    const {node, part, cut, unshown} = both[i];
    const points = [...part.slice(0, 2 * MOST_SPELLED + 2)].map(codePoint);
    const first = (points.length > MOST_SPELLED ? [...points.slice(0, MOST_SPELLED - 1), '…'] : points).join(' ');
    line.append(element('td', side, node, spell && part && element('p', 'about', first), cut && aboutLong(cell[side], room, widen, unshown)));
  });
  return line;
}

function oneSided(row, outline) {
  const values = outline.key ? row.row : row.key;
  return values && sideBySide(outline, values.map((value, i) => loneCell(outline.columns[i], value, row.kind, PANE)));
}

function loneCell(name, value, kind, room) {
  const line = element('tr', '', columnHead(name));
  const node = alone(value, room);
  const widen = () => widened(line, loneCell(name, value, kind, WIDE));
  const cells = [element('td', '', node, node.querySelector('.gap') && aboutLong(value, room, widen)), element('td', 'none', 'no such row')];
  line.append(...(kind === 'source_only' ? cells : cells.reverse()));
  return line;
}

// widened keeps the focus in the pane, as the button that had it goes.
function widened(line, ...wider) {
  line.closest('.detail').focus({preventScroll: true});
  line.replaceWith(...wider);
}

function aboutLong(value, room, widen, unshown) {
  const edits = unshown > 0 && `, with ${count(unshown, 'more edit')}`;
  return element('p', 'about', lengthOf(value), edits, ' ', room !== WIDE && button('', widen, 'Show more'), ' ', copyButton('Copy value', value));
}

// repairedSide is where statements are run. No SQL changes a snapshot.
function repairedSide(outline) {
  return outline.target === 'snapshot' ? 'restored copy' : outline.target;
}

function repairOf(row, outline) {
  const {detail} = outline.repair ?? {};
  if (row.repair) {
    // The statement alone would be wrong in most sessions, so even a copy of the selected text has its settings.
    const {before, after} = outline.frame;
    const whole = before + row.repair + after;
    const text = statement(row.repair);
    text.addEventListener('copy', event => {
      event.clipboardData.setData('text/plain', whole);
      event.preventDefault();
    });
    return element('div', 'repair',
      element('div', 'heading', element('h5', '', `Repair, to run on the ${repairedSide(outline)}`), copyButton('Copy', whole, 'copy-all')),
      text,
      before && element('details', '', element('summary', '', 'The Copy button also takes these session settings'), statement(before), statement(after.trimStart())));
  }
  const why = row.unrepaired ? `No safe repair: ${row.unrepaired}` : detail && `No repair statement: ${detail}`;
  return why && element('p', 'repair unrepaired', ...withFlags(plain(why)));
}

function statement(sql) {
  const most = PANE.differing * 4;
  const lines = sql.slice(0, most - splitsPair(sql, most)).trimEnd().split('\n').flatMap(line => [visible(line), '\n']);
  return element('pre', '', ...lines, sql.length > most && element('span', 'gap', `… the Copy button takes all ${count(characters(sql), 'character')}`));
}
