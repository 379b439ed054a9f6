// How a value that was typed compares with one of the report's. No number passes through a double that would round it.

const DECIMAL = /^[+-]?\d+(?:\.\d+)?$/;
const NUMBER = /^[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const INTEGER = /^[+-]?\d+$/;
const THOUSANDS = /^[+-]?\d{1,3}(?:,\d{3})+(?:\.\d*)?$/;
const TIME = /^(-?)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?$/;
const DATE = /^\d{4}-\d\d-\d\d(?: [\d:.]+)?$/;
const YEAR = /^\d{4}$/;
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

// numberOf spells 1,000, .5 and 5. as the report would. It gives null for what is no number.
function numberOf(typed) {
  const ungrouped = THOUSANDS.test(typed) ? typed.replaceAll(',', '') : typed;
  const text = ungrouped.replace(/^([+-]?)\.(?=\d)/, (_, sign) => `${sign}0.`).replace(/^([+-]?\d+)\.$/, '$1');
  return NUMBER.test(text) ? text : null;
}

// compareNumbers takes doubles only for an exponent, which is how a FLOAT or a DOUBLE is written.
function compareNumbers(a, b) {
  if (DECIMAL.test(a) && DECIMAL.test(b)) return compareDecimals(a, b);
  return Math.sign(Number(a) - Number(b));
}

function secondsOf(time) {
  const [, sign, hours, minutes, seconds = 0] = TIME.exec(time);
  return (sign ? -1 : 1) * (hours * 3600 + minutes * 60 + Number(seconds));
}

// hasOrder reports whether a text is a number, a date or a time.
function hasOrder(text) {
  return numberOf(text) !== null || DATE_PREFIX.test(text) || TIME.test(text);
}

// order is negative for a value before the bound, and NaN if the two have no order, as with a word and a number.
function order(value, bound) {
  if (value === null) return NaN;
  if (HEX.test(value) && UUID.test(bound)) return compare(value, binaryUUIDs(bound)[0]);
  if (DATE.test(value) && YEAR.test(bound)) return compare(value.slice(0, bound.length), bound);
  const numeric = numberOf(bound);
  if (NUMBER.test(value)) return numeric === null ? NaN : compareNumbers(value, numeric);
  if (TIME.test(value)) return TIME.test(bound) ? compare(secondsOf(value), secondsOf(bound)) : NaN;
  if (DATE_PREFIX.test(bound)) return compare(value.slice(0, bound.length), bound.replace('T', ' '));
  if (DATE.test(value) || hasOrder(bound)) return NaN;
  return compare(value.toLowerCase(), bound.toLowerCase());
}

// equalTo tests for a quoted text exactly, and for any other in any case.
function equalTo(typed) {
  const text = unquoted(typed);
  const binary = binaryUUIDs(text);
  if (text !== typed) return value => value === text || binary.includes(value);
  if (text.toUpperCase() === 'NULL') return value => value === null;
  const spellings = [text.toLowerCase(), ...binary];
  const isOrdered = hasOrder(text);
  // 100 is 100.00, but the text 007 is not 7.
  const hasOtherSpellings = value => isOrdered && !(INTEGER.test(text) && INTEGER.test(value));
  return value => value !== null && (spellings.includes(value.toLowerCase()) || hasOtherSpellings(value) && order(value, text) === 0);
}

// containing minds the case of a quoted text only. It also finds a UUID, or its start, in a binary value.
function containing(typed) {
  const inside = unquoted(typed);
  const lower = inside.toLowerCase();
  const binary = binaryUUIDs(lower);
  if (/^[\da-f]{8}-[\da-f-]*$/.test(lower)) binary.push('0x' + lower.replaceAll('-', ''));
  return value => {
    const text = value ?? 'NULL';
    const isFound = inside === typed ? text.toLowerCase().includes(lower) : text.includes(inside);
    return isFound || binary.some(start => text.toLowerCase().startsWith(start));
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
  return ends?.every(hasOrder) && order(numberOf(ends[0]) ?? ends[0], ends[1]) <= 0 ? ends : null;
}
