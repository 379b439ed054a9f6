// Elements are built here and nowhere else, from nodes and text, so no value is ever parsed as markup.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function button(className, onClick, ...children) {
  const node = withAttributes(element('button', className, ...children), {type: 'button'});
  node.addEventListener('click', event => onClick(node, event));
  return node;
}

// asButton turns what the server wrote as plain words into a button.
function asButton(node, onClick) {
  const made = button(node.className, onClick, ...node.childNodes);
  node.replaceWith(made);
  return made;
}

function number(n) {
  return n.toLocaleString('en-US');
}

function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
}

function capitalized(words) {
  return words[0].toUpperCase() + words.slice(1);
}

// withFlags sets off the flags that end a sentence, as the rest of the page does.
function withFlags(sentence) {
  const at = sentence.lastIndexOf(': --') + 2;
  return at < 2 ? [sentence] : [sentence.slice(0, at), element('code', 'paste', sentence.slice(at))];
}

// warningOf joins sentences, of which any may end in flags.
function warningOf(sentences) {
  return element('b', 'unlisted', ...sentences.flatMap((sentence, i) => [i > 0 && ' ', ...withFlags(sentence)]));
}

function clamp(n, least, most) {
  return Math.max(least, Math.min(n, most));
}
