// The list of tables: its filters, and an explorer for each table as it is first opened.

function start() {
  const cache = new Cache();
  const blocks = new Map();
  for (const block of document.querySelectorAll('script[data-table]')) {
    const id = `table-${block.dataset.table}`;
    if (!blocks.has(id)) blocks.set(id, []);
    blocks.get(id).push(block);
  }
  const tables = [...document.querySelectorAll('.table')];
  const filtered = tables.filter(table => blocks.has(table.id) && hasFilters(table));
  for (const table of filtered) table.open = true;
  const opening = [];
  for (const table of tables) {
    const open = () => explore(table, blocks.get(table.id), cache);
    if (table.open) opening.push(open());
    else table.addEventListener('toggle', open, {once: true});
  }
  if (filtered.length) Promise.all(opening).then(() => filtered[0].querySelector('.listing').scrollIntoView({block: 'nearest'}));
  offerCopies(document.querySelector('header'));
  const showAll = document.querySelectorAll('.table .name').length > 1 ? filterTables(tables) : null;
  for (const link of document.querySelectorAll('.overview a')) {
    link.addEventListener('click', event => {
      event.preventDefault();
      const table = document.getElementById(link.hash.slice(1));
      if (table.hidden) showAll();
      reveal(table);
    });
  }
  // Another fragment was pasted into the address bar.
  addEventListener('hashchange', () => location.reload());
  // Whatever fails, a list that is blank or stale must not pass for the report.
  addEventListener('unhandledrejection', event => {
    document.querySelector('.failure')?.remove();
    const words = `Some rows could not be read (${event.reason}). Open the original file in a current browser.`;
    document.body.append(withAttributes(element('p', 'failure', words), {role: 'alert'}));
  });
}

function fragmentOf(table) {
  return new Fragment(table.querySelector('.name').textContent);
}

function hasFilters(table) {
  const fragment = fragmentOf(table);
  return [...FIELDS, 'buckets'].some(name => fragment.read(name));
}

function reveal(table) {
  table.open = true;
  table.scrollIntoView();
  withAttributes(table, {tabindex: -1}).focus({preventScroll: true});
}

// explore brings an opened table to life. One that lists no rows has no blocks.
async function explore(table, blocks, cache) {
  offerCopies(table);
  if (!blocks) return null;
  const [outline] = (await unpack(blocks[0])).lines;
  const store = new Store(blocks.slice(1), cache);
  return new Explorer(table, outline, store, await store.firstBlock());
}

// filterTables returns a function that clears the filters.
function filterTables(tables) {
  const find = document.getElementById('find-table');
  const fragment = new Fragment();
  // An entry has several names if its tables share one cause.
  const names = tables.map(table => [...table.querySelectorAll('.name')]);
  const all = names.flat().length;
  const buttons = new Map();
  let tone = '';
  for (const each of document.querySelectorAll('.tally > span')) {
    const own = each.dataset.tone;
    buttons.set(own, asButton(each, () => choose(tone === own ? '' : own)));
  }

  function choose(chosen) {
    tone = buttons.has(chosen) ? chosen : '';
    for (const [own, node] of buttons) node.setAttribute('aria-pressed', own === tone);
    apply();
  }

  function apply() {
    const part = find.value.trim().toLowerCase();
    let hidden = 0;
    tables.forEach((table, i) => {
      const hides = name => !name.textContent.toLowerCase().includes(part) || tone !== '' && table.dataset.tone !== tone;
      for (const name of names[i]) name.closest('.members > li')?.toggleAttribute('hidden', hides(name));
      table.hidden = names[i].every(hides);
      hidden += names[i].filter(hides).length;
    });
    document.getElementById('tables-shown').textContent = hidden ? `The filter hides ${number(hidden)} of ${count(all, 'table')}.` : '';
    fragment.write({tables: find.value.trim(), verdict: tone});
  }

  find.hidden = false;
  find.value = fragment.read('tables');
  find.addEventListener('input', apply);
  choose(fragment.read('verdict'));
  return () => {
    find.value = '';
    choose('');
  };
}
