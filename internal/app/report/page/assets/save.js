// The buttons that save the filtered rows. The browser makes each file, so nothing leaves the machine.

// DOWNLOAD_MS is how long a browser gets to start reading a file.
const DOWNLOAD_MS = 60000;

function download(name, type, parts) {
  const address = URL.createObjectURL(new Blob(parts, {type}));
  withAttributes(element('a'), {href: address, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(address), DOWNLOAD_MS);
}

class Saver {
  // selection() promises what the filters let through: its length, each(visit), its words, and the filter's blindSpots.
  constructor(node, outline, redacted, selection) {
    Object.assign(this, {outline, selection, buttons: [...node.querySelectorAll('button')], result: node.querySelector('.saved')});
    const offered = {rows: true, keys: !redacted, repair: !redacted && outline.has_repairs};
    for (const each of this.buttons) {
      each.hidden = !offered[each.value];
      each.addEventListener('click', () => this.save(each.value));
    }
  }

  // reset is for a new selection of so many rows.
  reset(length) {
    for (const each of this.buttons) each.disabled = length === 0;
    this.result.replaceChildren();
  }

  async save(what) {
    this.result.textContent = 'Saving…';
    const {length, each, words, blindSpots} = await this.selection();
    // A CSV has no place for a comment, so its name says it.
    const limits = `${this.outline.unsettled ? '-unproved' : ''}${blindSpots.length ? '-incomplete' : ''}`;
    const stem = `${this.outline.name.replace(/[^\p{L}\p{N}._-]+/gu, '_')}-${what}${limits}`;
    const name = `${stem}.${what === 'repair' ? 'sql' : 'csv'}`;
    const warnings = [...blindSpots];
    if (what === 'repair') {
      const {parts, unrepaired} = await repairSQL(each, this.outline, [words, ...blindSpots]);
      download(name, 'application/sql', parts);
      if (unrepaired) warnings.unshift(`No safe statement for ${count(unrepaired, 'row')}, which the file names in a comment.`);
    } else {
      const write = what === 'keys' ? keysCSV : rowsCSV;
      download(name, 'text/csv', await write(each, this.outline));
    }
    this.result.replaceChildren(`Saved ${count(length, 'row')} as ${name}. `, warningOf(warnings));
  }
}
