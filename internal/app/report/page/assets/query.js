// What the text in the search box asks for.

const QUOTED = `'(?:[^']|'')*'|"(?:[^"]|"")*"`;
const ORDERINGS = {'<': sign => sign < 0, '<=': sign => sign <= 0, '>': sign => sign > 0, '>=': sign => sign >= 0};
const NEGATIONS = ['!=', '<>'];

// A condition is a test of one column's value, and words that say how it was read.
// Its unordered are the bounds with which some tested value had no order.
function condition(column, operator, typed) {
  const unordered = new Set();
  const made = (words, test) => ({column, test, unordered, words: plain(`${column} ${words}`)});
  const signOf = (value, bound) => {
    const sign = order(value, bound);
    if (value !== null && Number.isNaN(sign)) unordered.add(bound);
    return sign;
  };
  if (operator in ORDERINGS) {
    const bound = unquoted(typed);
    return made(`${operator} ${typed}`, value => ORDERINGS[operator](signOf(value, bound)));
  }
  const isEqual = equalTo(typed);
  const [first, last] = rangeOf(typed) ?? [];
  if (NEGATIONS.includes(operator)) {
    if (first === undefined) return made(`≠ ${typed}`, value => !isEqual(value));
    return made(`outside ${first} to ${last}`, value => value === null || signOf(value, first) < 0 || signOf(value, last) > 0);
  }
  if (first === undefined) return made(`= ${typed || '""'}`, isEqual);
  return made(`from ${first} to ${last}`, value => isEqual(value) || signOf(value, first) >= 0 && signOf(value, last) <= 0);
}

// faultOf says why the text after a column's name is not one value or range, if it is not.
function faultOf(column, operator, typed) {
  if (!typed) return `${column} needs a value. For an empty string, type "".`;
  const bare = typed.replace(new RegExp(QUOTED, 'g'), '0').replace(/^between\s+(.+?)\s+and\s+/i, '$1..');
  if (/^["']/.test(bare)) return `The value of ${column} needs its closing quote.`;
  if (/(?:^|\s)or(?:\s|$)/i.test(bare)) return 'OR is not supported. List keys with commas, or quote a value that has the word.';
  const [, unknown] = /[\s,]([\p{L}_][\p{L}\d_]*)\s*(?:[=<>]|!=)/u.exec(bare) ?? [];
  if (unknown) return `No compared column is named ${unknown}.`;
  const isList = NEGATIONS.includes(operator) && /^\(?[+-]?[\d.]+[,\s]/.test(bare) && !hasOrder(bare) && !rangeOf(typed);
  if (isList || /[=<>]|\sand(?:\s|$)/i.test(bare)) return `${typed} is not one value of ${column}. If it is meant as one, quote it.`;
  return null;
}

// namedConditions reads "status=void", "id 42" or "shop = 7 AND id > 9". It gives null for any other form.
function namedConditions(query, columns) {
  const names = [...columns].sort((a, b) => b.length - a.length).map(name => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const head = `[\`"]?(${names.join('|')})[\`"]?(?:\\s*(<=|>=|<>|!=|==?|<|>|:)\\s*|\\s+)`;
  const next = new RegExp(`${head}(${QUOTED}|.*?)(?:(?:\\s*,\\s*|\\s+and\\s+|\\s+)(?=${head})|$)`, 'giy');
  const conditions = [...query.matchAll(next)].map(([, name, operator = '=', typed]) => {
    const column = columns.find(each => each === name) ?? columns.find(each => each.toLowerCase() === name.toLowerCase());
    const fault = faultOf(name, operator, typed);
    return fault ? {fault} : condition(column ?? name, operator, typed);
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
    const conditions = namedConditions(text, [...key, ...outline.columns ?? []]) ?? keyConditions(text, key);
    const [, unknown] = /^([\p{L}_][\p{L}\d_]*)\s*[=<>!]/u.exec(text) ?? [];
    const fault = conditions?.find(each => each.fault)?.fault;
    // Half a query would let through rows that nobody asked for, and a repair of them could be saved.
    this.conditions = fault ? null : conditions;
    if (fault) this.fault = plain(`Not understood: ${fault}`);
    else this.fault = unknown ? `No compared column is named ${unknown}.` : '';
  }

  // reading is complete once the rows have been tested.
  get reading() {
    if (!this.conditions) return this.fault;
    const failures = this.conditions.flatMap(({column, unordered = []}) =>
      [...unordered].map(bound => plain(`Values of ${column} that cannot be compared with ${bound} do not fit.`)));
    return [`Read as ${this.conditions.map(each => each.words).join(' and ')}.`, ...failures].join(' ');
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
