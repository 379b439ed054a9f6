// The filters are kept in the address's fragment, which outlives a reload and is never sent to a server.

class Fragment {
  // A scope is a table's name, which means the same in tomorrow's report at this address. The list of tables has none.
  constructor(scope) {
    this.prefix = scope ? `${scope}:` : '';
  }

  read(name) {
    return new URLSearchParams(location.hash.slice(1)).get(this.prefix + name) ?? '';
  }

  write(values) {
    const all = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(values)) all.set(this.prefix + name, value);
    const fragment = new URLSearchParams([...all].filter(([, value]) => value)).toString();
    if (fragment === location.hash.slice(1)) return;
    try {
      history.replaceState(null, '', `#${fragment}`);
    } catch {
      // A viewer's sandbox may forbid it. The filters work all the same.
    }
  }
}
