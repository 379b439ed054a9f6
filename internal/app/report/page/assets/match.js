// How a value that was typed compares with one of the report's. No number passes through a double that would round it.

const DECIMAL = /^[+-]?\d+(?:\.\d+)?$/;
const EXPONENT = /^-?\d+(?:\.\d+)?e[+-]?\d+$/i;
// A DATE_PREFIX stands for all that starts with it: a month, a day or a minute.
const DATE_PREFIX = /^\d{4}-\d\d(?:-\d\d(?:[ T][\d:.]+)?)?$/;
const UUID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;

// unquoted takes off the quotes that this page, or SQL, puts around a value.
function unquoted(text) {
  const [, quote, inside] = /^(["'])(.*)\1$/s.exec(text) ?? [];
  return quote ? inside.replaceAll(quote + quote, quote) : text;
}

// binaryUUIDs gives a UUID as UUID_TO_BIN stores it, without and with its swap flag.
function binaryUUIDs(text) {
  const [, low, middle, high, sequence, node] = UUID.exec(text.toLowerCase()) ?? [];
  return low ? [`0x${low}${middle}${high}${sequence}${node}`, `0x${high}${middle}${low}${sequence}${node}`] : [];
}

function compare(a, b) {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

function compareDecimals(a, b) {
  const parts = [a, b].map(text => text.split('.'));
  const scale = Math.max(...parts.map(([, fraction = '']) => fraction.length));
  return compare(...parts.map(([whole, fraction = '']) => BigInt(whole + fraction.padEnd(scale, '0'))));
}

// order is negative for a value before the bound, and NaN if the two have no order, as with a word and a number.
function order(value, bound) {
  if (value === null) return NaN;
  if (DECIMAL.test(bound)) {
    if (DECIMAL.test(value)) return compareDecimals(value, bound);
    return EXPONENT.test(value) ? compare(Number(value), Number(bound)) : NaN;
  }
  if (DATE_PREFIX.test(bound)) return compare(value.slice(0, bound.length), bound.replace('T', ' '));
  if (HEX.test(value) && UUID.test(bound)) return compare(value, binaryUUIDs(bound)[0]);
  return compare(value.toLowerCase(), bound.toLowerCase());
}

// equalTo tests for a quoted text exactly, and for any other in any case.
function equalTo(typed) {
  const text = unquoted(typed);
  const binary = binaryUUIDs(text);
  if (text !== typed) return value => value === text || binary.includes(value);
  if (text.toUpperCase() === 'NULL') return value => value === null;
  const spellings = [text.toLowerCase(), ...binary];
  // 100 is 100.00, but the text 007 is not 7.
  const hasOtherSpellings = value => DATE_PREFIX.test(text) || DECIMAL.test(text) && (text + value).includes('.');
  return value => value !== null && (spellings.includes(value.toLowerCase()) || hasOtherSpellings(value) && order(value, text) === 0);
}

// containing also finds a UUID, or its start, in a binary value.
function containing(typed) {
  const parts = [typed, unquoted(typed)].map(text => text.toLowerCase());
  const binary = binaryUUIDs(parts[1]);
  if (/^[\da-f]{8}-[\da-f-]*$/.test(parts[1])) binary.push('0x' + parts[1].replaceAll('-', ''));
  return value => {
    const text = (value ?? 'NULL').toLowerCase();
    return parts.some(part => text.includes(part)) || binary.some(start => text.startsWith(start));
  };
}

// rangeOf gives the two ends of "1..9", "between 1 and 9", "1 to 9" or "1-9", or else null.
function rangeOf(typed) {
  if (/^(?:'[^']*'|"[^"]*")$/.test(typed)) return null;
  const endsBy = pattern => pattern.exec(typed)?.slice(1).map(unquoted);
  const certain = endsBy(/^(.+?)\s*\.\.\s*(.+)$/) ?? endsBy(/^between\s+(.+?)\s+and\s+(.+)$/i);
  if (certain) return certain;
  // Ordinary text has "to" and dashes too.
  const ends = endsBy(/^(.+?)\s+to\s+(.+)$/i) ?? endsBy(/^(\d+)\s*[-–]\s*(\d+)$/);
  const hasOrder = end => DECIMAL.test(end) || DATE_PREFIX.test(end);
  return ends?.every(hasOrder) && order(ends[0], ends[1]) <= 0 ? ends : null;
}
