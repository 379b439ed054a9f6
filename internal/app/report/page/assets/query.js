// What the text in the search box asks for.

const QUOTED = `'(?:[^']|'')*'|"(?:[^"]|"")*"`;
const ORDERINGS = {'<': sign => sign < 0, '<=': sign => sign <= 0, '>': sign => sign > 0, '>=': sign => sign >= 0};

// A condition is a test of one column's value, and words that say how it was read.
function condition(column, operator, typed) {
  const made = (words, test) => ({column, test, words: plain(`${column} ${words}`)});
  const isEqual = equalTo(typed);
  if (operator in ORDERINGS) {
    const bound = unquoted(typed);
    return made(`${operator} ${typed}`, value => ORDERINGS[operator](order(value, bound)));
  }
  if (operator === '!=' || operator === '<>') return made(`≠ ${typed}`, value => !isEqual(value));
  const [first, last] = rangeOf(typed) ?? [];
  if (first === undefined) return made(`= ${typed || '""'}`, isEqual);
  return made(`from ${first} to ${last}`, value => isEqual(value) || order(value, first) >= 0 && order(value, last) <= 0);
}

// namedConditions reads "status=void", "id 42" or "shop = 7 AND id > 9". It gives null for any other form.
function namedConditions(query, columns) {
  const names = [...columns].sort((a, b) => b.length - a.length).map(name => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const head = `[\`"]?(${names.join('|')})[\`"]?(?:\\s*(<=|>=|<>|!=|==?|<|>|:)\\s*|\\s+)`;
  const next = new RegExp(`${head}(${QUOTED}|.*?)(?:(?:\\s*,\\s*|\\s+and\\s+|\\s+)(?=${head})|$)`, 'giy');
  const conditions = [...query.matchAll(next)].map(([, name, operator = '=', typed]) => {
    const column = columns.find(each => each === name) ?? columns.find(each => each.toLowerCase() === name.toLowerCase());
    return condition(column ?? name, operator, typed);
  });
  return conditions.length ? conditions : null;
}

// keyConditions reads a range of the key's first column, the values of a composite key, or a list of keys.
function keyConditions(query, key) {
  if (rangeOf(query)) return [condition(key[0], '=', query)];
  const inside = query.replace(/^\((.*)\)$/, '$1');
  const hasCommas = inside.includes(',');
  const item = new RegExp(hasCommas ? `${QUOTED}|[^,\\s][^,]*` : `${QUOTED}|\\S+`, 'g');
  const values = (inside.match(item) ?? []).map(value => value.trim());
  const isTuple = hasCommas || inside !== query || values.length > 1 && !DATE_PREFIX.test(query);
  if (!isTuple || !values.length) return null;
  if (values.length <= key.length) return values.map((value, i) => condition(key[i], '=', value));
  if (key.length > 1 || !hasCommas) return null;
  const tests = values.map(equalTo);
  return [{column: key[0], test: value => tests.some(test => test(value)), words: plain(`${key[0]} is one of ${values.join(', ')}`)}];
}

// Query finds the rows that meet all its conditions, and those whose key holds its whole text.
class Query {
  constructor(text, outline) {
    this.outline = outline;
    this.isInKey = containing(text);
    const key = keyNames(outline);
    this.conditions = namedConditions(text, [...key, ...outline.columns ?? []]) ?? keyConditions(text, key);
    const [, unknown] = /^([\p{L}_][\p{L}\d_]*)\s*[=<>!]/u.exec(text) ?? [];
    if (this.conditions) this.reading = `Read as ${this.conditions.map(each => each.words).join(' and ')}.`;
    else this.reading = unknown ? `No compared column is named ${unknown}.` : '';
  }

  fits(row) {
    return row.key.some(this.isInKey) || this.conditions?.every(each => this.meets(row, each) === true);
  }

  // lacks reports whether a row could fit, but the report does not have a value that would tell.
  lacks(row) {
    return this.conditions?.every(each => this.meets(row, each) !== false) && !this.fits(row);
  }

  // meets is true if either side's value does, and undefined if the report has neither.
  meets(row, {column, test}) {
    const inKey = keyNames(this.outline).indexOf(column);
    if (inKey >= 0) return test(row.key[inKey]);
    return sidesOf(row, column, this.outline)?.some(value => value !== undefined && test(value));
  }
}
