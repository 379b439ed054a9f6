// The repair of some rows as one script.

// A key must be free before it is taken, so deletes come first and inserts last.
const REPAIR_ORDER = ['target_only', 'changed', 'ambiguous', 'source_only'];

// sqlComment spells out whatever could end the line, after which a user's text would be SQL.
function sqlComment(text) {
  return `-- ${plain(text)}\n`;
}

function keyWords(row, outline) {
  return row.key.map((value, i) => `${keyNames(outline)[i]}=${value === null ? 'NULL' : JSON.stringify(value)}`).join(' ');
}

// repairSQL gives a file's parts, and how many of the rows have no statement. Each remark becomes a comment at its top.
async function repairSQL(each, outline, remarks) {
  const statements = new Map(REPAIR_ORDER.map(kind => [kind, []]));
  const left = [];
  let repaired = 0;
  await each(row => {
    if (row.repair) {
      statements.get(row.kind).push(row.repair + '\n');
      repaired++;
    } else {
      left.push(sqlComment(`not repaired: ${keyWords(row, outline)}: ${row.unrepaired ?? outline.repair?.detail ?? 'the report has no statement'}`));
    }
  });
  const head = [
    `A repair of some rows of ${outline.name}, saved from a rowproof report. Read it, and then run it on the ${repairedSide(outline)}.`,
    'Use a client that stops at an error: mysql < FILE, psql -v ON_ERROR_STOP=1 -f FILE, or sqlite3 -bail DATABASE < FILE.',
    'In a table without transactions, such as MyISAM, the statements before an error stay applied, despite BEGIN.',
    `Repaired: ${number(repaired)}. Not repaired: ${number(left.length)}.`,
    ...remarks,
  ].map(sqlComment);
  const {before, after} = outline.frame;
  // PostgreSQL's settings last for one transaction, so they begin it themselves.
  const [begin, commit] = /^BEGIN;$/m.test(before) ? ['', ''] : ['BEGIN;\n', 'COMMIT;\n'];
  const body = repaired ? ['\n', before, begin, [...statements.values()].flat(), commit, after.replace(/^\n/, '')] : [];
  return {parts: [head, left, body].flat(2), unrepaired: left.length};
}
