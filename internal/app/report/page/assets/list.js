// A list that has elements only for the rows in view.

// LEAST_ROW_PIXELS is the height of an option whose key fits on one line.
const LEAST_ROW_PIXELS = 30;
// Browsers cap an element's height, some at under 6 million pixels on a dense
// screen. Beyond MOST_PIXELS, the scroll bar stands for a proportion of the rows.
const MOST_PIXELS = 4e6;

class List {
  length = 0;
  chosen = -1;
  // offset is how far the view is into the rows, in pixels, and placed the scrollTop that stands for it.
  offset = 0;
  placed = 0;
  options = new Map();
  rowPixels = LEAST_ROW_PIXELS;

  // content(position) promises an option's children, and onChoose(position) hears of each choice.
  // Every option is as tall as one with the children tallest.
  constructor(node, id, {content, tallest, onChoose}) {
    Object.assign(this, {node, id, content, onChoose, track: node.firstElementChild, window: node.querySelector('.window')});
    this.probe = element('div', 'option probe', ...tallest);
    this.measure();
    node.addEventListener('scroll', () => this.scrolled());
    node.addEventListener('keydown', event => this.pressed(event));
    node.addEventListener('wheel', event => this.wheeled(event), {passive: false});
    new ResizeObserver(() => this.resized()).observe(node);
  }

  measure() {
    this.track.append(this.probe);
    this.rowPixels = Math.max(this.probe.offsetHeight, LEAST_ROW_PIXELS);
    this.probe.remove();
    this.node.style.setProperty('--row', `${this.rowPixels}px`);
    this.stretch();
  }

  stretch() {
    this.track.style.height = `${Math.min(this.length * this.rowPixels, MOST_PIXELS)}px`;
  }

  resized() {
    const rowsAbove = this.offset / this.rowPixels;
    this.measure();
    this.moveTo(Math.round(rowsAbove * this.rowPixels));
  }

  get lastOffset() {
    return Math.max(this.length * this.rowPixels - this.node.clientHeight, 0);
  }

  get lastScroll() {
    return Math.max(this.node.scrollHeight - this.node.clientHeight, 1);
  }

  reset(length) {
    this.length = length;
    this.options.clear();
    this.stretch();
    this.offset = 0;
    this.choose(0);
  }

  scrolled() {
    const top = this.node.scrollTop;
    if (top === this.placed) return;
    this.placed = top;
    // With zoom, scrollTop stops a fraction short of its end.
    this.offset = this.lastScroll - top < 1 ? this.lastOffset : top / this.lastScroll * this.lastOffset;
    this.paint();
  }

  // In proportion, one notch would skip more rows than the view holds.
  wheeled(event) {
    const next = clamp(this.offset + event.deltaY * [1, this.rowPixels, this.node.clientHeight][event.deltaMode], 0, this.lastOffset);
    if (this.length * this.rowPixels <= MOST_PIXELS || event.ctrlKey || next === this.offset) return;
    event.preventDefault();
    this.moveTo(next);
  }

  pressed(event) {
    const page = Math.max(Math.floor(this.node.clientHeight / this.rowPixels) - 1, 1);
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: this.length, Home: -this.length}[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    this.choose(this.chosen + step);
  }

  choose(position) {
    this.chosen = this.length ? clamp(position, 0, this.length - 1) : -1;
    const top = this.chosen * this.rowPixels;
    this.moveTo(Math.min(top, Math.max(this.offset, top + this.rowPixels - this.node.clientHeight)));
    this.onChoose(this.chosen);
  }

  moveTo(offset) {
    this.offset = clamp(offset, 0, this.lastOffset);
    this.node.scrollTop = this.offset / Math.max(this.lastOffset, 1) * this.lastScroll;
    this.placed = this.node.scrollTop;
    this.paint();
  }

  paint() {
    const first = Math.floor(this.offset / this.rowPixels);
    const end = Math.min(Math.ceil((this.offset + this.node.clientHeight) / this.rowPixels), this.length);
    const shown = new Map();
    for (let position = first; position < end; position++) {
      const option = this.options.get(position) ?? this.option(position);
      shown.set(position, withAttributes(option, {'aria-selected': position === this.chosen}));
    }
    this.options = shown;
    this.window.replaceChildren(...shown.values());
    this.window.style.height = `${Math.min(this.node.clientHeight, this.length * this.rowPixels)}px`;
    this.window.style.setProperty('--shift', `${first * this.rowPixels - this.offset}px`);
    this.node.setAttribute('aria-activedescendant', shown.get(this.chosen)?.id ?? '');
  }

  option(position) {
    const option = withAttributes(element('div', 'option'), {
      id: `${this.id}-row-${position}`, role: 'option', 'aria-posinset': position + 1, 'aria-setsize': this.length,
    });
    option.addEventListener('click', () => this.choose(position));
    this.content(position).then(children => option.append(...children));
    return option;
  }
}
