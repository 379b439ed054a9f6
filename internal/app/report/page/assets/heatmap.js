// The buckets as a grid that reads like text: left to right, then down.

const BUCKETS_A_LINE = 64;
// FINGER_PIXELS is how far a tap may miss a bucket that differs.
const FINGER_PIXELS = 18;
// MOST_SHORTCUTS of the hot ranges get a button.
const MOST_SHORTCUTS = 5;

// lacking says which side has none of a bucket's rows.
function lacking(heatmap, bucket) {
  if (!heatmap.counted || !differing(bucket)) return '';
  if (!bucket.target_rows) return 'missing';
  return bucket.source_rows ? '' : 'extra';
}

class Heatmap {
  // onChoose(range) hears of each choice, which is undefined for every bucket.
  constructor(section, outline, onChoose) {
    const {heatmap, levels} = outline;
    Object.assign(this, {outline, onChoose, readout: element('p', 'readout')});
    this.cells = heatmap.buckets.map((bucket, i) => this.cell(bucket, i));
    this.grid = withAttributes(element('div', 'buckets'), {role: 'toolbar', 'aria-label': 'Buckets. Choose one to see the rows of its range.'});
    for (let i = 0; i < this.cells.length; i += BUCKETS_A_LINE) {
      const start = heatmap.column ? heatmap.buckets[i].first ?? 'no range' : String(i + 1);
      this.grid.append(element('span', 'start', start), element('div', 'line', ...this.cells.slice(i, i + BUCKETS_A_LINE)));
    }
    this.grid.addEventListener('pointerdown', event => { this.touch = event.pointerType === 'touch' ? event : null; });
    this.grid.addEventListener('pointerleave', () => this.describeChoice());
    section.querySelector('.still').replaceWith(this.grid, this.readout);
    for (const [name, words] of [['missing', `none in the ${outline.target}`], ['extra', 'none in the source']]) {
      if (this.grid.querySelector(`.${name}`)) section.querySelector('.legend').append(element('li', '', element('i', `level5 ${name}`), ` ${words}`));
    }
    this.offerShortcuts(section);
    this.rove(levels.indexOf(Math.max(...levels)));
  }

  cell(bucket, index) {
    const cell = button(`bucket level${this.outline.levels[index]} ${lacking(this.outline.heatmap, bucket)}`, (_, event) => this.clicked(event, index));
    cell.addEventListener('pointerenter', () => this.describe(index));
    cell.addEventListener('focus', () => this.rove(index));
    cell.addEventListener('keydown', event => this.pressed(event, index));
    return withAttributes(cell, {tabindex: -1, 'aria-pressed': false, 'aria-label': rangeWords(this.outline, {first: index, last: index})});
  }

  // offerShortcuts gives the ranges with the most differences a button that a finger can hit.
  offerShortcuts(section) {
    const {heatmap} = this.outline;
    const weight = range => differing(totalOf(heatmap, range));
    const ranges = hotRanges(this.outline).filter(range => range.last > range.first).sort((a, b) => weight(b) - weight(a));
    this.shortcuts = ranges.slice(0, MOST_SHORTCUTS).map(range => {
      const toggle = () => this.onChoose(sameRange(range, this.range) ? undefined : range);
      return {range, node: button('', toggle, rangeName(heatmap, range), ': ', element('span', 'quiet', count(weight(range), 'difference')))};
    });
    if (ranges.length) section.append(element('p', 'shortcuts', ...this.shortcuts.map(each => each.node)));
  }

  // The first click takes a bucket's whole range, a second only the bucket, and a third lets go.
  clicked(event, clicked) {
    const index = this.touch && event.detail > 0 ? this.nearestThatDiffers(this.touch, clicked) : clicked;
    const alone = {first: index, last: index};
    const {range} = this;
    this.rove(index);
    if (event.shiftKey && range) this.onChoose({first: Math.min(range.first, index), last: Math.max(range.last, index)});
    else if (sameRange(range, alone)) this.onChoose(undefined);
    else this.onChoose(holds(range, index) ? alone : rangeAround(this.outline, index));
  }

  nearestThatDiffers({clientX, clientY}, index) {
    if (this.outline.levels[index] > 0) return index;
    const distances = this.cells.map((cell, i) => {
      const {x, y, width, height} = cell.getBoundingClientRect();
      return this.outline.levels[i] > 0 ? Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY) : Infinity;
    });
    const least = Math.min(...distances);
    return least <= FINGER_PIXELS ? distances.indexOf(least) : index;
  }

  describe(index) {
    this.readout.textContent = rangeWords(this.outline, {first: index, last: index});
  }

  describeChoice() {
    if (this.range) this.readout.textContent = rangeWords(this.outline, this.range);
    else this.describe(this.current);
  }

  // rove makes one bucket the grid's only tab stop.
  rove(index) {
    if (this.current !== undefined) this.cells[this.current].tabIndex = -1;
    this.cells[index].tabIndex = 0;
    this.current = index;
    this.describe(index);
  }

  pressed(event, index) {
    // A narrow screen wraps each line.
    const across = getComputedStyle(this.cells[0].parentNode).gridTemplateColumns.split(' ').length;
    const hot = cell => !cell.classList.contains('level0');
    const next = {
      ArrowRight: index + 1, ArrowLeft: index - 1, ArrowDown: index + across, ArrowUp: index - across, Home: 0, End: this.cells.length - 1,
      PageDown: this.cells.findIndex((cell, i) => i > index && hot(cell)),
      PageUp: this.cells.findLastIndex((cell, i) => i < index && hot(cell)),
    }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    this.cells[next]?.focus();
  }

  mark(range) {
    this.range = range;
    this.grid.classList.toggle('has-choice', range !== undefined);
    this.cells.forEach((cell, i) => cell.setAttribute('aria-pressed', holds(range, i)));
    for (const shortcut of this.shortcuts) shortcut.node.setAttribute('aria-pressed', sameRange(range, shortcut.range));
    if (range && !holds(range, this.current)) this.rove(range.first);
    this.describeChoice();
  }
}
