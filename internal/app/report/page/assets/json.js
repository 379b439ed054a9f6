// Where two JSON documents differ, by path. Spacing and the order of members make no difference.

// A document of up to SHORT_JSON characters is read as fast as its paths.
const SHORT_JSON = 60;
// The closing quote is optional, or a string that was cut off would be scanned again from each quote in it.
const JSON_SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/g;

// parseExactly keeps each number's digits. It makes a string of it that starts with n, and starts each real string with s.
function parseExactly(text) {
  return JSON.parse(text.replace(JSON_SCALAR, scalar => scalar[0] === '"' ? '"s' + scalar.slice(1) : `"n${scalar}"`));
}

function isObject(node) {
  return node instanceof Object && !Array.isArray(node);
}

// spelled gives one text for equal nodes, and undefined for an absent one.
function spelled(node) {
  if (typeof node === 'string') return node[0] === 's' ? JSON.stringify(node.slice(1)) : node.slice(1);
  if (Array.isArray(node)) return `[${node.map(spelled).join(', ')}]`;
  if (isObject(node)) return `{${Object.keys(node).sort().map(name => `${spelled(name)}: ${spelled(node[name])}`).join(', ')}}`;
  return JSON.stringify(node);
}

// memberEdits yields each path, in MySQL's syntax, with the two sides' texts. An index is the source's, unless only the target has the element.
function* memberEdits(path, a, b) {
  if (isObject(a) && isObject(b)) {
    for (const name of new Set([...Object.keys(a), ...Object.keys(b)])) {
      const leg = /^s[A-Za-z_$][\w$]*$/.test(name) ? name.slice(1) : spelled(name);
      const [source, target] = [a, b].map(node => Object.hasOwn(node, name) ? node[name] : undefined);
      yield* memberEdits(`${path}.${leg}`, source, target);
    }
  } else if (Array.isArray(a) && Array.isArray(b)) {
    yield* elementEdits(path, a, b);
  } else if (spelled(a) !== spelled(b)) {
    yield {path, source: spelled(a), target: spelled(b)};
  }
}

// elementEdits first lines the arrays up, so that one new element is not a change of all that follow it.
function* elementEdits(path, a, b) {
  const edits = listEdits(a.map(spelled), b.map(spelled)) ?? [[[0, a.length], [0, b.length]]];
  for (const [inSource, inTarget] of edits) {
    const sources = a.slice(...inSource);
    const targets = b.slice(...inTarget);
    for (let i = 0; i < Math.max(sources.length, targets.length); i++) {
      const [start] = i < sources.length ? inSource : inTarget;
      yield* memberEdits(`${path}[${start + i}]`, sources[i], targets[i]);
    }
  }
}

// jsonEdits gives none unless both values of a cell are objects or arrays, and one is long.
function jsonEdits({source, target}) {
  const values = [source, target];
  if (!values.every(value => /^\s*[[{]/.test(value ?? '')) || values.every(value => value.length <= SHORT_JSON)) return [];
  try {
    return [...memberEdits('$', ...values.map(parseExactly))];
  } catch {
    // It is no JSON, or is nested too deeply. Its text is shown in any case.
    return [];
  }
}

// contrastMembers gives a node for each side of an edit.
function contrastMembers({source, target}, room) {
  const asItIs = (_, parts) => element('span', 'value', ...parts);
  if (source !== undefined && target !== undefined) return contrast(source, target, room, asItIs).map(each => each.node);
  return [source, target].map(text => {
    if (text === undefined) return element('span', 'none', 'absent');
    return asItIs(text, [element('mark', '', ...clipped(text, room.differing, room.around))]);
  });
}
