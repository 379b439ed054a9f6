// Differences as CSV. An empty field is a value that the report does not have, NULL is NULL,
// and an apostrophe in front marks a text that a spreadsheet or a reader would take for something else.

const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
// A spreadsheet may skip spaces and control characters before a formula, and may take the full-width signs too.
const NEEDS_APOSTROPHE = /^(?:[=+\-@'＝＋－＠\s\p{C}]|NULL$|$)/u;
// Where the list separator is not the comma, a cell can start inside a value: after any of these breaks.
const BREAK_NEEDING_APOSTROPHE = /[;\t\r\n](?='|(?:(?![\t\r\n])[\s\p{C}"'])*[=+\-@＝＋－＠])/gu;
// BYTE_ORDER_MARK tells Excel that the file is UTF-8.
const BYTE_ORDER_MARK = '\ufeff';

function csvField(value) {
  if (value === undefined) return '';
  if (value === null) return 'NULL';
  const guarded = value.replace(BREAK_NEEDING_APOSTROPHE, found => `${found}'`);
  const text = NEEDS_APOSTROPHE.test(value) && !NEGATIVE_NUMBER.test(value) ? `'${guarded}` : guarded;
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvLine(values) {
  return values.map(csvField).join(',') + '\r\n';
}

// keysCSV and rowsCSV give a file's parts. each(visit) visits the rows, and may be called again.
async function keysCSV(each, outline) {
  const lines = [csvLine(keyNames(outline))];
  await each(row => lines.push(csvLine(row.key)));
  return lines;
}

async function rowsCSV(each, outline) {
  const unused = new Set(csvColumns(outline));
  const all = [...unused];
  await each(row => {
    for (const column of unused) if (column.value(row) !== undefined) unused.delete(column);
  });
  const columns = all.filter(column => !unused.has(column));
  const lines = [BYTE_ORDER_MARK, csvLine(columns.map(column => column.name))];
  await each(row => lines.push(csvLine(columns.map(column => column.value(row)))));
  return lines;
}

// csvColumns are all that a file can have. It gets those in which some row has a value.
function csvColumns(outline) {
  const key = keyNames(outline);
  const others = (outline.columns ?? []).filter(name => !key.includes(name));
  const listOf = names => [...new Set(names.filter(Boolean))].join(', ') || undefined;
  const bothSides = name => ['source', outline.target].map((side, i) => ({name: `${name} in ${side}`, value: row => sidesOf(row, name, outline)?.[i]}));
  return [
    {name: 'difference', value: row => row.kind},
    ...key.map((name, i) => ({name, value: row => row.key?.[i]})),
    {name: 'changed columns', value: row => listOf(changedColumns(row))},
    ...others.flatMap(bothSides),
    {name: 'extra copies', value: row => row.count?.toString()},
    {name: 'rows in source', value: row => row.source_rows?.toString()},
    {name: `rows in ${outline.target}`, value: row => row.target_rows?.toString()},
    {name: 'known causes', value: row => listOf([row.cause, ...(row.cells ?? []).map(cell => cell.cause)])},
    {name: 'binlog transaction', value: row => row.transaction && transactionName(row.transaction)},
  ];
}
