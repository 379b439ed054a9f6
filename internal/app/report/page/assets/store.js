// The rows stay packed in the document. Only the blocks in recent use are held unpacked.

// CACHE_CHARACTERS of JSON hold some 200,000 ordinary rows, so that a filter need not unpack those again.
const CACHE_CHARACTERS = 64e6;
// SLICE_MS is how long a filter runs before it lets the page respond.
const SLICE_MS = 30;

async function unpack(block) {
  const binary = atob(block.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const text = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream('gzip'))).text();
  return {size: text.length, lines: text.slice(0, -1).split('\n').map(line => JSON.parse(line))};
}

// Cache is shared by the tables. A Map keeps its order, so its first entry is the least recently used.
class Cache {
  entries = new Map();
  size = 0;

  async lines(block) {
    const known = this.entries.get(block);
    const entry = known ?? unpack(block);
    this.entries.delete(block);
    this.entries.set(block, entry);
    const {size, lines} = await entry;
    if (!known) await this.admit(size);
    return lines;
  }

  async admit(size) {
    this.size += size;
    while (this.size > CACHE_CHARACTERS && this.entries.size > 1) {
      const [block, entry] = this.entries.entries().next().value;
      this.entries.delete(block);
      const freed = (await entry).size;
      this.size -= freed;
    }
  }
}

// Store is one table's listed differences.
class Store {
  length = 0;

  constructor(blocks, cache) {
    this.cache = cache;
    this.blocks = blocks.map(block => {
      const start = this.length;
      this.length += Number(block.dataset.lines);
      return {block, start};
    });
  }

  async row(index) {
    const {block, start} = this.blocks.findLast(each => each.start <= index);
    return (await this.cache.lines(block))[index - start];
  }

  firstBlock() {
    return this.cache.lines(this.blocks[0].block);
  }

  // scan visits every row, and returns false if it was called off first.
  async scan(visit, calledOff) {
    let since = performance.now();
    for (const {block, start} of this.blocks) {
      const rows = await this.cache.lines(block);
      if (performance.now() - since > SLICE_MS) {
        await new Promise(resolve => setTimeout(resolve));
        since = performance.now();
      }
      if (calledOff()) return false;
      rows.forEach((row, i) => visit(row, start + i));
    }
    return true;
  }
}
