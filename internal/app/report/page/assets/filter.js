// Which rows the filters let through, and what they could not look at.

class Filter {
  // listedInRange counts the differences of the chosen buckets, and unsearched the rows that lack a column of the query.
  listedInRange = 0;
  unsearched = 0;

  constructor({search, kind, column, cause, range}, outline) {
    Object.assign(this, {range, outline, query: search ? new Query(search, outline) : null});
    this.tests = [
      range && (row => this.inRange(row)),
      kind && (row => kind === 'unrepaired' ? row.unrepaired : row.kind === kind),
      column && (row => changedColumns(row).includes(column)),
      cause && (row => row.cause === cause || row.cells?.some(cell => cell.cause === cause && (!column || cell.column === column))),
    ].filter(Boolean);
  }

  get isSet() {
    return this.tests.length > 0 || this.query !== null;
  }

  inRange(row) {
    return row.bucket >= this.range.first && row.bucket <= this.range.last;
  }

  // admit must be called once for each listed row.
  admit(row) {
    if (this.range && this.inRange(row)) this.listedInRange += row.count ?? 1;
    if (!this.tests.every(test => test(row))) return false;
    if (!this.query || this.query.fits(row)) return true;
    if (this.query.lacks(row)) this.unsearched++;
    return false;
  }

  // blindSpots are sentences, so that finding nothing never reads as "no difference". listed is how many rows the table lists.
  blindSpots(listed) {
    const {heatmap, total, sampled, remarks = []} = this.outline;
    const unlisted = this.range ? differing(totalOf(heatmap, this.range)) - this.listedInRange : total - listed;
    const where = this.range ? 'these buckets' : 'this table';
    return [
      this.unsearched > 0 && `${count(this.unsearched, 'more row')} could fit, but the report has only a changed row's differing cells.`,
      ...remarks.map(plain),
      sampled && 'Rows outside the sample were not compared.',
      total > listed && unlisted > 0 && `The report leaves out ${count(unlisted, 'difference')} in ${where}. To list them all: --max-differences 0`,
    ].filter(Boolean);
  }
}
