// One table's heatmap, filters, list and detail, kept in step.

// SHORT_ROWS or fewer get a list that is only as tall as they are.
const SHORT_ROWS = 8;
// FIELDS are the filters that have a control of their own. The other is the heatmap's range.
const FIELDS = ['search', 'kind', 'column', 'cause'];

class Explorer {
  // matches are the indexes of the rows that pass the filters, or null for all.
  matches = null;
  // Each search and each choice has a turn, so that a slow one cannot overwrite a later one.
  searchTurn = 0;
  detailTurn = 0;

  // sample is the first block of rows.
  constructor(table, outline, store, sample) {
    Object.assign(this, {outline, store, redacted: !sample[0].key, fragment: fragmentOf(table)});
    this.node = document.getElementById('explorer').content.firstElementChild.cloneNode(true);
    this.controls = Object.fromEntries([...this.node.querySelectorAll('[name]')].map(control => [control.name, control]));
    this.status = this.node.querySelector('.status');
    this.detail = this.node.querySelector('.detail');
    this.node.classList.toggle('short', store.length <= SHORT_ROWS);
    this.node.classList.toggle('keyless', !outline.key);
    table.querySelector('.listing .still').replaceWith(this.node);
    this.list = new List(this.node.querySelector('.list'), table.id, {
      content: async position => lineOf(await this.row(position), outline),
      tallest: tallestLine(sample, outline),
      onChoose: position => this.show(position),
    });
    if (outline.heatmap) {
      this.heatmap = new Heatmap(table.querySelector('.heat'), outline, range => this.apply({...this.filters, range}));
    }
    this.saver = new Saver(this.node.querySelector('.save'), outline, this.redacted, () => this.selection());
    this.offerFilters();
    this.linkColumns(table);
    this.apply(this.remembered());
  }

  offerFilters() {
    const {search, kind, column, cause, range, clear} = this.controls;
    const columns = this.outline.by_column ?? [];
    const ofCells = this.redacted ? [] : columns.flatMap(each => each.causes ?? []).map(each => each.cause);
    const causes = new Set([...this.outline.row_causes ?? [], ...ofCells]);
    for (const each of KINDS) kind.add(new Option(capitalized(kindName(each, this.outline)), each));
    if (this.outline.has_repairs) kind.add(new Option('No safe repair', 'unrepaired'));
    for (const each of columns) column.add(new Option(plain(each.column), each.column));
    for (const name of causes) cause.add(new Option(name, name));
    search.hidden = this.redacted;
    column.hidden = !columns.length;
    cause.hidden = !causes.size;
    for (const name of FIELDS) this.controls[name].addEventListener('input', () => this.changed());
    range.addEventListener('click', () => this.refilter({...this.filters, range: undefined}));
    clear.addEventListener('click', () => this.refilter({}));
  }

  // linkColumns lets the names in the table of columns and causes set the filters.
  linkColumns(table) {
    table.querySelectorAll('.columns tbody tr').forEach((line, i) => {
      const {column, causes} = this.outline.by_column[i];
      asButton(line.querySelector('.column'), () => this.refilter({column}));
      if (this.redacted) return;
      line.querySelectorAll('.cause').forEach((name, j) => asButton(name, () => this.refilter({column, cause: causes[j].cause})));
    });
  }

  get filters() {
    const {search, kind, column, cause} = this.controls;
    return {search: search.value.trim(), kind: kind.value, column: column.value, cause: cause.value, range: this.range};
  }

  // remembered gives the filters in the address, less those that this table does not offer.
  remembered() {
    const filters = {};
    for (const name of FIELDS) {
      const {hidden, options} = this.controls[name];
      const value = this.fragment.read(name);
      const isOffered = !hidden && (!options || [...options].some(option => option.value === value));
      if (isOffered) filters[name] = value;
    }
    const [first, last] = /^(\d+)-(\d+)$/.exec(this.fragment.read('buckets'))?.slice(1).map(Number) ?? [];
    const {heatmap} = this.outline;
    const exists = first <= last && last < heatmap?.buckets.length;
    // In another report at this address, the same buckets may hold other keys.
    if (exists && rangeName(heatmap, {first, last}) === this.fragment.read('range')) filters.range = {first, last};
    return filters;
  }

  // refilter is for a control that may hide itself, and so must pass the focus on.
  refilter(filters) {
    this.list.node.focus();
    this.apply(filters);
  }

  apply(filters) {
    for (const name of FIELDS) this.controls[name].value = filters[name] ?? '';
    this.range = filters.range;
    this.changed();
  }

  changed() {
    const {range, ...fields} = this.filters;
    const filter = new Filter(this.filters, this.outline);
    const name = range ? rangeName(this.outline.heatmap, range) : '';
    this.fragment.write({...fields, buckets: range ? `${range.first}-${range.last}` : '', range: name});
    this.heatmap?.mark(range);
    this.controls.clear.hidden = !filter.isSet;
    this.controls.range.hidden = !range;
    if (range) this.controls.range.textContent = `${name} ×`;
    this.searching = this.search(filter);
  }

  async search(filter) {
    const turn = ++this.searchTurn;
    const matches = filter.isSet ? [] : null;
    if (matches) {
      this.node.setAttribute('aria-busy', true);
      this.status.textContent = 'Searching…';
      const finished = await this.store.scan((row, index) => filter.admit(row) && matches.push(index), () => turn !== this.searchTurn);
      if (!finished || turn !== this.searchTurn) return;
    }
    this.matches = matches;
    this.blindSpots = filter.blindSpots(this.store.length);
    this.list.reset(matches?.length ?? this.store.length);
    this.saver.reset(this.list.length);
    const listed = count(this.store.length, 'listed difference');
    const found = matches ? `${number(matches.length)} of ${listed}.` : `${listed}.`;
    // With no filter, the table's heading has said what the list lacks.
    const warnings = matches ? this.blindSpots : [];
    this.status.replaceChildren(`${found} ${filter.query?.reading ?? ''} `, warningOf(warnings));
    this.node.setAttribute('aria-busy', false);
  }

  // selection waits for the last search, so that a file never has the rows of an earlier filter.
  async selection() {
    for (let awaited; awaited !== this.searching;) {
      awaited = this.searching;
      await awaited;
    }
    const chosen = this.matches && new Set(this.matches);
    const each = visit => this.store.scan((row, index) => (!chosen || chosen.has(index)) && visit(row), () => false);
    const {range, ...fields} = this.filters;
    const named = Object.entries(fields).filter(([, value]) => value).map(([name, value]) => `${name} ${value}`);
    if (range) named.push(rangeName(this.outline.heatmap, range));
    return {length: this.list.length, each, words: `Filters: ${named.join(', ') || 'none'}.`, blindSpots: this.blindSpots};
  }

  row(position) {
    return this.store.row(this.matches?.[position] ?? position);
  }

  async show(position) {
    const turn = ++this.detailTurn;
    const row = position < 0 ? null : await this.row(position);
    if (turn !== this.detailTurn) return;
    this.detail.replaceChildren(...(row ? detailOf(row, this.outline) : [element('p', 'quiet', 'No listed difference fits these filters.')]));
    this.detail.scrollTop = 0;
  }
}
